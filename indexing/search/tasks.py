from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.dispatch import receiver

from gitops.models import Repository
from gitops.repositories.jobs import repository_of
from gitops.repositories.services import sync_repository
from gitops.signals import branch_moved
from indexing.models import Index
from indexing.search.context import select_context
from indexing.search.services import search
from indexing.store.blobs import prune_blobs
from indexing.store.services import ensure_indexed, index_of, is_current, update_index
from indexing.store.vectors import fill_vectors, needs_vectors, prune_vectors
from quad.jobs.models import WORKING, Job, Queue, State
from quad.jobs.recycling import recycle_soon
from quad.jobs.registry import JobKind, every, job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Organization, Role

VECTOR_SLICE_SECONDS = 5


@job_kind("indexing.index", Queue.BATCH)
def index_repository(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    if job.row.started_by_id:  # A person who presses Reindex expects the newest commit.
        job.report(f"Fetching {repository.name}")
        sync_repository(repository)
    index = update_index(repository, report=job.report)
    start_vectors(index)
    return {"commit": index.commit}


@job_kind("indexing.vectors", Queue.BATCH)
def make_vectors(job: RunningJob) -> None:
    index = index_of(repository_of(job))
    if needs_vectors(index):
        is_finished = fill_vectors(index, seconds=VECTOR_SLICE_SECONDS)
        recycle_soon()  # The embedding model takes some 90 MB in each worker that has run a slice.
        if not is_finished:
            raise Postponed(0)  # To the back of the queue.


@job_kind("indexing.search", Queue.BATCH, need=Role.VIEWER)
def search_when_indexed(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    ensure_indexed(repository, job.report)
    return asdict(search(repository, job.arguments["query"], limit=job.arguments["limit"]))


@job_kind("indexing.context", Queue.BATCH, need=Role.VIEWER)
def select_context_when_indexed(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    ensure_indexed(repository, job.report)
    return asdict(select_context(repository, job.arguments["query"], budget_tokens=job.arguments["budget_tokens"]))


def start_when_indexed(kind: JobKind, repository: Repository, actor: Membership, **arguments: Any) -> Job:
    title, subject = f"Search {repository.name}", repository.job_subject
    return start_job(kind, by=actor, title=title, subject=subject, repository_id=repository.pk, **arguments)


def start_indexing(repository: Repository, by: Membership | Organization) -> Job:
    repository.require_active()
    return _start_upkeep(index_repository, repository, by, f"Index {repository.name}")


def is_indexing(repository: Repository) -> bool:
    return Job.objects.filter(kind=index_repository.name, subject=repository.job_subject, state__in=WORKING).exists()


def start_vectors(index: Index) -> None:
    if needs_vectors(index):
        repository = index.repository
        _start_upkeep(make_vectors, repository, repository.organization, f"Make vectors for {repository.name}")


def _start_upkeep(kind: JobKind, repository: Repository, by: Membership | Organization, title: str) -> Job:
    subject = repository.job_subject
    Job.objects.filter(kind=kind.name, subject=subject, state__in=[State.DONE, State.FAILED], started_by=None).delete()
    key = f"{kind.name} {subject}"
    return start_job(kind, by=by, title=title, subject=subject, unique_key=key, repository_id=repository.pk)


@receiver(branch_moved)
def index_the_new_head(repository: Repository, branch: str, **_: Any) -> None:
    if branch == repository.branch:
        start_indexing(repository, repository.organization)


@every(timedelta(minutes=10))
def catch_up() -> None:
    """Picks up after a failure, an upgrade, a changed setting or a model that could not be downloaded."""
    for repository in Repository.objects.active().exclude(head_commit="").select_related("organization"):
        if is_current(index := index_of(repository)):
            start_vectors(index)
        else:
            start_indexing(repository, repository.organization)


@every(timedelta(hours=24))
def prune() -> None:
    prune_blobs()
    prune_vectors()
