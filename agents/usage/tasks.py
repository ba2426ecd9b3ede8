"""Keeps the Usage page quick for a busy organization, by adding its operations up in the background."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone
from pydantic import TypeAdapter

from agents.usage.models import StoredSums
from agents.usage.report import Sums, add_up, operations_in
from quad.jobs.models import Job, Queue, State
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Organization

MOST_ADDED_UP_AT_ONCE = 10_000
FRESH_FOR = timedelta(minutes=5)
_JSON = TypeAdapter(Sums)


def _store(organization: Organization, first: date, last: date) -> Sums:
    now, sums = timezone.now(), add_up(organization, first, last)
    StoredSums.objects.filter(organization=organization, made_at__lt=now - timedelta(days=40)).delete()
    fields = {"sums": _JSON.dump_python(sums, mode="json"), "made_at": now}
    StoredSums.objects.update_or_create(organization=organization, first_day=first, last_day=last, defaults=fields)
    return sums


@job_kind("agents.add_up_usage", Queue.BATCH)
def add_up_usage(job: RunningJob) -> dict[str, Any]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL max_parallel_workers_per_gather = 0")  # Nobody waits, so leave the pages their cores.
        _store(job.organization, *map(date.fromisoformat, job.arguments["period"]))
    return {}


def current_sums(organization: Organization, first: date, last: date) -> Sums:
    if not operations_in(organization, first, last)[MOST_ADDED_UP_AT_ONCE:].exists():
        return add_up(organization, first, last)
    stored = StoredSums.objects.filter(organization=organization, first_day=first, last_day=last).first()
    if stored is None:
        return _store(organization, first, last)
    if stored.made_at < timezone.now() - FRESH_FOR:
        subject = f"usage:{first}:{last}"
        Job.objects.filter(organization=organization, subject=subject, state=State.DONE).delete()
        period = [first.isoformat(), last.isoformat()]
        start_job(
            add_up_usage, by=organization, title="Add up usage", subject=subject, unique_key=subject, period=period
        )
    return replace(_JSON.validate_python(stored.sums), as_of=stored.made_at)
