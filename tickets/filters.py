"""The filters of the board and the list. They live in the URL."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django_filters import CharFilter, ChoiceFilter, FilterSet

from quad.models import Organization
from tickets.forms import members_of
from tickets.models import Priority, Status, Ticket, TicketType
from tickets.selectors.lists import TicketResults, matching


class PlainSelect(forms.Select):
    """Django renders two templates for each option, which is slow for a bar with every member in it."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((option, " selected" if option == (value or "") else "", label) for option, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html(
            '<select name="{}"{}>{}</select>', name, flatatt(self.build_attrs(self.attrs, attrs)), options
        )


def _choice(label: str, choices: Any = (), **options: Any) -> ChoiceFilter:
    widget = PlainSelect({"aria-label": label, "data-submit-on-change": True})
    return ChoiceFilter(choices=choices, empty_label=label, widget=widget, **options)


class TicketFilter(FilterSet):
    """A value that no longer exists is dropped, and the other filters still hold."""

    q = CharFilter(method="_search", widget=forms.SearchInput({"placeholder": "Search", "aria-label": "Search"}))
    status = _choice("Status", Status.choices)
    type = _choice("Type", TicketType.choices, field_name="ticket_type")
    priority = _choice("Priority", Priority.choices)
    label = CharFilter(
        method=lambda tickets, _, label: tickets.filter(labels__contains=[label]), widget=forms.HiddenInput
    )
    assignee = _choice("Assignee", method="_assignee")
    repository = _choice("Repository", method="_repository")

    def __init__(self, data: Any, *, organization: Organization) -> None:
        super().__init__(data, organization.tickets.all())
        self.people = {user.email: user for user in members_of(organization).only("name", "email")}
        self.repositories = dict(organization.repositories.values_list("name", "pk"))
        self.filters["assignee"].extra["choices"] = [(email, str(user)) for email, user in self.people.items()]
        self.filters["repository"].extra["choices"] = [(name, name) for name in self.repositories]

    def _search(self, tickets: QuerySet[Ticket], _: str, words: str) -> QuerySet[Ticket]:
        return tickets.filter(matching(words))

    # These two go by id, because a join would keep the database from counting by an index alone.
    def _assignee(self, tickets: QuerySet[Ticket], _: str, email: str) -> QuerySet[Ticket]:
        return tickets.filter(assignee=self.people[email])

    def _repository(self, tickets: QuerySet[Ticket], _: str, name: str) -> QuerySet[Ticket]:
        return tickets.filter(repository=self.repositories[name])

    @property
    def chosen(self) -> dict[str, str]:
        self.is_valid()
        return {name: value for name, value in self.form.cleaned_data.items() if value}

    def find(self, **conditions: Any) -> TicketResults:
        return TicketResults(self.qs.filter(**conditions), is_search="q" in self.chosen or "label" in self.chosen)
