from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from gitops.forges import ForgeError, RateLimited
from gitops.models import PullRequest, Repository
from gitops.pull_requests import merge_pull_request, refresh_pull_request
from gitops.repositories import sync_repository
from quad.errors import NotFound
from quad.jobs.models import Job, Queue, State
from quad.jobs.registry import every, job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Organization, Role

WATCH_CLOSED_FOR = timedelta(days=7)


@contextmanager
def waiting_out_rate_limits() -> Iterator[None]:
    try:
        yield
    except RateLimited as limit:
        raise Postponed(limit.seconds, limit.message) from limit


def repository_of(job: RunningJob) -> Repository:
    """The one in the job's `repository_id` argument."""
    repository = job.organization.repositories.filter(pk=job.arguments["repository_id"]).first()
    if repository is None:
        raise NotFound("The repository has been disconnected.")
    return repository


@job_kind("gitops.sync", Queue.BATCH)
def sync(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    job.report(f"Fetching {repository.name}")
    head = sync_repository(repository)
    may_be_reopened = Q(state=PullRequest.State.CLOSED, closed_at__gt=timezone.now() - WATCH_CLOSED_FOR)
    for pull_request in repository.pull_requests.filter(Q(state=PullRequest.State.OPEN) | may_be_reopened):
        job.checkpoint()
        try:
            with waiting_out_rate_limits():
                refresh_pull_request(pull_request)
        except ForgeError as error:
            job.report(f"Could not refresh #{pull_request.number}. {error.message}")
    return {"commit": head}


def start_sync(repository: Repository, by: Membership | Organization) -> Job:
    subject = repository.job_subject
    Job.objects.filter(kind=sync.name, subject=subject, state__in=[State.DONE, State.FAILED], started_by=None).delete()
    title = f"Fetch {repository.name}"
    return start_job(
        sync, by=by, title=title, subject=subject, unique_key=f"sync {subject}", repository_id=repository.pk
    )


@every(timedelta(minutes=2))
def sync_every_repository() -> None:
    for repository in Repository.objects.select_related("organization"):
        start_sync(repository, repository.organization)


@job_kind("gitops.merge", Queue.INTERACTIVE, need=Role.MAINTAINER)
def merge(job: RunningJob) -> dict[str, Any]:
    pull_request = repository_of(job).pull_requests.get(number=job.arguments["number"])
    job.report(f"Merging {pull_request.head_branch} into {pull_request.base_branch}")
    with waiting_out_rate_limits():
        merge_pull_request(pull_request=pull_request, head_commit=job.arguments["head_commit"], actor=job.actor)
    return {"number": pull_request.number, "state": pull_request.state, "merge_commit": pull_request.merge_commit}


def start_merge(*, pull_request: PullRequest, head_commit: str, actor: Membership) -> Job:
    return start_job(
        merge,
        by=actor,
        title=f"Merge #{pull_request.number}",
        subject=pull_request.job_subject,
        unique_key=f"merge {pull_request.job_subject}",
        repository_id=pull_request.repository_id,
        number=pull_request.number,
        head_commit=head_commit,
    )
