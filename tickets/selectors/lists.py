"""Finds the tickets for the board and the list, quickly even among hundreds of thousands.

Ids are picked and counted from indexes alone, and only the rows on show are loaded. A search or a label needs the
table itself, so its matches are counted only up to a point.
"""

import hashlib
import re
from functools import cached_property
from typing import Any

from django.core.cache import caches
from django.core.paginator import Page, Paginator
from django.db.models import Count, Q, QuerySet, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Upper
from django.db.models.lookups import Contains, Regex

from quad.models import Organization
from tickets.models import Status, Ticket
from tickets.models.tickets import SEARCHED_TEXT

MAX_COUNTED = 1000
# A board with more tickets than this shows totals that may be a minute old.
MAX_COUNTED_AFRESH, TOTALS_KEPT_SECONDS = 10_000, 60
MAX_WORDS, MAX_NAMESAKES = 10, 20
PAGE_SIZE = 50
NEWEST_FIRST = ("-updated_at", "-id")  # An import gives many tickets one time.
BOARD_ORDER = ("-position", "-id")
SHOWN = ("key", "title", "status", "ticket_type", "priority", "labels", "is_archived", "updated_at")


def _holding(word: str) -> Q:
    if re.fullmatch(r"[A-Za-z0-9]{1,2}", word):
        # The trigram index knows so few letters only at the start of a word, which is what "UI" means anyway.
        return Q(Regex(SEARCHED_TEXT, rf"[\n (\[/:_#`*.-]{word.upper()}"))
    return Q(Contains(SEARCHED_TEXT, Upper(Value(word))))


def matching(search: str) -> Q:
    """A key, an original key, or words that are each somewhere in the title or the description."""
    words = Q(*map(_holding, search.split()[:MAX_WORDS]))
    return words | Q(key=search.upper()) | Q(original_key__iexact=search)


def named_by(search: str, organization: Organization) -> list[Ticket]:
    """The tickets whose key, or original key, this is."""
    return list(organization.tickets.filter(Q(key=search.upper()) | Q(original_key__iexact=search))[:MAX_NAMESAKES])


def matching_with_subtasks(search: str, organization: Organization) -> Q:
    """For lists that leave subtasks out: a subtask's key finds its parent."""
    parents = [ticket.parent_id for ticket in named_by(search, organization) if ticket.parent_id]
    return matching(search) | Q(pk__in=parents)


def _load(ids: list[int], order: tuple[str, ...]) -> list[Ticket]:
    tickets = Ticket.objects.select_related("assignee").only(*SHOWN, "assignee__name", "assignee__email")
    return list(tickets.filter(pk__in=ids).order_by(*order))


class _Pages(Paginator[Any]):
    """Pages of ids. Past `most`, it knows only that there are more."""

    def __init__(self, ids: QuerySet[Ticket, int], most: int | None) -> None:
        super().__init__(ids, PAGE_SIZE)
        self.ids, self.most = ids, most

    @cached_property
    def count(self) -> int:
        return (self.ids if self.most is None else self.ids.order_by()[: self.most + 1]).count()

    @property
    def is_over(self) -> int | None:
        return self.most if self.most and self.count > self.most else None


class TicketResults:
    def __init__(self, tickets: QuerySet[Ticket], *, is_search: bool) -> None:
        self.is_too_many = False
        if is_search:
            # Few matches are best found by their own index, and many by reading the newest tickets until enough match.
            ids = list(tickets.order_by().values_list("pk", flat=True)[: MAX_COUNTED + 1])
            self.is_too_many = len(ids) > MAX_COUNTED
            if not self.is_too_many:
                tickets = Ticket.objects.filter(pk__in=RawSQL("SELECT unnest(%s::bigint[])", [ids]))
        self._tickets = tickets

    def _ids(self, order: tuple[str, ...]) -> QuerySet[Ticket, int]:
        return self._tickets.order_by(*order).values_list("pk", flat=True)

    def newest(self, count: int) -> list[Ticket]:
        return _load(list(self._ids(NEWEST_FIRST)[:count]), NEWEST_FIRST)

    def page(self, number: str) -> Page[Any]:
        asked = int(number) if number.isdecimal() and len(number) < 10 else 1
        most = max(MAX_COUNTED, asked * PAGE_SIZE) if self.is_too_many else None
        page = _Pages(self._ids(NEWEST_FIRST), most).get_page(asked)
        page.object_list = _load(list(page.object_list), NEWEST_FIRST)
        return page

    def columns(self, size: int) -> dict[Status, list[Ticket]]:
        cards = self._ids(BOARD_ORDER)
        first, *others = (cards.filter(status=status)[:size] for status in Status)
        tickets = _load(list(first.union(*others, all=True)), BOARD_ORDER)
        return {status: [ticket for ticket in tickets if ticket.status == status] for status in Status}

    def totals(self) -> dict[str, int] | None:
        if self.is_too_many:
            return None
        counts = self._tickets.order_by().values_list("status").annotate(Count("pk"))
        key = f"totals:{hashlib.sha256(repr(counts.query.sql_with_params()).encode()).hexdigest()}"
        cache = caches["local"]
        if (totals := cache.get(key)) is None and sum((totals := dict(counts)).values()) > MAX_COUNTED_AFRESH:
            cache.set(key, totals, TOTALS_KEPT_SECONDS)
        return totals
