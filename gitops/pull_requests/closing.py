"""The jobs and actions that close a pull request and reopen it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from gitops.pull_requests.services import close_pull_request, reopen_pull_request
from gitops.repositories.access import access_pull_request
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from quad.jobs.models import Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Role
from quad.web.pages import action


@job_kind("gitops.set_state", Queue.INTERACTIVE)
def set_state(job: RunningJob) -> None:
    pull_request = repository_of(job).pull_requests.get(number=job.arguments["number"])
    change = reopen_pull_request if job.arguments["is_open"] else close_pull_request
    with postpone_on_rate_limit():
        change(pull_request=pull_request, actor=job.actor)


def _start(member: Membership, repository: str, number: int, *, is_open: bool) -> HttpResponse:
    found, verb = access_pull_request(member, repository, number), "Reopen" if is_open else "Close"
    found.repository.require_active()
    start_job(
        set_state,
        by=member,
        title=f"{verb} {found.reference}",
        subject=found.job_subject,
        unique_key=f"{verb.lower()} {found.job_subject}",
        repository_id=found.repository_id,
        number=number,
        is_open=is_open,
    )
    return redirect(found)


@action(Role.DEVELOPER)
def close(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    return _start(member, repository, number, is_open=False)


@action(Role.DEVELOPER)
def reopen(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    return _start(member, repository, number, is_open=True)
