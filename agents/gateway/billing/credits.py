"""The ledger that pays for the instance's providers."""

from decimal import Decimal

from django.db import transaction
from django.db.models import Sum

from agents.gateway.billing.models import Budget, CreditEntry
from agents.gateway.billing.prices import ZERO
from agents.gateway.models import Operation


def lock_budget(organization_id: int) -> Budget:
    """Everything that reserves or moves an organization's funds holds this lock until its transaction ends."""
    return Budget.objects.select_for_update(no_key=True).get_or_create(organization_id=organization_id)[0]


def balance(organization_id: int) -> Decimal:
    entries = CreditEntry.objects.filter(organization_id=organization_id)
    return entries.values_list("balance_usd", flat=True).first() or ZERO


@transaction.atomic
def append(entry: CreditEntry) -> CreditEntry:
    """An entry with no operation is a grant, which only the operator may make."""
    lock_budget(entry.organization_id)
    entry.balance_usd = balance(entry.organization_id) + entry.amount_usd
    entry.save()
    return entry


def charge(operation: Operation) -> None:
    """Bring the ledger in line with the operation's cost, which may correct an earlier estimate."""
    charged = -operation.credit_entries.aggregate(sum=Sum("amount_usd", default=ZERO))["sum"]
    if operation.cost_usd != charged:
        append(
            CreditEntry(
                organization_id=operation.organization_id,
                amount_usd=charged - operation.cost_usd,
                operation=operation,
                ticket_id=operation.ticket_id,
                note="Corrects an estimate" if charged else str(operation)[:200],
            )
        )
