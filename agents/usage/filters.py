"""Which operations a page, an export or an API call is about."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django_filters import CharFilter, ChoiceFilter, DateFilter, FilterSet

from agents.gateway.activities import Activity, Tier
from agents.gateway.models import Operation
from quad.core.errors import InvalidInput
from quad.models import Organization, User

Operations = QuerySet[Operation]

_PLAUSIBLE = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 12, 31))]


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())


def people_of(organization: Organization) -> QuerySet[User]:
    """Its members, and those who used a model before they left. Each has `is_member`."""
    people = User.objects.annotate(is_member=Exists(organization.memberships.filter(user=OuterRef("pk"))))
    return people.filter(Q(is_member=True) | Exists(organization.operations.filter(user=OuterRef("pk"))))


def _day(label: str, method: str) -> DateFilter:
    return DateFilter(label=label, method=method, validators=_PLAUSIBLE, widget=forms.DateInput({"type": "date"}))


class OperationFilter(FilterSet):
    """Both days count whole, and a ticket includes its subtasks."""

    since = _day("From", "_since")
    until = _day("To", "_until")
    activity = ChoiceFilter(label="Activity", choices=Activity.choices, empty_label="Any")
    tier = ChoiceFilter(label="Tier", choices=Tier.choices, empty_label="Any")
    state = ChoiceFilter(label="Outcome", choices=Operation.State.choices, empty_label="Any")
    member = ChoiceFilter(label="Member", method="_member", empty_label="Anyone")
    model = CharFilter("model_name", label="Model", max_length=200)
    ticket = CharFilter(label="Ticket", method="_ticket", max_length=40)

    def __init__(self, organization: Organization, data: Any) -> None:
        super().__init__(data, organization.operations.select_related("user"))
        self.organization = organization
        self.members = {user.email: user for user in people_of(organization)}
        self.filters["member"].extra["choices"] = sorted((email, str(one)) for email, one in self.members.items())

    def _since(self, operations: Operations, _: str, day: date) -> Operations:
        return operations.filter(created_at__gte=start_of(day))

    def _until(self, operations: Operations, _: str, day: date) -> Operations:
        return operations.filter(created_at__lt=start_of(day + timedelta(days=1)))

    def _member(self, operations: Operations, _: str, email: str) -> Operations:
        return operations.filter(user=self.members[email])

    def _ticket(self, operations: Operations, _: str, key: str) -> Operations:
        family = self.organization.tickets.filter(Q(key=key.upper()) | Q(parent__key=key.upper()))
        deleted = Q(ticket=None) & (Q(ticket_key=key.upper()) | Q(ticket_key__startswith=f"{key.upper()}-"))
        return operations.filter(Q(ticket__in=list(family.values_list("pk", flat=True))) | deleted)

    def require_valid(self) -> "OperationFilter":
        if not self.is_valid():
            raise InvalidInput(" ".join(f"{name}: {errors[0]}" for name, errors in self.errors.items()))
        return self

    def operations(self) -> Operations:
        """Newest first."""
        found: Operations = self.qs if self.is_valid() else self.queryset.none()
        return found
