"""What the jobs about a repository share, and how a fetch is started."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitops.forges import RateLimited
from gitops.models import Repository
from quad.core.errors import NotFound
from quad.jobs.models import Job, State
from quad.jobs.registry import KINDS, JobKind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Organization

SYNC = "gitops.sync"  # Its handler also follows pull requests, so it is in gitops/tasks.py.


@contextmanager
def postpone_on_rate_limit() -> Iterator[None]:
    try:
        yield
    except RateLimited as limit:
        raise Postponed(limit.seconds, limit.message) from limit


def repository_of(job: RunningJob) -> Repository:
    """The one in the job's `repository_id` argument, unless it has been archived."""
    repository = job.organization.repositories.filter(pk=job.arguments["repository_id"]).first()
    if repository is None:
        raise NotFound("The repository has been deleted.")
    repository.require_active()
    return repository


def start_periodic_job(
    kind: JobKind, repository: Repository, by: Membership | Organization, title: str, subject: str
) -> Job:
    """These run every two minutes, so only the last is kept."""
    Job.objects.filter(kind=kind.name, subject=subject, state__in=[State.DONE, State.FAILED], started_by=None).delete()
    key = f"{kind.name.partition('.')[2]} {subject}"
    return start_job(kind, by=by, title=title, subject=subject, unique_key=key, repository_id=repository.pk)


def start_sync(repository: Repository, by: Membership | Organization) -> Job:
    return start_periodic_job(KINDS[SYNC], repository, by, f"Fetch {repository.name}", repository.job_subject)
