"""What has been spent, and what a call is likely to cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any
from uuid import UUID

from django.contrib.postgres.aggregates import ArrayAgg
from django.core.exceptions import ValidationError
from django.db.models import Count, Min, Q, QuerySet, Sum
from django.dispatch import receiver

from agents.gateway.activities import Activity, Tier
from agents.gateway.billing.credits import balance
from agents.gateway.billing.models import Budget
from agents.gateway.billing.prices import ZERO, Usage
from agents.gateway.billing.subtotals import spent_this_month
from agents.gateway.models import Operation, Run
from agents.gateway.routing import plan_route
from quad.core.errors import Conflict, Forbidden, InvalidInput
from quad.models import Membership, Organization
from quality.review.usage import Spending, spending_requested
from tickets.models import Ticket


@dataclass(frozen=True)
class MonthSummary:
    spent_usd: Decimal
    budget_usd: Decimal | None
    credits_remaining_usd: Decimal
    is_byok: bool


@dataclass(frozen=True)
class Quote:
    model: str
    tier: Tier
    cost_usd: Decimal


def spent_on(operations: QuerySet[Operation]) -> Spending:
    answered = Q(state__in=[Operation.State.DONE, Operation.State.CUT_OFF])
    return Spending(
        **operations.aggregate(
            input_tokens=Sum("input_tokens", default=0),
            output_tokens=Sum("output_tokens", default=0),
            cost_usd=Sum("cost_usd", default=ZERO),
            calls=Count("pk"),
            started_at=Min("created_at"),
            models=ArrayAgg("model_name", filter=answered, distinct=True, default=[]),
        )
    )


def spent_on_run(run: Run) -> Spending:
    return spent_on(Operation.objects.filter(run=run))


def spent_on_tickets(tickets: Iterable[Ticket]) -> Spending:
    """On exactly these: pass a ticket's subtasks too if they should count."""
    return spent_on(Operation.objects.filter(ticket__in=tickets))


@receiver(spending_requested)
def _spent_for(*, jobs: list[UUID], tickets: Sequence[Ticket], **_: Any) -> Spending:
    if not (jobs and tickets):
        return spent_on_tickets(tickets) if tickets else spent_on(Operation.objects.filter(run__job__in=jobs))
    by_job, by_ticket = Operation.objects.filter(run__job__in=jobs), Operation.objects.filter(ticket__in=tickets)
    return spent_on(
        Operation.objects.filter(pk__in=by_job.order_by().values("pk").union(by_ticket.order_by().values("pk")))
    )


def month_summary(organization: Organization) -> MonthSummary:
    return MonthSummary(
        spent_usd=spent_this_month(organization.pk),
        budget_usd=Budget.objects.filter(organization=organization).values_list("monthly_usd", flat=True).first(),
        credits_remaining_usd=balance(organization.pk),
        is_byok=organization.providers.filter(is_enabled=True).exists(),
    )


def quote(
    member: Membership,
    activity: Activity,
    *,
    input_tokens: int,
    output_tokens: int,
    ticket: Ticket | None = None,
    request: str = "",
) -> Quote | None:
    """None when there is no provider, or the member may not make this call."""
    try:
        route = plan_route(member.organization, member, Activity(activity), request=request, ticket=ticket)
    except (Conflict, Forbidden):
        return None
    model = route.candidates[0].model
    return Quote(model.name, route.tier, model.rates(input_tokens).cost(Usage(input_tokens, output_tokens)))


def set_monthly_budget(organization: Organization, usd: Decimal | float | None) -> None:
    """None lifts the limit."""
    try:
        amount = None if usd is None else round(Decimal(str(usd)), 6)
        Budget(monthly_usd=amount).clean_fields(exclude=["organization"])
    except (InvalidOperation, ValidationError):
        raise InvalidInput(
            f"The monthly budget must be a sum of dollars, 0 or more, such as 50; it is {usd}."
        ) from None
    Budget.objects.update_or_create(organization=organization, defaults={"monthly_usd": amount})
