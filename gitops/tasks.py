from datetime import timedelta
from typing import Any

import gitops.pull_requests.closing
import gitops.pull_requests.tasks  # noqa: F401
from gitops.forges.hosted.etags import remove_old_answers
from gitops.models import Repository
from gitops.pull_requests.polling import poll_branches, poll_forge
from gitops.repositories.jobs import SYNC, postpone_on_rate_limit, repository_of, start_periodic_job, start_sync
from gitops.repositories.services import sync_repository
from gitops.signals import issues_changed
from gitops.workflows.polling import follow_unfinished_runs
from quad.core.errors import QuadError
from quad.jobs.models import Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob


@job_kind(SYNC, Queue.BATCH)
def sync(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    job.report(f"Fetching {repository.name}")
    with postpone_on_rate_limit():
        head = sync_repository(repository)
        poll_branches(repository, job.checkpoint)
    if repository.is_hosted:  # In a job of its own, so that a rate limit does not hold up fetching.
        title = f"Read {repository.name} on {repository.get_forge_display()}"
        start_periodic_job(poll, repository, job.organization, title, f"forge:{repository.pk}")
    return {"commit": head}


@job_kind("gitops.poll", Queue.BATCH)
def poll(job: RunningJob) -> None:
    repository = repository_of(job)
    row = Repository.objects.filter(pk=repository.pk)
    with postpone_on_rate_limit():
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
    for repository in Repository.objects.active().select_related("organization"):
        start_sync(repository, repository.organization)


@every(timedelta(hours=6))
def remove_old_cached_answers() -> None:
    remove_old_answers()
