from typing import Any

from django.core.validators import MinValueValidator
from django.db import models

from agents.gateway.billing.prices import ZERO, dollars
from agents.gateway.models import USD, Operation, ProviderModel
from quad.models import Membership, Organization
from tickets.models import Ticket

_LIMIT: dict[str, Any] = {"max_digits": 15, "decimal_places": 6, "validators": [MinValueValidator(ZERO)]}


class Budget(models.Model):
    """An organization's limits. Locking this row is what puts its reservations and ledger entries in order."""

    organization = models.OneToOneField(Organization, models.CASCADE, related_name="budget")
    monthly_usd = models.DecimalField(
        "per month",
        help_text="US dollars for the whole organization. Empty means no limit.",
        null=True,
        blank=True,
        **_LIMIT,
    )
    per_member_usd = models.DecimalField(
        "per member",
        help_text="Each month, unless the member has a budget of their own.",
        null=True,
        blank=True,
        **_LIMIT,
    )
    per_ticket_usd = models.DecimalField(
        "per ticket", help_text="Over the life of a ticket and its subtasks.", null=True, blank=True, **_LIMIT
    )
    free_model = models.ForeignKey(
        ProviderModel,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Takes over when a limit is reached. Without one, work stops until the limit is raised.",
    )

    def __str__(self) -> str:
        return f"Budget of {self.organization}"


class MemberBudget(models.Model):
    member = models.OneToOneField(Membership, models.CASCADE, related_name="budget")
    monthly_usd = models.DecimalField("per month", help_text="US dollars.", **_LIMIT)

    def __str__(self) -> str:
        return f"Budget of {self.member}"


class BudgetWarning(models.Model):
    """Remembers that people were told of a limit, so that they are told once."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "key"], name="one_warning_per_limit")]

    def __str__(self) -> str:
        return self.key


class CreditEntry(models.Model):
    """A line of the ledger. A trigger refuses to change or delete one, so a mistake takes another line."""

    organization = models.ForeignKey(Organization, models.PROTECT, related_name="credit_entries", db_index=False)
    amount_usd = models.DecimalField("amount", **USD)
    balance_usd = models.DecimalField("balance", editable=False, **USD)
    operation = models.ForeignKey(Operation, models.PROTECT, null=True, editable=False, related_name="credit_entries")
    # With no constraint, because deleting a ticket must leave the ledger as it is.
    ticket = models.ForeignKey(
        Ticket, models.DO_NOTHING, null=True, editable=False, db_constraint=False, related_name="+"
    )
    note = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField("time", auto_now_add=True)

    class Meta:
        verbose_name_plural = "credit ledger"
        ordering = ["-id"]
        indexes = [models.Index(fields=["organization", "-id"], name="credit_ledger")]

    def __str__(self) -> str:
        return f"{dollars(self.amount_usd)} for {self.organization}"


class Subtotal(models.Model):
    """What an organization's operations cost from the start of the month to some hours ago."""

    organization = models.OneToOneField(Organization, models.CASCADE, related_name="+")
    since = models.DateTimeField()
    until = models.DateTimeField()
    # Decimal text by membership id, with "None" for calls that belong to no current member.
    by_member = models.JSONField()

    def __str__(self) -> str:
        return f"{self.organization} until {self.until}"
