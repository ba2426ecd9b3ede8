import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from gitops.models import Repository


class WorkflowsForm(forms.ModelForm[Repository]):
    class Meta:
        model = Repository
        fields = ["build_workflow", "builds_on_opening", "deploy_workflow", "environments"]
        labels = {"builds_on_opening": "Build when a pull request opens"}
        help_texts = {"environments": "Such as dev, staging. A deployment is told which one it is for."}

    def __init__(self, *args: Any, workflows: Sequence[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, who in (("build_workflow", "Developers"), ("deploy_workflow", "Only maintainers")):
            files = sorted({*workflows, getattr(self.instance, name)} - {""})
            self.fields[name] = forms.ChoiceField(
                label=self.fields[name].label,
                choices=[("", "None"), *((file, file) for file in files)],
                required=False,
                help_text=f"{who} can start it.",
            )

    def clean_environments(self) -> str:
        names = self.cleaned_data["environments"].replace(",", " ").split()
        if not names or not all(re.fullmatch(r"\w[\w.-]*", name) for name in names):
            raise ValidationError("Give names of letters, digits, dots and dashes, such as dev, staging.")
        return ", ".join(dict.fromkeys(names))

    def clean(self) -> None:
        super().clean()
        build = self.cleaned_data.get("build_workflow")
        if build and build == self.cleaned_data.get("deploy_workflow"):
            self.add_error("build_workflow", "Choose another than the deployment workflow, or developers could deploy.")
        elif self.cleaned_data.get("builds_on_opening") and not build:
            self.add_error("build_workflow", "Choose the workflow to run when a pull request opens.")
