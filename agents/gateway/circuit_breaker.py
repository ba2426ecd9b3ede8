"""The circuit breaker for providers: a cool-down after failures, Retry-After, and a limit on concurrent calls."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.gateway.failures import CallFailed, Problem
from agents.gateway.models import Provider, Run, Wait
from quad.core.errors import QuadError, UpstreamFailed
from quad.jobs.running import Postponed, RunningJob

BACKOFF_SECONDS = (1, 2, 3, 5, 8)
# Rate limits are mostly counted by the minute, so these add up to a little more than one.
RATE_LIMIT_BACKOFF_SECONDS = (2, 4, 10, 20, 30)
MAX_WAIT_SECONDS = 15 * 60
_SLOT_POLL_SECONDS = 0.1
_OUTAGES = (Problem.RATE_LIMITED, Problem.OVERLOADED, Problem.BROKEN, Problem.UNREACHABLE, Problem.TIMED_OUT)


def _unchanged(provider: Provider) -> dict[str, object]:
    """A look-up that misses once an admin has corrected the provider, whose old failures then say nothing."""
    return {"pk": provider.pk, "api_key": provider.api_key, "base_url": provider.base_url}


def record_failure(provider: Provider, failure: CallFailed) -> None:
    if usual := failure.problem.value.rest_seconds:
        seconds = usual if failure.retry_after is None else failure.retry_after
        Provider.objects.filter(**_unchanged(provider)).update(
            resting_until=timezone.now() + timedelta(seconds=seconds),
            asked_to_wait=failure.retry_after is not None,
            last_problem=str(failure),
        )


def record_success(provider: Provider) -> None:
    if provider.last_problem or not provider.has_answered:
        Provider.objects.filter(**_unchanged(provider)).update(
            resting_until=None, asked_to_wait=False, last_problem="", has_answered=True
        )


def waits_so_far(job: RunningJob, run: Run) -> int:
    """The count starts again when anything but a wait restarts the job, such as a person's Try again."""
    wait = Wait.objects.filter(run=run, attempt=job.row.attempt - 1).first()
    return wait.count if wait else 0


def forget_waits(run: Run) -> None:
    Wait.objects.filter(run=run).delete()


def should_back_off(provider: Provider, waits: int) -> bool:
    """Whether a Retry-After that any job was given still applies, and this job can wait for it."""
    return provider.asked_to_wait and 0 < provider.rest_seconds <= MAX_WAIT_SECONDS and waits < len(BACKOFF_SECONDS)


def is_outage(error: QuadError) -> bool:
    """Whether one of the providers' answers that the error lists may pass by itself, so that Try again can help."""
    return isinstance(error, UpstreamFailed) and any(problem.value.summary in error.message for problem in _OUTAGES)


def _seconds_to_wait(failure: CallFailed, waits: int) -> float:
    if failure.problem is Problem.RATE_LIMITED and failure.retry_after is None:
        return RATE_LIMIT_BACKOFF_SECONDS[waits]
    return max(BACKOFF_SECONDS[waits], failure.retry_after or 0)


def postpone_if_worthwhile(
    job: RunningJob, run: Run, failures: Sequence[tuple[Provider, CallFailed]], waits: int
) -> None:
    """Raise Postponed until the first provider that may recover is worth asking again."""
    hopes = [
        (_seconds_to_wait(failure, waits), f"{provider} {failure.problem.value.summary}")
        for provider, failure in failures
        if waits < failure.problem.value.waits and (failure.retry_after or 0) <= MAX_WAIT_SECONDS
    ]
    if hopes:
        seconds, why = min(hopes)
        with job.writing():
            Wait.objects.update_or_create(run=run, defaults={"count": waits + 1, "attempt": job.row.attempt})
        raise Postponed(seconds, f"{why}. Trying again in {seconds:.0f} s")


@contextmanager
def call_slot(job: RunningJob, provider: Provider) -> Iterator[None]:
    """Wait for one of the key's slots. They are advisory locks, so a worker that dies frees its own."""
    account = salted_hmac("call slots", f"{provider.address} {provider.api_key.reveal()}", algorithm="sha256")
    key = int.from_bytes(account.digest()[:4], signed=True)
    while (slot := _take_slot(key, provider.max_concurrent_calls)) is None:
        job.checkpoint()
        time.sleep(_SLOT_POLL_SECONDS)
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s, %s)", [key, slot])


def _take_slot(key: int, slots: int) -> int | None:
    with connection.cursor() as cursor:
        for slot in range(slots):
            cursor.execute("SELECT pg_try_advisory_lock(%s, %s)", [key, slot])
            if cursor.fetchone()[0]:
                return slot
    return None
