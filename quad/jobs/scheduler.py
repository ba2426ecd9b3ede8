"""Queue health checks, periodic tasks, and requeuing jobs that are due or whose worker died."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django_q.models import OrmQ, Schedule
from django_q.tasks import async_task

from quad.core.errors import QuadError
from quad.jobs.models import Heartbeat, Job, JobEvent, Queue, State
from quad.jobs.registry import SCHEDULES
from quad.jobs.runner import MAX_CRASHES, cluster_name, failure
from quad.jobs.services import dispatch
from quad.jobs.signals import job_failed
from quad.jobs.wakeups import announce

PING_AFTER = timedelta(seconds=5)
SILENCE_MEANS_DEAD = timedelta(seconds=45)


def install_schedules() -> None:
    Schedule.objects.exclude(name__in=SCHEDULES).delete()
    for function, interval in SCHEDULES.items():
        minutes = max(1, int(interval.total_seconds() // 60))
        fields = {"func": function, "schedule_type": Schedule.MINUTES, "minutes": minutes, "cluster": Queue.BATCH}
        Schedule.objects.update_or_create(name=function, defaults=fields)


def _has_tasks_waiting(queue: str) -> bool:
    return bool(OrmQ.objects.filter(key=queue, lock__lte=timezone.now()).exists())


def _heartbeats_of(worker: str) -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(worker__in=[cluster_name(worker, queue) for queue in Queue.values])


def ping_quiet_queues(worker: str) -> None:
    recent = _heartbeats_of(worker).filter(seen_at__gt=timezone.now() - PING_AFTER)
    for queue in set(Queue.values) - set(recent.values_list("queue", flat=True)):
        if not _has_tasks_waiting(queue):
            async_task("quad.jobs.runner.answer_ping", queue, cluster=queue)


def oldest_heartbeat_age(worker: str) -> float | None:
    """In seconds; None until each of its clusters has answered once."""
    seen = list(_heartbeats_of(worker).values_list("seen_at", flat=True))
    return (timezone.now() - min(seen)).total_seconds() if len(seen) == len(Queue) else None


def silent_queues() -> list[str]:
    alive = Heartbeat.objects.filter(seen_at__gt=timezone.now() - SILENCE_MEANS_DEAD)
    return sorted(set(Queue.values) - set(alive.values_list("queue", flat=True)))


@transaction.atomic
def _release(jobs: QuerySet[Job], *, crashed: bool) -> None:
    for job in jobs.filter(state=State.RUNNING).select_for_update(no_key=True, skip_locked=True):
        crashes = job.crashes + crashed
        if crashes >= MAX_CRASHES:
            message = f"The worker died {crashes} times during this job. It may need more memory than there is."
            fields = failure(QuadError(message, code="worker_died"))
            job_failed.send(Job, job=job, message=message)
        else:
            fields = {"state": State.QUEUED, "dispatched_at": None}
            JobEvent.objects.create(job=job, message="The worker stopped. Continuing from the last stored step")
        Job.objects.filter(pk=job.pk).update(crashes=crashes, **fields)
        announce(job.pk)


def release_jobs_of(worker: str, *, crashed: bool = True) -> None:
    _release(Job.objects.filter(worker=worker), crashed=crashed)
    _heartbeats_of(worker).delete()


def sweep() -> None:
    now = timezone.now()
    _release(Job.objects.filter(heartbeat_at__lt=now - SILENCE_MEANS_DEAD), crashed=True)
    for queue in Queue.values:
        undispatched = Q(dispatched_at=None)
        if not _has_tasks_waiting(queue):  # Then a task that is long overdue was lost with the cluster that held it.
            undispatched |= Q(dispatched_at__lt=now - 2 * PING_AFTER)
        for job in Job.objects.filter(undispatched, queue=queue, state=State.QUEUED, run_after__lte=now).reverse():
            dispatch(job)
