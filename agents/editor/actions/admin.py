from typing import Any

from django import forms
from django.contrib import admin

from agents.editor.actions.custom.templates import VARIABLES, Template
from agents.editor.actions.models import CustomAction, Destination
from quad.admin.scope import OrganizationAdmin
from quad.core.errors import InvalidInput


class CustomActionForm(forms.ModelForm[CustomAction]):
    def clean(self) -> dict[str, Any] | None:
        given = self.cleaned_data
        if given.get("repository") and given["repository"].organization != given.get("organization"):
            self.add_error("repository", "This repository belongs to another organization.")
        if given.get("destination") == Destination.NEW_FILE and not given.get("new_path"):
            self.add_error("new_path", "Say where the new file goes.")
        for field in ("template", "new_path"):
            try:
                Template("", "This template", given.get(field, "")).render({name: name for name in VARIABLES})
            except InvalidInput as error:
                self.add_error(field, error.message)
        return super().clean()


@admin.register(CustomAction)
class CustomActionAdmin(OrganizationAdmin):
    purpose = "Prompts of your own, which appear in the editor's Actions menu."
    form = CustomActionForm
    list_display = ["title", "destination", "organization", "repository"]
    list_select_related = ["organization", "repository"]
    prepopulated_fields = {"name": ["title"]}
