"""Keeps the Usage page quick for a busy organization, by adding its operations up in the background."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone
from pydantic import TypeAdapter

from agents.usage.models import StoredSums
from agents.usage.report import Sums, add_up, operations_in, periods_until
from quad.jobs.models import Job, Queue, State
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Organization

SUM_BATCH_SIZE = 10_000
FRESH_FOR = timedelta(minutes=5)
_JSON = TypeAdapter(Sums)


def _store(organization: Organization, first: date, last: date) -> None:
    now, sums = timezone.now(), add_up(organization, first, last)
    StoredSums.objects.filter(organization=organization, made_at__lt=now - timedelta(days=40)).delete()
    fields = {"sums": _JSON.dump_python(sums, mode="json"), "made_at": now}
    StoredSums.objects.update_or_create(organization=organization, first_day=first, last_day=last, defaults=fields)


@job_kind("agents.add_up_usage", Queue.BATCH)
def add_up_usage(job: RunningJob) -> dict[str, Any]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL max_parallel_workers_per_gather = 0")  # Nobody waits, so leave the pages their cores.
        _store(job.organization, *map(date.fromisoformat, job.arguments["period"]))
    return {}


def _is_long(organization: Organization, first: date, last: date) -> bool:
    return operations_in(organization, first, last)[SUM_BATCH_SIZE:].exists()


def _start_adding_up(organization: Organization, first: date, last: date) -> Job:
    subject, period = f"usage:{first}:{last}", [first.isoformat(), last.isoformat()]
    Job.objects.filter(organization=organization, subject=subject, state=State.DONE).delete()
    return start_job(
        add_up_usage, by=organization, title="Add up usage", subject=subject, unique_key=subject, period=period
    )


def current_sums(organization: Organization, first: date, last: date) -> Sums | Job:
    """Or the job that is adding them up for the first time."""
    stored = StoredSums.objects.filter(organization=organization, first_day=first, last_day=last).first()
    if stored is None:
        is_long = _is_long(organization, first, last)
        return _start_adding_up(organization, first, last) if is_long else add_up(organization, first, last)
    if stored.made_at < timezone.now() - FRESH_FOR:
        _start_adding_up(organization, first, last)
    return replace(_JSON.validate_python(stored.sums), as_of=stored.made_at)


@every(timedelta(hours=1))
def add_up_long_periods() -> None:
    """So that the day's first visitor finds them."""
    for organization in Organization.objects.all():
        stored = set(StoredSums.objects.filter(organization=organization).values_list("first_day", "last_day"))
        for _, first, last in periods_until(timezone.localdate()).values():
            if (first, last) not in stored and _is_long(organization, first, last):
                _start_adding_up(organization, first, last)
