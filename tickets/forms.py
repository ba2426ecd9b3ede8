import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import Q, QuerySet

from gitops.models import Repository
from quad.core.errors import InvalidInput
from quad.models import Organization, User
from tickets.models import Priority, Status, Ticket, TicketType

DESCRIPTION_HELP = (
    "Say what should happen, and how to tell that it does. The model reads any file that you name. "
    "Markdown works, @name notifies a teammate, and you can paste or drop a screenshot or a log."
)


def members_of(organization: Organization) -> QuerySet[User]:
    return User.objects.filter(memberships__organization=organization).order_by("name", "email")


class ListField(SimpleArrayField):
    """Forgives stray separators and spaces."""

    def to_python(self, value: Any) -> Any:
        items = (item.strip() for item in (value or "").split(self.delimiter))
        return super().to_python([item for item in items if item])


class TicketForm(forms.Form):
    title = forms.CharField(max_length=250, widget=forms.TextInput({"autofocus": True}))
    description = forms.CharField(
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 12, "data-composer": True}),
        help_text=DESCRIPTION_HELP,
    )
    repository = forms.ModelChoiceField(Repository.objects.none(), empty_label=None)
    ticket_type = forms.ChoiceField(label="Type", choices=TicketType.choices, initial=TicketType.TASK)
    priority = forms.ChoiceField(choices=Priority.choices, initial=Priority.MEDIUM)
    status = forms.ChoiceField(choices=Status.choices, initial=Status.BACKLOG)
    assignee = forms.ModelChoiceField(User.objects.none(), required=False, empty_label="Unassigned")
    labels = ListField(forms.CharField(max_length=50), required=False, help_text="Separated by commas.")

    def __init__(self, *args: Any, organization: Organization, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["repository"].queryset = organization.repositories.active()  # type: ignore[attr-defined]
        self.fields["assignee"].queryset = members_of(organization)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class FieldConflict:
    name: str
    label: str
    author: User | None
    theirs: str


def _as_typed(value: Any) -> str:
    """A browser sends every kind of line break back as CRLF."""
    return re.sub(r"\r\n?", "\n", "" if value is None else str(value))


class EditForm(TicketForm):
    """Remembers what the ticket said when it was opened, so as to save only what its user changed."""

    suggested_files = ListField(
        forms.CharField(max_length=1000),
        label="Files to show the model",
        required=False,
        delimiter="\n",
        widget=forms.Textarea({"rows": 3, "class": "mono"}),
        help_text="One path a line.",
    )
    opened_with = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Mapping[str, Any] | None, *, ticket: Ticket) -> None:
        super().__init__(data, organization=ticket.organization)
        self.ticket = ticket
        # What the ticket has stays on offer, even if its repository was archived or its assignee has left.
        for name, model in (("repository", Repository), ("assignee", User)):
            field: Any = self.fields[name]
            is_offered = Q(pk__in=field.queryset.values("pk")) | Q(pk=getattr(ticket, f"{name}_id"))
            field.queryset = model.objects.filter(is_offered).order_by("name")
        if ticket.parent_id:
            del self.fields["repository"]
        self.initial = {**self._present, "opened_with": self._present}

    @cached_property
    def _present(self) -> dict[str, str]:
        """The ticket's fields as the form's controls hold them."""
        fields = {name: field for name, field in self.fields.items() if name != "opened_with"}
        return {name: _as_typed(field.prepare_value(getattr(self.ticket, name))) for name, field in fields.items()}

    @cached_property
    def _opened_with(self) -> dict[str, str]:
        sent = self.cleaned_data.get("opened_with")
        known = sent if isinstance(sent, dict) else {}
        return {name: _as_typed(known.get(name, value)) for name, value in self._present.items()}

    @cached_property
    def _edited(self) -> list[str]:
        given_up = self.data.get("keep_theirs", "").split()
        typed = {name: _as_typed(self.data.get(name)) for name in self._present if name not in given_up}
        return [name for name, value in typed.items() if value != self._opened_with[name]]

    def _merged(self, name: str) -> list[str]:
        """Two people's changes to a list never conflict: each adds some items, and removes some."""
        before, after = self.fields[name].to_python(self._opened_with[name]) or [], self.cleaned_data[name]
        now = getattr(self.ticket, name)
        if now == before:
            return list(after)
        kept = [item for item in now if item in after or item not in before]
        return kept + [item for item in after if item not in before and item not in now]

    def changes(self) -> dict[str, Any]:
        is_list = {name: isinstance(self.fields[name], ListField) for name in self._edited}
        return {name: self._merged(name) if is_list[name] else self.cleaned_data[name] for name in self._edited}

    def conflicts(self) -> list[FieldConflict]:
        """The fields that both this user and someone else have changed, to different values."""
        found = []
        for name in self._edited:
            agreed = (self._opened_with[name], _as_typed(self.data.get(name)))
            if self._present[name] not in agreed and not isinstance(self.fields[name], ListField):
                last = self.ticket.history.filter(field=name).last()
                theirs = getattr(self.ticket, f"get_{name}_display", partial(getattr, self.ticket, name))()
                author = last.author if last else None
                found.append(FieldConflict(name, str(self[name].label), author, str(theirs or "")))
        return found

    def rebased(self) -> "EditForm":
        """This user's edits on top of the ticket as it is now. Saving that form overwrites the conflicts."""
        edits = {name: self.fields[name].prepare_value(value) for name, value in self.changes().items()}
        return EditForm(self._present | edits | {"opened_with": json.dumps(self._present)}, ticket=self.ticket)


class QuickEditForm(forms.Form):
    """One or two fields, changed in place or for several tickets at once. What is not sent is left alone."""

    status = forms.ChoiceField(choices=Status.choices)
    priority = forms.ChoiceField(choices=Priority.choices)
    ticket_type = forms.ChoiceField(label="Type", choices=TicketType.choices)
    assignee = forms.ModelChoiceField(User.objects.none(), required=False)
    is_archived = forms.BooleanField(required=False)
    label_action = forms.ChoiceField(choices=[("add", "Add"), ("remove", "Remove")])

    def __init__(self, data: Mapping[str, Any], *, organization: Organization) -> None:
        super().__init__(data)
        self.fields["assignee"].queryset = members_of(organization)  # type: ignore[attr-defined]
        self.fields = {name: field for name, field in self.fields.items() if name in data}

    def changes(self) -> dict[str, Any]:
        """The arguments for `update_tickets`."""
        for name in self.errors:
            raise InvalidInput(f"That {str(self[name].label).lower()} is not on offer. Reload the page.")
        changes = dict(self.cleaned_data)
        if action := changes.pop("label_action", None):
            typed = self.data.get("label", "").strip()
            if not typed.strip(", "):
                raise InvalidInput("Type a label first.")
            # A stored label may itself hold a comma.
            changes[f"{action}_labels"] = [typed] if action == "remove" else typed.split(",")
        if not changes:
            raise InvalidInput("Choose what to change.")
        return changes
