from django.http import HttpResponse

from quad.pages import page


@page
def panel(request, member, **_):
    return HttpResponse("")
