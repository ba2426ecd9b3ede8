"""Reserve, call, settle. A running operation is its own reservation."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from agents.gateway.billing.credits import charge, lock_budget
from agents.gateway.billing.limits import Limit, limits_on, warn_if_nearly_spent
from agents.gateway.billing.prices import ZERO, Rates, dollars
from agents.gateway.models import Operation
from quad.core.errors import OverBudget
from quad.jobs.models import State


class BudgetReserved(OverBudget):
    """The call would fit if those that are running turn out to cost little."""


@transaction.atomic
def reserve(operation: Operation, rates: Rates, *, input_tokens: int, wanted: int, useful: int) -> int:
    """Save the operation as running, and return the `max_tokens` that every limit can pay for."""
    max_tokens = wanted
    if limits := limits_on(operation, lock_budget(operation.organization_id)):
        tightest = min(limits, key=lambda limit: limit.free_usd)
        max_tokens = rates.affordable_output(tightest.free_usd, input_tokens, wanted)
        if max_tokens < (least := min(useful, wanted)):
            raise _refusal(limits, rates, input_tokens, least)
    operation.state = Operation.State.RUNNING
    operation.reserved_usd = rates.upper_bound(input_tokens, max_tokens)
    operation.save()
    return max_tokens


def _refusal(limits: list[Limit], rates: Rates, input_tokens: int, output_tokens: int) -> OverBudget:
    needed = rates.upper_bound(input_tokens, output_tokens)
    is_spent = min(limit.unspent_usd for limit in limits) < needed
    limit = min(limits, key=lambda limit: limit.unspent_usd if is_spent else limit.free_usd)
    held = f", with {dollars(limit.held_usd)} held for calls in progress" if limit.held_usd else ""
    message = (
        f"{limit.name} has {dollars(max(ZERO, limit.unspent_usd))} left of {dollars(limit.usd)}{held}, and the next "
        f"call could cost {dollars(needed)}. {limit.remedy}. Then press Try again: the work so far is kept."
    )
    cure: dict[str, Any] = {"link": limit.link} if limit.link else {}
    return (OverBudget if is_spent else BudgetReserved)(message, **cure)


@transaction.atomic
def settle(operation: Operation) -> None:
    """Store the operation's outcome and cost, which frees the rest of its reservation."""
    budget = lock_budget(operation.organization_id)
    # Its ticket, member or run may have been deleted during the call.
    operation.refresh_from_db(fields=["ticket", "member", "user", "run"])
    operation.save()
    if operation.uses_credits:
        charge(operation)
    if operation.cost_usd:
        warn_if_nearly_spent(operation, budget)


def settle_abandoned(operations: QuerySet[Operation]) -> None:
    """Settle the calls whose job has gone on, or ended, without them."""
    running = operations.filter(state=Operation.State.RUNNING)
    for operation in running.exclude(run__job__state=State.RUNNING, run__job__attempt=F("attempt")):
        with transaction.atomic():
            lock_budget(operation.organization_id)
            if running.filter(pk=operation.pk).exists():
                operation.state, operation.error = Operation.State.INTERRUPTED, "The worker stopped during the call."
                # The worker's last estimate. Until it has stored one, no request has been sent.
                operation.cost_usd = operation.top_tier_cost_usd = operation.uncached_cost_usd
                operation.is_estimated = True
                settle(operation)
