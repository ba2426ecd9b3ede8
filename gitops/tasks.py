from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from gitops.forges import RateLimited
from gitops.models import PullRequest, Repository
from gitops.pull_requests import merge_pull_request
from gitops.pulls.polling import follow_branches, poll_forge
from gitops.pulls.reading import read_pull_request
from gitops.repositories import sync_repository
from gitops.signals import issues_changed
from gitops.workflows.following import follow_unfinished_runs
from quad.errors import NotFound, QuadError
from quad.jobs.models import Job, Queue, State
from quad.jobs.registry import JobKind, every, job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Organization, Role
from quad.text import require_within_text_limit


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


def _start_upkeep(
    kind: JobKind, repository: Repository, by: Membership | Organization, title: str, subject: str
) -> Job:
    """These run every two minutes, so only the last is kept."""
    Job.objects.filter(kind=kind.name, subject=subject, state__in=[State.DONE, State.FAILED], started_by=None).delete()
    key = f"{kind.name.partition('.')[2]} {subject}"
    return start_job(kind, by=by, title=title, subject=subject, unique_key=key, repository_id=repository.pk)


@job_kind("gitops.sync", Queue.BATCH)
def sync(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    job.report(f"Fetching {repository.name}")
    with waiting_out_rate_limits():
        head = sync_repository(repository)
        follow_branches(repository, job.checkpoint)
    if repository.is_hosted:  # In a job of its own, so that a rate limit does not hold up fetching.
        title = f"Read {repository.name} on {repository.get_forge_display()}"
        _start_upkeep(poll, repository, job.organization, title, f"forge:{repository.pk}")
    return {"commit": head}


def start_sync(repository: Repository, by: Membership | Organization) -> Job:
    return _start_upkeep(sync, repository, by, f"Fetch {repository.name}", repository.job_subject)


@job_kind("gitops.poll", Queue.BATCH)
def poll(job: RunningJob) -> None:
    repository = repository_of(job)
    row = Repository.objects.filter(pk=repository.pk)
    with waiting_out_rate_limits():
        try:
            problems = poll_forge(repository, job.checkpoint) + follow_unfinished_runs(repository)
        except QuadError as error:
            row.update(forge_problem=error.message)
            raise
    with job.writing():
        row.update(forge_problem=next(iter(problems), ""))
        issues_changed.send(Repository, repository=repository)


@every(timedelta(minutes=2))
def sync_every_repository() -> None:
    for repository in Repository.objects.select_related("organization"):
        start_sync(repository, repository.organization)


def _start_for(kind: JobKind, pull_request: PullRequest, actor: Membership, verb: str, **arguments: str) -> Job:
    return start_job(
        kind,
        by=actor,
        title=f"{verb} #{pull_request.number}",
        subject=pull_request.job_subject,
        unique_key=f"{verb.lower()} {pull_request.job_subject}",
        repository_id=pull_request.repository_id,
        number=pull_request.number,
        **arguments,
    )


@job_kind("gitops.refresh", Queue.INTERACTIVE)
def refresh(job: RunningJob) -> None:
    repository = repository_of(job)
    with waiting_out_rate_limits():
        sync_repository(repository)
        read_pull_request(repository, job.arguments["number"])


def start_refresh(*, pull_request: PullRequest, actor: Membership) -> Job:
    return _start_for(refresh, pull_request, actor, "Refresh")


@job_kind("gitops.merge", Queue.INTERACTIVE, need=Role.MAINTAINER)
def merge(job: RunningJob) -> dict[str, Any]:
    pull_request = repository_of(job).pull_requests.get(number=job.arguments["number"])
    job.report(f"Merging {pull_request.head_branch} into {pull_request.base_branch}")
    with waiting_out_rate_limits():
        merge_pull_request(
            pull_request=pull_request,
            head_commit=job.arguments["head_commit"],
            actor=job.actor,
            override_reason=job.arguments.get("override_reason", ""),
        )
    return {"number": pull_request.number, "state": pull_request.state, "merge_commit": pull_request.merge_commit}


def start_merge(*, pull_request: PullRequest, head_commit: str, actor: Membership, override_reason: str = "") -> Job:
    require_within_text_limit(override_reason, "reason")
    return _start_for(
        merge, pull_request, actor, "Merge", head_commit=head_commit, override_reason=override_reason.strip()
    )
