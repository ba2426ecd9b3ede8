from typing import Any

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import QuerySet

from gitops.models import Repository
from quad.models import Organization, User
from tickets.models import Priority, Status, Ticket, TicketType

DESCRIPTION_HELP = "Markdown. Say what should happen and how to tell that it does. Files that you name are always read."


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
        required=False, strip=False, widget=forms.Textarea({"rows": 12}), help_text=DESCRIPTION_HELP
    )
    repository = forms.ModelChoiceField(Repository.objects.none(), empty_label=None)
    ticket_type = forms.ChoiceField(label="Type", choices=TicketType.choices, initial=TicketType.TASK)
    priority = forms.ChoiceField(choices=Priority.choices, initial=Priority.MEDIUM)
    status = forms.ChoiceField(choices=Status.choices, initial=Status.BACKLOG)
    assignee = forms.ModelChoiceField(User.objects.none(), required=False, empty_label="Nobody")
    labels = ListField(forms.CharField(max_length=50), required=False, help_text="Separated by commas.")
    suggested_files = ListField(
        forms.CharField(max_length=1000),
        required=False,
        delimiter="\n",
        widget=forms.Textarea({"rows": 3, "class": "mono"}),
        help_text="One path a line. The model is always shown these files.",
    )

    def __init__(self, *args: Any, organization: Organization, ticket: Ticket | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["repository"].queryset = organization.repositories.all()  # type: ignore[attr-defined]
        self.fields["assignee"].queryset = members_of(organization)  # type: ignore[attr-defined]
        if ticket:
            self.initial = {name: getattr(ticket, name) for name in self.fields}
        if ticket is None:
            del self.fields["suggested_files"]
        elif ticket.parent_id:
            del self.fields["repository"]
