"""The limits that apply to a call, and how much of each is used."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q

from agents.gateway.billing.credits import balance
from agents.gateway.billing.models import Budget, BudgetWarning, CreditEntry, MemberBudget
from agents.gateway.billing.prices import ZERO, dollars
from agents.gateway.billing.subtotals import month_start, spent_this_month, total
from agents.gateway.links import admin_link, new_provider_link
from agents.gateway.models import Cap, Operation
from quad.core.links import Link
from quad.models import Membership, Role
from quad.notifications.services import notify
from tickets.models import Ticket

WARN_AT = Decimal("0.8")


@dataclass(frozen=True)
class Limit:
    # Differs for each period and amount, so that a new month or a top-up earns a new warning. Empty for none.
    key: str
    name: str
    remedy: str
    usd: Decimal
    spent_usd: Decimal
    # Reserved for calls that are still running.
    held_usd: Decimal
    is_personal: bool = False
    link: Link | None = None

    @property
    def unspent_usd(self) -> Decimal:
        return self.usd - self.spent_usd

    @property
    def free_usd(self) -> Decimal:
        return self.unspent_usd - self.held_usd


def limits_on(operation: Operation, budget: Budget) -> list[Limit]:
    everything = Operation.objects.filter(organization_id=operation.organization_id)
    running = everything.filter(state=Operation.State.RUNNING)
    month = month_start()
    limits = []

    def add(key: str, name: str, row: Budget | MemberBudget, field: str, scope: Q, spent: Decimal) -> None:
        usd, held = getattr(row, field), total(running.filter(scope), "reserved_usd")
        remedy = f"An admin can raise it under {'Budgets' if row is budget else 'Member budgets'}"
        link = admin_link(row, "Raise the budget", field)
        limits.append(Limit(f"{key}:{usd}", name, remedy, usd, spent, held, is_personal=bool(scope), link=link))

    if budget.monthly_usd is not None:
        spent = spent_this_month(operation.organization_id)
        add(f"{month:%Y-%m}", f"{operation.organization}'s monthly budget", budget, "monthly_usd", Q(), spent)
    if member := operation.member:
        own = MemberBudget.objects.filter(member=member).first()
        if own or budget.per_member_usd is not None:
            key, spent = f"{month:%Y-%m}:member-{member.pk}", spent_this_month(operation.organization_id, member)
            field = "monthly_usd" if own else "per_member_usd"
            add(key, f"{member}'s monthly budget", own or budget, field, Q(member=member), spent)
    if operation.ticket and budget.per_ticket_usd is not None:
        root = operation.ticket.parent or operation.ticket
        family = Q(ticket__in=list(Ticket.objects.filter(Q(pk=root.pk) | Q(parent=root)).values_list("pk", flat=True)))
        spent = total(everything.filter(family))
        add(f"ticket-{root.pk}", f"The budget for {root}", budget, "per_ticket_usd", family, spent)
    if operation.run and (cap := Cap.objects.filter(runs=operation.run).first()):
        held, spent = total(running.filter(run__cap=cap), "reserved_usd"), total(everything.filter(run__cap=cap))
        limits.append(Limit("", "The cap", "Raise it on the replay's page", cap.usd, spent, held))
    if operation.uses_credits:
        limits.append(_credit_limit(operation, total(running.filter(uses_credits=True), "reserved_usd")))
    return limits


def _credit_limit(operation: Operation, held: Decimal) -> Limit:
    """Credits count as a limit of what the last grant left, so that they too can warn at 80%."""
    grants = CreditEntry.objects.filter(organization_id=operation.organization_id, operation=None)
    key, granted = grants.values_list("pk", "balance_usd").first() or (0, ZERO)
    spent = granted - balance(operation.organization_id)
    remedy = "The operator can grant more, or an admin can add a provider with your own key"
    link = new_provider_link("Add a provider with your own key")
    return Limit(f"credits-{key}", f"{operation.organization}'s credit", remedy, granted, spent, held, link=link)


def warn_if_nearly_spent(operation: Operation, budget: Budget) -> None:
    organization = operation.organization
    for limit in limits_on(operation, budget):
        if not limit.link or limit.usd <= 0 or limit.spent_usd < WARN_AT * limit.usd:
            continue
        if BudgetWarning.objects.get_or_create(organization=organization, key=limit.key)[1]:
            text = (
                f"{limit.name} is {int(100 * limit.spent_usd / limit.usd)}% spent: "
                f"{dollars(limit.spent_usd)} of {dollars(limit.usd)}. {limit.remedy}."
            )
            admins = Membership.objects.filter(organization=organization, role=Role.ADMIN)
            notify(admins, text, limit.link["url"])
            if limit.is_personal and operation.member and not operation.member.is_admin:
                notify([operation.member], text, (operation.ticket or organization).get_absolute_url())
