from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from quad.accounts.models import Membership, Role
from quad.web.pages import action, form_page, page, paginate


@form_page(Role.VIEWER)
def inbox(request: HttpRequest, member: Membership) -> HttpResponse:
    if request.method == "POST":
        member.notifications.filter(is_read=False).update(is_read=True)
        return redirect("inbox", member.organization.slug)
    context = {"page": paginate(request, member.notifications.all()), "has_email": bool(settings.EMAIL_HOST)}
    return render(request, "quad/inbox.html", context)


@page
def open_notification(request: HttpRequest, member: Membership, notification_id: int) -> HttpResponse:
    notification = get_object_or_404(member.notifications, pk=notification_id)
    notification.is_read = True
    notification.save(update_fields=["is_read"])
    return redirect(notification.url)


@action(Role.VIEWER)
def choose_email(request: HttpRequest, member: Membership) -> HttpResponse:
    member.wants_email = "wants_email" in request.POST
    member.save(update_fields=["wants_email"])
    return redirect("inbox", member.organization.slug)
