from datetime import timedelta
from typing import Any

from agents.gateway.calls import ask_for_a_sign_of_life
from agents.gateway.models import Operation, Provider
from agents.money.reservations import settle_abandoned
from quad.errors import NotFound
from quad.jobs.models import Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob
from quad.models import Role


@job_kind("agents.connection_test", Queue.INTERACTIVE, need=Role.ADMIN)
def connection_test(job: RunningJob) -> dict[str, Any]:
    provider = Provider.objects.filter(pk=job.arguments["provider"]).first()
    if provider is None:
        raise NotFound("This provider has been deleted.")
    operation = ask_for_a_sign_of_life(job, provider).operation
    return {"model": operation.model_name, "duration_ms": operation.duration_ms, "cost_usd": float(operation.cost_usd)}


@every(timedelta(minutes=1))
def settle_abandoned_calls() -> None:
    settle_abandoned(Operation.objects.all())
