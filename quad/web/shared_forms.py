"""For a form that two people may have open at once."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django import forms


def _tidy(value: Any) -> str:
    return str(value or "").replace("\r\n", "\n").strip()


class SharedForm(forms.BaseForm):
    """Keeps what someone else has saved since the form was shown. Where both changed a field, it says so, once.

    The template must render the hidden field `as_shown`.
    """

    shared_fields: Sequence[str] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stored = {name: _tidy(self.initial.get(name)) for name in self.shared_fields}
        widget = forms.HiddenInput({"id": f"as-shown-{type(self).__name__}"})
        self.fields["as_shown"] = forms.CharField(required=False, widget=widget, initial=json.dumps(stored))
        self._conflicts: dict[str, str] = {}
        if self.is_bound:
            self._merge(stored)

    def _merge(self, stored: dict[str, str]) -> None:
        shown = dict(stored)
        with suppress(ValueError, TypeError, RecursionError):
            shown |= json.loads(self.data.get("as_shown", ""))
        data = self.data.copy()  # type: ignore[attr-defined]
        for name in [name for name in stored if stored[name] != shown[name]]:
            if (typed := _tidy(data.get(name))) == shown[name]:
                data[name] = stored[name]
            elif typed != stored[name]:
                self._conflicts[name] = stored[name]
        data["as_shown"] = json.dumps(stored)
        self.data = data

    def clean(self) -> dict[str, Any] | None:
        for name, theirs in self._conflicts.items():
            change = f"changed this to “{theirs}”" if theirs else "emptied this"
            self.add_error(name, f"While you were editing, someone else {change}. Save again to replace that.")
        return super().clean()
