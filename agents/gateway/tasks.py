from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from agents.gateway.billing.reservations import settle_abandoned
from agents.gateway.billing.subtotals import store_subtotal
from agents.gateway.models import Operation, Provider, Run, StoredReply, Transcript
from agents.gateway.probes import probe_provider
from quad.core.errors import NotFound
from quad.jobs.models import UNFINISHED, Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob
from quad.models import Organization, Role


@job_kind("agents.connection_test", Queue.INTERACTIVE, need=Role.ADMIN)
def connection_test(job: RunningJob) -> dict[str, Any]:
    provider = Provider.objects.filter(pk=job.arguments["provider"]).first()
    if provider is None:
        raise NotFound("This provider has been deleted.")
    operation = probe_provider(job, provider).operation
    return {"model": operation.model_name, "duration_ms": operation.duration_ms, "cost_usd": float(operation.cost_usd)}


@every(timedelta(minutes=1))
def settle_abandoned_calls() -> None:
    settle_abandoned(Operation.objects.all())


@every(timedelta(hours=6))
def remove_old_prompts() -> None:
    """Operations stay, with their tokens and cost. A job that waits keeps its replies, however long it has waited."""
    kept_since = timezone.now() - timedelta(days=settings.KEEP_PROMPTS_DAYS)
    waiting = Run.objects.filter(job__state__in=UNFINISHED)
    Transcript.objects.filter(operation__created_at__lt=kept_since).exclude(operation__run__in=waiting).delete()
    StoredReply.objects.filter(run__job__finished_at__lt=kept_since).delete()


@every(timedelta(hours=1))
def store_subtotals() -> None:
    for organization in Organization.objects.all():
        store_subtotal(organization)
