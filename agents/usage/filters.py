"""Which operations a page, an export or an API call is about."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.gateway.activities import Activity, Tier
from agents.gateway.models import Operation
from quad.errors import InvalidInput
from quad.models import Organization

_PLAUSIBLE = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 12, 31))]


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())


def _day(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, validators=_PLAUSIBLE, widget=forms.DateInput({"type": "date"}))


class OperationFilter(forms.Form):
    since = _day("From")
    until = _day("To")
    activity = forms.ChoiceField(choices=[("", "Any"), *Activity.choices], required=False)
    tier = forms.ChoiceField(choices=[("", "Any"), *Tier.choices], required=False)
    state = forms.ChoiceField(label="Outcome", choices=[("", "Any"), *Operation.State.choices], required=False)
    member = forms.ChoiceField(required=False)
    model = forms.CharField(required=False, max_length=200)
    ticket = forms.CharField(required=False, max_length=40)

    def __init__(self, organization: Organization, data: Any) -> None:
        super().__init__(data)
        self.organization = organization
        self.members = {member.user.email: member for member in organization.memberships.select_related("user")}
        choices = [("", "Anyone"), *sorted((email, str(member)) for email, member in self.members.items())]
        self.fields["member"].choices = choices  # type: ignore[attr-defined]

    def require_valid(self) -> "OperationFilter":
        if not self.is_valid():
            raise InvalidInput(" ".join(f"{name}: {errors[0]}" for name, errors in self.errors.items()))
        return self

    def operations(self) -> QuerySet[Operation]:
        """Newest first. Both days count whole, and a ticket includes its subtasks."""
        operations = self.organization.operations.select_related("member__user", "ticket")
        if not self.is_valid():
            return operations.none()
        asked = self.cleaned_data
        if asked["since"]:
            operations = operations.filter(created_at__gte=start_of(asked["since"]))
        if asked["until"]:
            operations = operations.filter(created_at__lt=start_of(asked["until"] + timedelta(days=1)))
        if key := asked["ticket"].upper():
            family = self.organization.tickets.filter(Q(key=key) | Q(parent__key=key))
            operations = operations.filter(ticket__in=list(family.values_list("pk", flat=True)))
        exact = {name: asked[name] for name in ("activity", "tier", "state")}
        exact |= {"model_name": asked["model"], "member": self.members.get(asked["member"])}
        return operations.filter(**{name: value for name, value in exact.items() if value})
