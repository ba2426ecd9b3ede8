from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from unfold.decorators import display

from agents.gateway.admin import ChoosesModels
from agents.gateway.billing.credits import append, balance
from agents.gateway.billing.models import Budget, CreditEntry, MemberBudget
from agents.gateway.billing.prices import ZERO, dollars
from agents.gateway.billing.subtotals import month_start
from agents.gateway.forms import require_usable, without_trailing_zeros
from agents.gateway.models import Operation
from quad.admin.scope import OrganizationAdmin, ReadOnly, administered
from quad.web.pages import signed_in_user
from tickets.models import Ticket


def _spent_this_month(**scope: OuterRef) -> Subquery:
    operations = Operation.objects.filter(created_at__gte=month_start(), **scope).order_by()
    return Subquery(operations.values("organization").annotate(usd=Sum("cost_usd")).values("usd"))


def _limit(usd: Decimal | None) -> str:
    return "No limit" if usd is None else dollars(usd)


class LimitForm(forms.ModelForm[Any]):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        without_trailing_zeros(self)


class BudgetForm(LimitForm):
    def clean(self) -> dict[str, Any] | None:
        model = require_usable(self, "free_model")
        if model and not model.is_free:
            raise forms.ValidationError({"free_model": f"{model.name} has a price. Choose one whose prices are 0."})
        return super().clean()


@admin.register(Budget)
class BudgetAdmin(ChoosesModels):
    purpose = "Limits on what the organization, each member and each ticket may spend on models."
    form = BudgetForm
    readonly_fields = ["organization", "spent", "credits"]
    fields = ["organization", "spent", "credits", "monthly_usd", "per_member_usd", "per_ticket_usd", "free_model"]
    list_display = ["organization", "spent", "monthly", "per_member", "per_ticket", "credits"]
    list_select_related = ["organization"]
    ordering = ["organization__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Budget]:
        owner = OuterRef("organization")
        newest_balance = CreditEntry.objects.filter(organization=owner).values("balance_usd")[:1]
        budgets = super().get_queryset(request)
        return budgets.annotate(spent_usd=_spent_this_month(organization=owner), credits_usd=Subquery(newest_balance))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Every organization has one budget, so there is none to add or delete."""
        missing = administered(request).filter(budget=None)
        Budget.objects.bulk_create(
            [Budget(organization=organization) for organization in missing], ignore_conflicts=True
        )
        response: HttpResponse = super().changelist_view(request, extra_context)
        return response

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission

    @display(description="spent this month")
    def spent(self, budget: Any) -> str:
        return dollars(budget.spent_usd or ZERO)

    @display(description="credit left")
    def credits(self, budget: Any) -> str:
        return dollars(budget.credits_usd or ZERO)

    @display(description="per month")
    def monthly(self, budget: Budget) -> str:
        return _limit(budget.monthly_usd)

    def per_member(self, budget: Budget) -> str:
        return _limit(budget.per_member_usd)

    def per_ticket(self, budget: Budget) -> str:
        return _limit(budget.per_ticket_usd)


@admin.register(MemberBudget)
class MemberBudgetAdmin(OrganizationAdmin):
    purpose = "One member's monthly limit, in place of the one that Budgets sets for every member."
    organization_path = "member__organization"
    form = LimitForm
    fields = ["member", "monthly_usd"]
    list_display = ["member", "member__organization", "spent", "monthly"]
    list_select_related = ["member__user", "member__organization"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[MemberBudget]:
        spent = _spent_this_month(organization=OuterRef("member__organization"), member=OuterRef("member"))
        return super().get_queryset(request).annotate(spent_usd=spent)

    @display(description="spent this month")
    def spent(self, budget: Any) -> str:
        return dollars(budget.spent_usd or ZERO)

    @display(description="per month")
    def monthly(self, budget: MemberBudget) -> str:
        return dollars(budget.monthly_usd)


class GrantForm(forms.ModelForm[CreditEntry]):
    class Meta:
        help_texts = {"amount_usd": "In US dollars. A negative sum takes some back."}

    def clean(self) -> dict[str, Any] | None:
        organization, usd = self.cleaned_data.get("organization"), self.cleaned_data.get("amount_usd")
        if usd is not None and not 0 < abs(usd) <= 1_000_000:
            raise forms.ValidationError({"amount_usd": "Enter up to a million US dollars, and not zero."})
        if organization and usd and usd < 0 and (left := balance(organization.pk)) + usd < 0:
            raise forms.ValidationError({"amount_usd": f"{organization} has only {dollars(left)} to take back."})
        return super().clean()


@admin.register(CreditEntry)
class CreditEntryAdmin(ReadOnly, OrganizationAdmin):
    purpose = "The operator grants credits, which pay for calls if you have no provider of your own."
    form = GrantForm
    fields = ["organization", "amount_usd", "note"]
    list_display = ["created_at", "organization", "amount", "balance_after", "note", "ticket_key"]
    list_display_links = None
    list_select_related = ["organization"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[CreditEntry]:
        key = Ticket.objects.filter(pk=OuterRef("ticket_id")).values("key")
        return super().get_queryset(request).annotate(key_of_ticket=Subquery(key))

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return signed_in_user(request).is_superuser

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm[Any], change: bool) -> None:
        append(obj)
        self.audit(request, obj, "added", obj.note)

    def amount(self, entry: CreditEntry) -> str:
        return dollars(entry.amount_usd)

    def balance_after(self, entry: CreditEntry) -> str:
        return dollars(entry.balance_usd)

    @display(description="ticket")
    def ticket_key(self, entry: Any) -> str | None:
        key: str | None = entry.key_of_ticket
        return key
