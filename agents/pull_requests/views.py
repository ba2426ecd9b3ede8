from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.pull_requests.follow_ups.tasks import start_follow_up
from agents.pull_requests.forms import PolicyForm
from agents.pull_requests.panel import evidence_card, follow_up_card, review_card
from agents.pull_requests.policies import policy_of, set_policy
from agents.pull_requests.reviews.tasks import start_review
from gitops.repositories.access import access_pull_request, access_repository
from quad.core.errors import InvalidInput
from quad.models import Membership, Role
from quad.web.pages import action, page


@page
def panel(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    context = {"pull_request": found, **evidence_card(found), **follow_up_card(found), **review_card(found)}
    return render(request, "agents/pull_requests/panel.html", context)


@action(Role.DEVELOPER)
def review(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    start_review(repository=found.repository, number=number, actor=member)
    return redirect(f"{found.get_absolute_url()}#quad-review")


@action(Role.DEVELOPER)
def follow_up(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    chosen = [int(value) for value in request.POST.getlist("feedback") if value.isdecimal() and len(value) < 20]
    start_follow_up(pull_request=found, actor=member, feedback_ids=chosen)
    return redirect(f"{found.get_absolute_url()}#follow-ups")


@page
def policy(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = policy_of(access_repository(member, repository))
    form = PolicyForm(initial={"prepares_follow_ups": found.prepares_follow_ups, "reviews": found.reviews})
    return render(request, "agents/pull_requests/policy.html", {"policy": found, "form": form})


@action(Role.ADMIN)
def save_policy(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, form = access_repository(member, repository), PolicyForm(request.POST)
    if not form.is_valid():
        raise InvalidInput("Choose which pull requests to review.")
    set_policy(repository=found, actor=member, **form.cleaned_data)
    messages.success(request, "Saved what QUAD does with pull requests.")
    return redirect("gitops:settings", member.organization.slug, found.name)
