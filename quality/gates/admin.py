from django import forms
from django.contrib import admin
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from quad.admin.scope import OrganizationAdmin
from quality.gates.models import GatePolicy
from quality.gates.reports import NAMES, title_of


class GatePolicyForm(forms.ModelForm[GatePolicy]):
    advisory = forms.MultipleChoiceField(
        label="Advisory gates",
        choices=[(name, title_of(name)) for name in NAMES],
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="An advisory gate flags what it would have blocked, and holds nothing up.",
    )


@admin.register(GatePolicy)
class GatePolicyAdmin(OrganizationAdmin):
    purpose = "The thresholds at which the gates flag or block a model's work. With no policy, the defaults hold."
    form = GatePolicyForm
    list_display = ["__str__", "advisory"]
    list_select_related = ["organization"]
    fieldsets = [
        (None, {"fields": ["organization", "advisory"]}),
        ("Size", {"fields": ["max_files", "max_decisions", "max_layers"]}),
        (
            "Assumptions",
            {
                "fields": [
                    ("max_assumed_percent", "max_ungrounded_percent"),
                    ("min_confidence_percent", "min_decisions_to_block"),
                ]
            },
        ),
        ("Scope and permissions", {"fields": [("max_minor_drifts", "max_unflagged_files")]}),
    ]
