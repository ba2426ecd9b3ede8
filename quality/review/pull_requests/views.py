from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.repositories.access import access_pull_request
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, submitted
from quality.review.forms import PullRequestTextForm
from quality.review.pull_requests.editing import editable_text_of, start_edit
from quality.review.pull_requests.merging import start_merge
from quality.review.pull_requests.tasks import start_verdict


@action(Role.DEVELOPER)
def run_tests(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    start_verdict(pull_request=found, by=member)
    return redirect(found)


@action(Role.MAINTAINER)
def merge(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    given = {name: request.POST.get(name, "") for name in ("head_commit", "override_reason")}
    start_merge(pull_request=found, actor=member, **given)
    return redirect(found)


@form_page(Role.DEVELOPER)
def edit(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    now = {"pull_request_title": found.title, "pull_request_body": editable_text_of(found)}
    form = PullRequestTextForm(submitted(request), initial=now)
    if form.is_valid():
        with errors_shown_on(form):
            if edits := form.edits_to(now):
                title, body = edits.get("pull_request_title"), edits.get("pull_request_body")
                start_edit(pull_request=found, actor=member, title=title, body=body)
            return redirect(found)
    return render(request, "quality/review/edit_pull_request.html", {"pull_request": found, "form": form})
