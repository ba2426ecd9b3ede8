"""Starting, cancelling and resuming jobs. This module alone puts them on a queue."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone
from django_q.tasks import async_task

from quad.accounts.models import Membership, Organization
from quad.core.errors import Conflict
from quad.core.request_cache import cached_per_request
from quad.core.text import one_line, require_within_text_limit, storable, storable_json
from quad.jobs.models import UNFINISHED, Job, JobEvent, State
from quad.jobs.registry import KINDS, JobKind
from quad.jobs.wakeups import announce


def dispatch(job: Job) -> None:
    """The task is a database row, so it commits with the change that asked for it."""
    Job.objects.filter(pk=job.pk).update(dispatched_at=timezone.now())
    async_task("quad.jobs.runner.run_job", str(job.pk), cluster=job.queue)


@transaction.atomic
def start_job(
    kind: JobKind, *, by: Membership | Organization, title: str, subject: str, unique_key: str = "", **arguments: Any
) -> Job:
    """Pass the organization itself for work that no person asked for. Arguments are ids and text, never secrets."""
    if isinstance(by, Membership):
        by.require(kind.need)
    organization, user = (by.organization, by.user) if isinstance(by, Membership) else (by, None)
    fields = {
        "started_by": user,
        "kind": kind.name,
        "queue": kind.queue,
        "title": one_line(title)[:200],
        "subject": subject,
        "arguments": storable_json(arguments),
    }
    if unique_key:
        unfinished = Job.objects.filter(state__in=UNFINISHED)
        job, created = unfinished.get_or_create(organization=organization, unique_key=unique_key, defaults=fields)
    else:
        job, created = Job.objects.create(organization=organization, **fields), True
    if created:
        dispatch(job)
    return job


def _lock_for(actor: Membership, job: Job) -> Job:
    actor.require(KINDS[job.kind].need)
    return Job.objects.select_for_update(no_key=True).get(pk=job.pk)


def add_step(job: Job, message: str, **fields: str) -> None:
    """To the timeline, from outside the job's worker."""
    JobEvent.objects.create(job=job, message=message, **fields)
    announce(job.pk)


@transaction.atomic
def cancel_job(*, job: Job, actor: Membership) -> Job:
    """The job is cancelled at once; its worker notices at its next step, and can write nothing more."""
    job = _lock_for(actor, job)
    if job.state == State.CANCELLED:
        return job
    if not job.is_unfinished:
        raise Conflict(f"This job has already ended as {job.state}.")
    job.state, job.finished_at, job.question = State.CANCELLED, timezone.now(), None
    job.save()
    add_step(job, f"Cancelled by {actor}")
    return job


@transaction.atomic
def resume_job(*, job: Job, actor: Membership, answer: str = "") -> Job:
    """Go on with a job that waits, failed or was cancelled. Replies that it has paid for are used again."""
    require_within_text_limit(answer, "answer")
    job = _lock_for(actor, job)
    if job.state == State.WAITING:
        job.answers |= {job.question["key"]: storable(answer), f"{job.question['key']} by": actor.user_id}
        add_step(job, f"Continued by {actor}")
    elif job.can_retry:
        job.started_by = actor.user  # Or anyone could repeat work with a colleague's name and rights.
        add_step(job, f"Tried again by {actor}")
    else:
        raise Conflict(f"This job is {job.state}, so there is nothing to continue or try again.")
    return wake_job(job)


def wake_job(job: Job) -> Job:
    """The caller holds its row. A question that was not answered is asked again, if the job still comes to it."""
    job.state, job.run_after, job.crashes = State.QUEUED, timezone.now(), 0
    job.question = job.result = job.error = job.error_status = job.finished_at = None
    try:
        with transaction.atomic():
            job.save()
    except IntegrityError:
        raise Conflict("The same work has been started again since. Follow that job instead.") from None
    dispatch(job)
    return job


def with_steps(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Load what templates/quad/jobs/job.html shows."""
    steps = Prefetch("events", JobEvent.objects.filter(kind=JobEvent.Kind.STEP), to_attr="steps")
    return jobs.select_related("started_by", "organization").prefetch_related(steps)


def jobs_about(organization: Organization, *subjects: str) -> QuerySet[Job]:
    """Newest first."""
    return with_steps(Job.objects.filter(organization=organization, subject__in=subjects))


@cached_per_request
def every_job_about(organization: Organization, subject: str) -> list[Job]:
    """For a subject that has few jobs, such as a change. Newest first."""
    return list(jobs_about(organization, subject))
