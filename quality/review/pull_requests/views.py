from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from gitops.repositories.access import access_pull_request
from quad.models import Membership, Role
from quad.web.pages import action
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
