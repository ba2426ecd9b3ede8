from typing import Any, cast

from django import forms

from gitops.models import Repository
from quad.models import Organization
from quad.web.shared_forms import SharedForm
from quality.lessons.models import MAX_FIELD_LENGTH
from quality.lessons.selectors import Scope
from quality.lessons.services import Wording


def _sentence(label: str, help_text: str = "", *, required: bool = False) -> forms.CharField:
    widget = forms.Textarea({"rows": 2})
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=MAX_FIELD_LENGTH, widget=widget
    )


def scope_key(scope: Scope) -> str:
    if isinstance(scope, Repository):
        return f"repository:{scope.name}"
    return f"project:{scope.key}" if scope else ""


class WordingForm(forms.Form):
    problem = _sentence("Problem", "What goes wrong, in words that a later ticket would use.", required=True)
    cause = _sentence("Cause")
    fix = _sentence("What to do")

    @property
    def wording(self) -> Wording:
        return Wording(*(self.cleaned_data[name] for name in ("problem", "cause", "fix")))


class LessonForm(SharedForm, WordingForm):
    scope = forms.ChoiceField(label="Applies to", required=False)

    def __init__(self, organization: Organization, *args: Any, is_scope_fixed: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        labels: dict[Scope, str] = {None: f"All of {organization.name}"}
        labels |= {project: f"The project {project.key}" for project in organization.projects.all()}
        labels |= {
            repository: f"The repository {repository.name}"
            for repository in organization.repositories.all()
            if not repository.is_archived or scope_key(repository) == self.initial.get("scope")
        }
        self._scopes = {scope_key(scope): scope for scope in labels}
        field = cast(forms.ChoiceField, self.fields["scope"])
        field.choices = [(scope_key(scope), label) for scope, label in labels.items()]
        if is_scope_fixed:
            field.disabled, field.help_text = True, "It was written from this repository's files, so it stays there."

    @property
    def chosen_scope(self) -> Scope:
        return self._scopes[self.cleaned_data["scope"]]
