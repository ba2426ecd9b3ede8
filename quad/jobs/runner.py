"""The task that django-q2 runs. It may be delivered twice, so it starts by claiming its job."""

import errno
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import psycopg
from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone

from quad.core.errors import DiskFull, QuadError
from quad.core.text import storable_json
from quad.jobs import recycling
from quad.jobs.models import Heartbeat, Job, State
from quad.jobs.registry import KINDS
from quad.jobs.running import Paused, Postponed, RunningJob, Stopped
from quad.jobs.signals import job_done, job_failed, question_asked
from quad.jobs.wakeups import announce
from quad.security.log_formatters import current_job
from quad.security.masking import mask

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
MAX_CRASHES = 3


def _this_worker() -> str:
    return os.environ.get("QUAD_WORKER_ID") or f"{os.uname().nodename[:40]}-{os.getpgrp()}"


def cluster_name(worker: str, queue: str) -> str:
    return f"{worker}-{queue}"


def beat(queue: str) -> None:
    name = cluster_name(_this_worker(), queue)
    Heartbeat.objects.update_or_create(worker=name, defaults={"queue": queue, "seen_at": timezone.now()})


def answer_ping(queue: str) -> None:
    beat(queue)
    recycling.recycle_if_idle()


@contextmanager
def _heartbeat(job: RunningJob) -> Iterator[None]:
    ended = threading.Event()

    def keep_beating() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            try:
                if job.claim.update(heartbeat_at=timezone.now()):
                    beat(job.row.queue)  # A cluster whose workers are all busy answers no ping.
            except DatabaseError:
                connection.close()
        connection.close()

    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def _named_in_logs(job: RunningJob) -> Iterator[None]:
    before = current_job.set(str(job.id))
    try:
        yield
    finally:
        current_job.reset(before)


@transaction.atomic
def _claim(job_id: str) -> RunningJob | None:
    now = timezone.now()
    due = Job.objects.filter(pk=job_id, state=State.QUEUED, run_after__lte=now)
    if not due.update(state=State.RUNNING, attempt=F("attempt") + 1, heartbeat_at=now, worker=_this_worker()):
        return None
    row = Job.objects.select_related("organization").get(pk=job_id)
    announce(row.pk)
    return RunningJob(row)


def failure(error: QuadError) -> dict[str, Any]:
    described = storable_json(error.as_data() | {"message": mask(error.message)})
    return {"state": State.FAILED, "error": described, "error_status": error.status, "finished_at": timezone.now()}


def _is_disk_full(error: Exception) -> bool:
    is_the_databases = isinstance(error.__cause__, psycopg.errors.DiskFull)
    return is_the_databases or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


def _after_losing_the_database(job: RunningJob) -> dict[str, Any]:
    """A restart or a deadlock is no fault of the job's. If this cannot be stored either, the sweep finds the job."""
    connection.close()
    if job.row.crashes + 1 >= MAX_CRASHES:
        message = f"The database failed {MAX_CRASHES} times during this job. The operator's log has the details."
        return failure(QuadError(message, code="database_failed"))
    return {"state": State.QUEUED, "dispatched_at": None, "crashes": job.row.crashes + 1}


def _outcome(job: RunningJob) -> dict[str, Any]:
    try:
        with job.resources:
            result = KINDS[job.row.kind].handler(job)
    except Paused as pause:
        question, result = storable_json(pause.question), storable_json(pause.result)
        held = {"gates": [], **result, "waiting": True, "job_id": job.id, "question": question["text"]}
        return {"state": State.WAITING, "question": question, "result": held}
    except Postponed as delay:
        if delay.reason:
            job.report(delay.reason)
        later = timezone.now() + timedelta(seconds=delay.seconds)
        return {"state": State.QUEUED, "run_after": later, "dispatched_at": None}
    except QuadError as error:
        return failure(error)
    except Exception as error:
        logger.exception("%s failed", job.row.kind)
        if isinstance(error, OperationalError | InterfaceError) and not _is_disk_full(error):
            return _after_losing_the_database(job)
        if _is_disk_full(error):
            return failure(DiskFull())
        message = f"QUAD hit an unexpected error. Try again; the operator's log has the details under job {job.id}."
        return failure(QuadError(message, code="internal_error"))
    return {"state": State.DONE, "result": storable_json(result or {}), "finished_at": timezone.now()}


def run_job(job_id: str) -> None:
    job = _claim(job_id)
    if job is None:
        return
    with _named_in_logs(job), _heartbeat(job), suppress(Stopped):
        logger.info("%s started in process %d, attempt %d", job.row.kind, os.getpid(), job.row.attempt)
        started, outcome = time.monotonic(), _outcome(job)
        recycling.record_activity(for_a_person=job.row.started_by_id is not None)
        with transaction.atomic():
            is_ours = job.claim.update(**outcome)
            if is_ours and "question" in outcome:
                question_asked.send(Job, job=job.row, question=outcome["question"]["text"])
            elif is_ours and "error" in outcome:
                job_failed.send(Job, job=job.row, message=outcome["error"]["message"])
            elif is_ours and outcome["state"] == State.DONE:
                job_done.send(Job, job=job.row)
        announce(job.id)
        reason = f": {outcome['error']['message']}" if "error" in outcome else ""
        logger.info("%s is %s after %.1f s%s", job.row.kind, outcome["state"], time.monotonic() - started, reason)
