"""For a form that two people may have open at once."""

import json
from contextlib import suppress
from typing import Any

from django import forms
from django.utils.text import Truncator

MAX_QUOTED = 2000


def _tidy(value: Any) -> list[str]:
    """In one form, whether it is a stored value or a typed one."""
    values = value if isinstance(value, list | tuple) else [value]
    texts = (str(one).replace("\r\n", "\n").strip() for one in values if one is not None)
    return sorted(filter(None, texts))


def _described(field: forms.Field, stored: list[str]) -> str:
    if isinstance(field.widget, forms.CheckboxInput):
        return "switched this on" if stored == ["True"] else "switched this off"
    labels = {str(value): str(label) for value, label in getattr(field, "choices", ())}
    text = Truncator(", ".join(labels.get(one, one) for one in stored)).chars(MAX_QUOTED)
    return f"changed this to “{text}”" if text else "emptied this"


class SharedForm(forms.BaseForm):
    """Keeps what someone else has saved since the form was shown. Where both changed a field, it says so, once.

    It comes first among the bases, so that it finds every field. The template must render the hidden field `as_shown`.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stored = {name: _tidy(self.get_initial_for_field(field, name)) for name, field in self.fields.items()}
        widget = forms.HiddenInput({"id": self.add_prefix(f"as-shown-{type(self).__name__}")})
        self.fields["as_shown"] = forms.CharField(required=False, widget=widget, initial=json.dumps(stored))
        self._theirs: list[str] = []
        self._conflicts: dict[str, list[str]] = {}
        if self.is_bound:
            self._merge(stored)

    def _merge(self, stored: dict[str, list[str]]) -> None:
        shown = dict(stored)
        with suppress(ValueError, TypeError, RecursionError):
            shown |= json.loads(self["as_shown"].data)
        data = self.data.copy()  # type: ignore[attr-defined]
        for name in [name for name in stored if stored[name] != shown[name]]:
            if (typed := _tidy(self[name].data)) == shown[name]:
                data.setlist(self.add_prefix(name), stored[name])
                self._theirs.append(name)
            elif typed != stored[name]:
                self._conflicts[name] = stored[name]
        data[self.add_prefix("as_shown")] = json.dumps(stored)
        self.data = data

    def clean(self) -> dict[str, Any] | None:
        for name, theirs in self._conflicts.items():
            change = _described(self.fields[name], theirs)
            self.add_error(name, f"While you were editing, someone else {change}. Save again to replace that.")
        for field in self:
            # A secret must not go to an address that whoever typed it has not seen.
            if self._theirs and isinstance(field.field.widget, forms.PasswordInput) and field.data:
                changed = ", ".join(str(self[name].label) for name in self._theirs)
                text = f"While you were editing, someone else changed {changed}. Check that, then enter this again."
                self.add_error(field.name, text)
        return super().clean()
