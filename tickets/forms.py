from typing import Any

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import QuerySet
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from gitops.models import Repository
from quad.models import Organization, User
from tickets.finding import Found, matching
from tickets.models import Priority, Status, Ticket, TicketType

DESCRIPTION_HELP = "Markdown. Say what should happen and how to tell that it does. Files that you name are always read."


def _members(organization: Organization) -> QuerySet[User]:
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
        self.fields["assignee"].queryset = _members(organization)  # type: ignore[attr-defined]
        if ticket:
            self.initial = {name: getattr(ticket, name) for name in self.fields}
        if ticket is None:
            del self.fields["suggested_files"]
        elif ticket.parent_id:
            del self.fields["repository"]


class PlainSelect(forms.Select):
    """Django renders two templates for each option, which is slow for a bar with every member in it."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((option, " selected" if option == (value or "") else "", label) for option, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html(
            '<select name="{}"{}>{}</select>', name, flatatt(self.build_attrs(self.attrs, attrs)), options
        )


def _any(name: str, choices: Any = ()) -> forms.ChoiceField:
    widget = PlainSelect({"aria-label": name, "data-submit-on-change": True})
    return forms.ChoiceField(required=False, choices=[("", name), *choices], widget=widget)


class FilterForm(forms.Form):
    """The filters of the board and the list. They live in the URL."""

    q = forms.CharField(required=False, widget=forms.SearchInput({"placeholder": "Search", "aria-label": "Search"}))
    status = _any("Status", Status.choices)
    type = _any("Type", TicketType.choices)
    priority = _any("Priority", Priority.choices)
    label = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, organization: Organization, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.organization = organization
        self.people = {user.email: user for user in _members(organization).only("name", "email")}
        self.fields["assignee"] = _any("Assignee", [(email, str(user)) for email, user in self.people.items()])
        self.repositories = dict(organization.repositories.values_list("name", "pk"))
        self.fields["repository"] = _any("Repository", [(name, name) for name in self.repositories])

    @property
    def chosen(self) -> dict[str, str]:
        self.is_valid()  # A value that no longer exists is dropped, and the other filters still hold.
        return {name: value for name, value in self.cleaned_data.items() if value}

    def find(self, **conditions: Any) -> Found:
        tickets = self.organization.tickets.filter(**conditions)
        for name, value in self.chosen.items():
            if name == "q":
                tickets = tickets.filter(matching(value))
            elif name == "label":
                tickets = tickets.filter(labels__contains=[value])
            elif name == "assignee":
                tickets = tickets.filter(assignee=self.people[value])
            elif name == "repository":
                tickets = tickets.filter(repository=self.repositories[value])
            else:
                tickets = tickets.filter(**{"ticket_type" if name == "type" else name: value})
        return Found(tickets, is_search="q" in self.chosen or "label" in self.chosen)
