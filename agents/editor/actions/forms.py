from django import forms
from django.http import QueryDict

from agents.editor.actions.models import ActionSettings
from agents.editor.actions.targets import END_OF_LINE, Pointer
from quad.core.errors import InvalidInput
from quality.simplifier.markers import explain_markers


def _position() -> forms.IntegerField:
    return forms.IntegerField(min_value=1, max_value=END_OF_LINE, required=False)


class PointerForm(forms.Form):
    """What the editor's script sends."""

    path = forms.CharField(max_length=4096, strip=False)
    symbol = forms.CharField(max_length=500, required=False)
    line = _position()
    column = _position()
    end_line = _position()
    end_column = _position()

    @classmethod
    def read(cls, data: QueryDict) -> Pointer:
        form = cls(data)
        if not form.is_valid():
            raise InvalidInput(f"The request has no valid {next(iter(form.errors))}. Reload the editor.")
        given = form.cleaned_data
        positions = {name: given[name] or 0 for name in ("line", "column", "end_line", "end_column")}
        return Pointer(given["path"], given["symbol"], **positions)


class ActionSettingsForm(forms.ModelForm[ActionSettings]):
    class Meta:
        model = ActionSettings
        fields = ["documentation_rules", "keeps_original"]
        widgets = {"documentation_rules": forms.Textarea({"rows": 3})}
        help_texts = {
            "documentation_rules": "The Document action follows these, such as “Google style, no types”.",
            "keeps_original": explain_markers(has_original=True),
        }
