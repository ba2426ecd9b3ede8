from typing import Any

from django import forms
from django.contrib import admin

from agents.context.models import AgentRules
from quad.admin.scope import OrganizationAdmin


class AgentRulesForm(forms.ModelForm[AgentRules]):
    def clean(self) -> dict[str, Any] | None:
        repository = self.cleaned_data.get("repository")
        if repository and repository.organization != self.cleaned_data.get("organization"):
            self.add_error("repository", "This repository belongs to another organization.")
        return super().clean()


@admin.register(AgentRules)
class AgentRulesAdmin(OrganizationAdmin):
    purpose = "Instructions that the model gets with every analysis and implementation."
    form = AgentRulesForm
    list_display = ["__str__", "organization", "repository"]
    list_select_related = ["organization", "repository"]
