from decimal import Decimal
from typing import Any

from django import forms

from agents.gateway.models import ProviderModel
from agents.gateway.routing import providers_of
from agents.replay.tasks import MAX_COMMITS
from quad.models import Organization


class ReplayForm(forms.Form):
    models = forms.ModelMultipleChoiceField(
        ProviderModel.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one model."},
    )
    count = forms.IntegerField(
        label="Commits", min_value=1, max_value=MAX_COMMITS, initial=10, help_text="More give a narrower interval."
    )
    rewords = forms.BooleanField(
        label="Have a model reword each task",
        required=False,
        help_text="A commit message often gives the solution away, and omits the names that its tests use.",
    )

    def __init__(self, organization: Organization, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        offered = ProviderModel.objects.filter(provider__in=providers_of(organization)).select_related("provider")
        self.fields["models"].queryset = offered  # type: ignore[attr-defined]


class CapForm(forms.Form):
    cap_usd = forms.DecimalField(
        label="Cap, in US dollars",
        min_value=Decimal("0.01"),
        max_digits=8,
        decimal_places=2,
        help_text="The replay stops before it could cost more, and you can continue it.",
    )
