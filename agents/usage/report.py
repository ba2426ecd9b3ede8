"""The figures of the Usage page. The number of queries does not depend on how much was done."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import TruncDate

from agents.gateway.activities import Activity
from agents.gateway.billing.prices import ZERO
from agents.gateway.models import Operation
from agents.usage.filters import people_of, start_of
from agents.usage.savings import Saving
from gitops.models import PullRequest
from quad.models import Organization

LISTED = 8


@dataclass(frozen=True)
class Share:
    label: str
    usd: Decimal
    # The value that picks these operations out of the log, if one does.
    key: str = ""


@dataclass(frozen=True)
class Sums:
    spent_usd: Decimal
    calls: int
    recorded_calls: int
    input_tokens: int
    output_tokens: int
    by_day: dict[date, Decimal]
    # By the name of the log's filter, dearest first.
    breakdowns: dict[str, list[Share]]
    # The same tokens on the top tier's model with no caching, and each reused reply bought again.
    saving: Saving
    saved_by_routing: Decimal
    saved_by_prompt_caching: Decimal
    saved_by_reuse: Decimal
    # When they were added up, unless that was just now.
    as_of: datetime | None


@dataclass(frozen=True)
class Report(Sums):
    merged_count: int
    latest_merged: list[PullRequest]

    @property
    def usd_per_merge(self) -> Decimal | None:
        """Of all that was spent, so that chat and abandoned work count too."""
        return self.spent_usd / self.merged_count if self.merged_count else None


def _ranked(shares: Iterable[Share], spent_usd: Decimal) -> list[Share]:
    """The dearest few, and the rest as one, so that every list adds up to the whole."""
    sums: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for share in shares:
        sums[share.label, share.key] += share.usd
    listed = sorted((Share(label, usd, key) for (label, key), usd in sums.items()), key=lambda one: -one.usd)[:LISTED]
    rest = spent_usd - sum(share.usd for share in listed)
    return [*listed, Share("All others", rest)] if len(sums) > LISTED else listed


def _by_member(organization: Organization, operations: QuerySet[Operation]) -> Iterable[Share]:
    people: dict[int, Any] = {user.pk: user for user in people_of(organization)}
    for user_id, usd in operations.values_list("user").annotate(Sum("cost_usd")):
        if user := people.get(user_id):
            yield Share(str(user) if user.is_member else f"{user} (former member)", usd, user.email)
        else:
            yield Share("No member", usd)


def _by_ticket(organization: Organization, operations: QuerySet[Operation]) -> Iterable[Share]:
    """A subtask counts towards its ticket. Of a deleted one only the key is left, which begins with that ticket's."""
    own = operations.values_list("ticket_key", "ticket__parent__key").annotate(usd=Sum("cost_usd"))
    by_root: dict[str, Decimal] = defaultdict(Decimal)
    for key, parent_key, usd in own:
        by_root[parent_key or "-".join(key.split("-")[:2])] += usd
    dearest = sorted(by_root, key=lambda key: -by_root[key])[: LISTED + 1]
    titles = dict(organization.tickets.filter(key__in=dearest).values_list("key", "title"))
    for key in dearest:
        yield Share(f"{key} {titles.get(key, '(deleted)')}" if key else "No ticket", by_root[key], key)


def _with_costs(pull_requests: QuerySet[PullRequest]) -> QuerySet[PullRequest]:
    """`cost_usd` is all that its tickets and their subtasks have ever cost, or None."""
    tickets = PullRequest.tickets.through.objects.filter(pullrequest=OuterRef(OuterRef("pk")))
    family = tickets.values("ticket").union(tickets.exclude(ticket__subtasks=None).values("ticket__subtasks"))
    costs = Operation.objects.filter(ticket__in=family).order_by().values("organization").annotate(usd=Sum("cost_usd"))
    return pull_requests.annotate(cost_usd=Subquery(costs.values("usd")))


def _during(first: date, last: date, field: str = "created_at") -> Q:
    return Q((f"{field}__gte", start_of(first)), (f"{field}__lt", start_of(last + timedelta(days=1))))


def operations_in(organization: Organization, first: date, last: date) -> QuerySet[Operation]:
    return organization.operations.filter(_during(first, last)).order_by()


def add_up(organization: Organization, first: date, last: date) -> Sums:
    operations = operations_in(organization, first, last)
    # A call that failed has no price to compare, and has saved nothing.
    answered = Q(state__in=[Operation.State.DONE, Operation.State.CUT_OFF])
    groups: list[Any] = list(
        operations.values("model_name", "activity").annotate(
            calls=Count("*"),
            recorded=Count("pk", filter=Q(is_recorded=True)),
            input=Sum("input_tokens"),
            output=Sum("output_tokens"),
            usd=Sum("cost_usd"),
            unanswered=Sum("cost_usd", filter=~answered, default=ZERO),
            uncached=Sum("uncached_cost_usd"),
            top_tier=Sum("top_tier_cost_usd"),
        )
    )

    def total(name: str) -> Any:
        return sum(group[name] for group in groups)

    spent = Decimal(total("usd"))
    days = dict(operations.values_list(TruncDate("created_at")).annotate(Sum("cost_usd")))
    breakdowns = {
        "model": [Share(group["model_name"], group["usd"], group["model_name"]) for group in groups],
        "activity": [Share(Activity(group["activity"]).label, group["usd"], group["activity"]) for group in groups],
        "member": _by_member(organization, operations),
        "ticket": _by_ticket(organization, operations),
    }
    reused = organization.cache_hits.filter(_during(first, last)).aggregate(usd=Sum("saved_usd", default=ZERO))["usd"]
    every_day = (first + timedelta(days=number) for number in range((last - first).days + 1))
    return Sums(
        spent_usd=spent,
        calls=total("calls"),
        recorded_calls=total("recorded"),
        input_tokens=total("input"),
        output_tokens=total("output"),
        by_day={day: days.get(day, ZERO) for day in every_day},
        breakdowns={name: _ranked(shares, spent) for name, shares in breakdowns.items()},
        saving=Saving(total("top_tier") + total("unanswered") + reused, spent),
        saved_by_routing=total("top_tier") - total("uncached"),
        saved_by_prompt_caching=total("uncached") + total("unanswered") - spent,
        saved_by_reuse=reused,
        as_of=None,
    )


def usage_report(organization: Organization, first: date, last: date, sums: Sums | None = None) -> Report:
    merged = PullRequest.objects.filter(
        _during(first, last, "closed_at"), repository__organization=organization, state=PullRequest.State.MERGED
    )
    return Report(
        **vars(sums or add_up(organization, first, last)),
        merged_count=merged.count(),
        latest_merged=list(_with_costs(merged).select_related("repository__organization").order_by("-closed_at")[:5]),
    )


def periods_until(today: date) -> dict[str, tuple[str, date, date]]:
    """Each with its name, and its first and last day."""
    end_of_last_month = today.replace(day=1) - timedelta(days=1)
    return {
        "month": ("This month", today.replace(day=1), today),
        "last-month": ("Last month", end_of_last_month.replace(day=1), end_of_last_month),
        "30": ("30 days", today - timedelta(days=29), today),
        "90": ("90 days", today - timedelta(days=89), today),
    }
