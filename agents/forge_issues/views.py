from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.forge_issues import services
from agents.forge_issues.models import IssueRequest, IssueTrigger
from gitops.repositories.access import access_repository
from quad.core.errors import InvalidInput
from quad.models import Membership, Role
from quad.web.pages import action, page

RECENT_REQUESTS = 8


@page
def trigger(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    stored = IssueTrigger.objects.select_related("sponsor__user").filter(repository=found).first()
    requests = IssueRequest.objects.filter(trigger__repository=found).exclude(outcome=IssueRequest.Outcome.EARLIER)
    recent = requests.select_related("ticket").defer("ticket__description").reverse()[:RECENT_REQUESTS]
    context = {"repository": found, "trigger": stored, "requests": recent}
    return render(request, "agents/forge_issues/trigger.html", context)


@action(Role.MAINTAINER)
def save_trigger(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, wanted = access_repository(member, repository), request.POST.get("turn")
    if wanted == "on":
        services.turn_on(repository=found, actor=member)
        messages.success(request, f"Issues of {found} can now start work, in your name and on your budget.")
    elif wanted == "off":
        services.turn_off(repository=found, actor=member)
        messages.success(request, f"Issues of {found} no longer start work. Jobs that have begun go on.")
    else:
        raise InvalidInput("Choose whether to turn it on or off.")
    return redirect("gitops:settings", member.organization.slug, found.name)
