"""This month's spending, without reading every one of its operations for each call."""

from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import QuerySet, Sum
from django.utils import timezone

from agents.gateway.billing.models import Subtotal
from agents.gateway.billing.prices import ZERO
from agents.gateway.models import Operation
from quad.models import Membership, Organization

# Longer than any job may run, so that no call this old can still change its cost.
SETTLED_AFTER = timedelta(hours=7)


def month_start() -> datetime:
    return timezone.localtime().replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def total(operations: QuerySet[Operation], field: str = "cost_usd") -> Decimal:
    usd: Decimal = operations.aggregate(sum=Sum(field, default=ZERO))["sum"]
    return usd


def spent_this_month(organization_id: int, member: Membership | None = None) -> Decimal:
    """Exact: the subtotal, and every operation since."""
    since, usd = month_start(), ZERO
    if subtotal := Subtotal.objects.filter(organization_id=organization_id, since=since).first():
        amounts = [subtotal.by_member.get(str(member.pk), 0)] if member else subtotal.by_member.values()
        since, usd = subtotal.until, sum(map(Decimal, amounts), ZERO)
    operations = Operation.objects.filter(organization_id=organization_id, created_at__gte=since)
    return usd + total(operations.filter(member=member) if member else operations)


def store_subtotal(organization: Organization) -> None:
    since, until = month_start(), timezone.now() - SETTLED_AFTER
    running = organization.operations.filter(state=Operation.State.RUNNING).values_list("created_at", flat=True)
    if (until := min([until, *running])) <= since:
        return
    settled = organization.operations.filter(created_at__gte=since, created_at__lt=until).order_by()
    by_member = {str(member): str(usd) for member, usd in settled.values_list("member").annotate(Sum("cost_usd"))}
    fields = {"since": since, "until": until, "by_member": by_member}
    Subtotal.objects.update_or_create(organization=organization, defaults=fields)
