"""Keeps one of a machine's batch workers free of long runs, so that a short job never waits behind them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.conf import settings
from filelock import FileLock, Timeout

from quad.jobs.models import Queue
from quad.jobs.running import Postponed, RunningJob

LONG_RUN_SECONDS = 60
RETRY_SECONDS = 10
_holders: set[UUID] = set()  # The jobs in this process that have their turn.


@contextmanager
def turn_for_a_long_run(job: RunningJob) -> Iterator[None]:
    """Raises Postponed, which frees the worker. The job later takes up the runs that it has stored."""
    if job.row.queue != Queue.BATCH or job.id in _holders:
        yield
        return
    for number in range(max(1, settings.WORKERS["batch"] - 1)):
        lock = FileLock(settings.CACHE_FOLDER / f"long-run-{number}.lock")
        with suppress(Timeout):
            lock.acquire(blocking=False)
        if lock.is_locked:
            _holders.add(job.id)
            try:
                yield
            finally:
                _holders.remove(job.id)
                lock.release()
            return
    raise Postponed(RETRY_SECONDS, "Waiting for other long test runs to end" * (job.row.attempt == 1))
