"""The filters of the board and the list. They live in the URL."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django_filters import CharFilter, ChoiceFilter, FilterSet

from quad.models import Organization
from tickets.forms import members_of
from tickets.models import Priority, Status, Ticket, TicketType
from tickets.selectors.labels import label_counts, spellings_of, suggested_labels
from tickets.selectors.lists import TicketResults, matching, matching_with_subtasks, named_by

UNASSIGNED = "none"


class PlainSelect(forms.Select):
    """Django renders two templates for each option, which is slow for a bar with every member in it."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((option, " selected" if option == (value or "") else "", label) for option, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html(
            '<select name="{}"{}>{}</select>', name, flatatt(self.build_attrs(self.attrs, attrs)), options
        )


def _select(label: str) -> PlainSelect:
    return PlainSelect({"aria-label": label, "data-submit-on-change": True})


def _choice(label: str, choices: Any = (), **options: Any) -> ChoiceFilter:
    return ChoiceFilter(choices=choices, empty_label=label, widget=_select(label), **options)


class TicketFilter(FilterSet):
    """A value that no longer exists is dropped, and the other filters still hold."""

    q = CharFilter(method="_later", widget=forms.SearchInput({"placeholder": "Search", "aria-label": "Search"}))
    status = _choice("Status", Status.choices)
    type = _choice("Type", TicketType.choices, field_name="ticket_type")
    priority = _choice("Priority", Priority.choices)
    label = CharFilter(method="_label", widget=_select("Label"))
    assignee = _choice("Assignee", method="_assignee")
    repository = _choice("Repository", method="_repository")
    archived = ChoiceFilter(choices=[("true", "Archived")], method="_later", widget=forms.HiddenInput)

    def __init__(self, data: Any, *, organization: Organization) -> None:
        super().__init__(data, organization.tickets.all())
        self.organization = organization
        self.people = {user.email: user for user in members_of(organization).only("name", "email")}
        self.repositories = {
            one.name: one for one in organization.repositories.only("name", "archived_at", "organization")
        }
        self.label_counts = label_counts(organization)
        self.labels = suggested_labels(self.label_counts)
        people = [(email, str(user)) for email, user in self.people.items()]
        self.filters["assignee"].extra["choices"] = [(UNASSIGNED, "Unassigned"), *people]
        self.filters["repository"].extra["choices"] = [(name, name) for name in self.repositories]
        # The label in the URL is on offer as it is written there, even if it is rare.
        offered = {label.casefold(): label for label in filter(None, [*self.labels, data.get("label")])}
        self.form.fields["label"].widget.choices = [("", "Label"), *((label, label) for label in offered.values())]

    def _later(self, tickets: QuerySet[Ticket], *_: str) -> QuerySet[Ticket]:
        """For the two that depend on each other, and on whether subtasks are listed. See `_found`."""
        return tickets

    def _label(self, tickets: QuerySet[Ticket], _: str, label: str) -> QuerySet[Ticket]:
        return tickets.filter(labels__overlap=spellings_of(label, self.label_counts))

    # These two go by id, because a join would keep the database from counting by an index alone.
    def _assignee(self, tickets: QuerySet[Ticket], _: str, email: str) -> QuerySet[Ticket]:
        return tickets.filter(assignee=None if email == UNASSIGNED else self.people[email])

    def _repository(self, tickets: QuerySet[Ticket], _: str, name: str) -> QuerySet[Ticket]:
        return tickets.filter(repository=self.repositories[name])

    @property
    def chosen(self) -> dict[str, str]:
        self.is_valid()
        return {name: value for name, value in self.form.cleaned_data.items() if value}

    @property
    def is_narrowed(self) -> bool:
        return bool(self.chosen.keys() - {"archived"})

    @property
    def has_active_repository(self) -> bool:
        return any(not repository.is_archived for repository in self.repositories.values())

    def _results(self, tickets: QuerySet[Ticket]) -> TicketResults:
        return TicketResults(tickets, is_search="q" in self.chosen or "label" in self.chosen)

    def for_list(self) -> TicketResults:
        """A key finds its ticket and that ticket's subtasks, archived or not."""
        found = Q(is_archived="archived" in self.chosen)
        if search := self.chosen.get("q"):
            named = [ticket.pk for ticket in named_by(search, self.organization)]
            found = found & matching(search) | Q(pk__in=named) | Q(parent__in=named)
        return self._results(self.qs.filter(found))

    def for_board(self) -> TicketResults:
        """A subtask has no card, so its key finds its parent's."""
        cards = self.qs.filter(parent=None, is_archived=False)
        if "repository" not in self.chosen:
            cards = cards.exclude(repository__in=[one for one in self.repositories.values() if one.is_archived])
        if search := self.chosen.get("q"):
            cards = cards.filter(matching_with_subtasks(search, self.organization))
        return self._results(cards)

    def has_archived_matches(self) -> bool:
        search = self.chosen.get("q", "")
        is_elsewhere = bool(search) and "archived" not in self.chosen
        return is_elsewhere and self.qs.filter(matching(search), is_archived=True).exists()
