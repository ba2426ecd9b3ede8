"""Tells a newer export of a list from another list with the same keys, as when two sheets both count from 1.

The titles decide. A wrong "another" only adds tickets, but a wrong "the same" overwrites them, so doubt is a question.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.fields.json import KT

from gitops.models import Repository
from tickets.importing.bulk import listed
from tickets.importing.items import Item
from tickets.importing.tables import Ambiguous, quoted
from tickets.models import Origin

ENOUGH_TO_SUSPECT = 3  # Rows with keys such as OPS-1, all under other titles.
REWORDED_FROM = 0.8  # How alike two titles are, from 0 to 1.
COMPARED_TITLES = 50

_NUMBER = re.compile(r"#?\d+(?:\.\d+)*[.)]?")
_ONE = re.compile(r"#?0*1(?:\.\d+)*[.)]?")
# The import that began a list. It is None for issues, and for what was imported before lists were told apart.
SheetId = UUID | None


def _title(row: Item | Origin) -> str:
    title: str = (row.fields if isinstance(row, Item) else row.stated)["title"]
    return title.casefold()


def _are_alike(one: str, other: str) -> bool:
    is_extended = f" {one} " in f" {other} " or f" {other} " in f" {one} "
    return is_extended or SequenceMatcher(None, one, other).ratio() >= REWORDED_FROM


@dataclass
class _Overlap:
    """The rows of a file that one earlier list seems to have too."""

    sheet: SheetId
    kept: dict[Item, Origin]  # With their titles.
    retitled: dict[Item, Origin]  # With their keys only.
    is_renumbered: bool = False

    @property
    def size(self) -> int:
        return len(self.kept) + len(self.retitled)

    @property
    def is_numbered(self) -> bool:
        return all(_NUMBER.fullmatch(item.key) for item in (*self.kept, *self.retitled))

    @property
    def is_reworded(self) -> bool:
        pairs = list(self.retitled.items())[:COMPARED_TITLES]
        alike = sum(_are_alike(_title(item), _title(origin)) for item, origin in pairs)
        return 2 * alike > len(pairs)

    def find_renumbered(self, items: list[Item], origins: QuerySet[Origin]) -> None:
        """Where the numbers are only places in the sheet, one new row moves all those below it."""
        loose = [item for item in items if item not in self.kept and _NUMBER.fullmatch(item.key)]
        titled = origins.filter(sheet=self.sheet).annotate(title=KT("stated__title"))
        found = set(titled.filter(title__in=listed(item.fields["title"] for item in loose))) - set(self.kept.values())
        here, there = Counter(map(_title, loose)), Counter(map(_title, found))
        by_title = {_title(one): one for one in found if here[_title(one)] == there[_title(one)] == 1}
        displaced = set(self.retitled.values())
        for item in loose:
            if (origin := by_title.get(_title(item))) and (item in self.retitled or origin in displaced):
                self.kept[item], self.is_renumbered = origin, True
        moved = set(self.kept.values())
        self.retitled = {item: one for item, one in self.retitled.items() if item not in self.kept and one not in moved}


def _overlaps(same_key: dict[Item, list[Origin]]) -> list[_Overlap]:
    by_sheet: dict[SheetId, _Overlap] = defaultdict(lambda: _Overlap(None, {}, {}))
    for item, origins in same_key.items():
        for origin in origins:
            overlap = by_sheet[origin.sheet_id]
            overlap.sheet = origin.sheet_id
            if _title(item) == _title(origin):
                overlap.kept[item] = origin
                overlap.retitled.pop(item, None)
            elif item not in overlap.kept:
                overlap.retitled[item] = origin
    return list(by_sheet.values())


class Sheets:
    """One file, among the lists that a repository has had. `is_same` is a person's answer, if there is one."""

    def __init__(self, repository: Repository, name: str, tracker: str, is_same: bool | None) -> None:
        self.is_same = is_same
        self.own: list[SheetId] = []  # The lists that the file is a newer export of, the likeliest first.
        self.notes: list[str] = []
        # The list that a person may judge otherwise, and what it was taken for.
        self.rival, self.is_rival_the_same = "", bool(is_same)
        self._others: set[SheetId] = set()
        self._tracker, self._may_be_an_excerpt = tracker, False
        earlier = list(repository.imports.values_list("pk", "name", "tracker"))
        self._names: dict[SheetId, str] = {pk: its_name for pk, its_name, _ in earlier}
        self._namesakes: set[SheetId] = {
            pk for pk, its_name, its_tracker in earlier if its_name == name or (tracker and its_tracker == tracker)
        }

    def match(self, same_key: dict[Item, list[Origin]], origins: QuerySet[Origin]) -> dict[Item, Origin]:
        overlaps = _overlaps(same_key)
        # Two lists share numbers by chance mostly because both count from 1.
        self._may_be_an_excerpt = len(overlaps) == 1 and not any(_ONE.fullmatch(item.key) for item in same_key)
        for overlap in overlaps:
            if overlap.retitled and overlap.is_numbered:
                overlap.find_renumbered(list(same_key), origins)
        matches: dict[Item, Origin] = {}
        for overlap in sorted(overlaps, key=self._likelihood, reverse=True):
            if self._is_own(overlap, matches):
                self.own.append(overlap.sheet)
                # Once rows have moved, a number says nothing of which row is which.
                matches = overlap.kept | ({} if overlap.is_renumbered else overlap.retitled) | matches
            else:
                self._others.add(overlap.sheet)
        if self.rival and not self.own:
            self.notes.append(
                f"This file has keys that {self.rival} has too, but under other titles. "
                "It counts as another list, so the earlier tickets stay as they are."
            )
        return matches

    def of_related_lists(self, origins: list[Origin]) -> list[Origin]:
        """Those that could be this file's parents or children, the likeliest last."""
        related = [origin for origin in origins if origin.sheet_id not in self._others and self.is_same is not False]
        return sorted(related, key=lambda origin: (origin.sheet_id in self.own, origin.sheet_id in self._namesakes))

    def _likelihood(self, overlap: _Overlap) -> tuple[Any, ...]:
        return (
            len(overlap.kept) / overlap.size,
            len(overlap.kept),
            overlap.sheet in self._namesakes,
            overlap.is_reworded,
        )

    def _judge(self, overlap: _Overlap) -> bool | None:
        """Whether the file is that list. None if only a person can tell."""
        kept, is_namesake = len(overlap.kept), overlap.sheet in self._namesakes
        if not overlap.is_numbered:
            is_odd = not (kept or self._tracker or overlap.is_reworded) and overlap.size >= ENOUGH_TO_SUSPECT
            return None if is_odd else True
        if 2 * kept > overlap.size or (2 * kept == overlap.size and (is_namesake or overlap.is_reworded)):
            return True
        if self._may_be_an_excerpt and (overlap.size == 1 or 2 * kept == overlap.size):
            return True
        if is_namesake and self._tracker:  # A tracker gives a number out once, but a team may have two trackers.
            return True if overlap.size == 1 or overlap.is_reworded else None
        if is_namesake and overlap.size == 1:
            return overlap.is_reworded or None
        return None if kept or overlap.is_reworded else False

    def _is_own(self, overlap: _Overlap, matches: dict[Item, Origin]) -> bool:
        if self.own:  # A list that came in parts is several here, and they share no rows.
            return not any(item in matches for item in (*overlap.kept, *overlap.retitled)) and bool(
                self._judge(overlap)
            )
        name = quoted(self._names[overlap.sheet]) if overlap.sheet else "an earlier import"
        is_same = self.is_same or self._judge(overlap)
        if is_same is None:
            item, origin = next(iter(overlap.retitled.items()))
            raise Ambiguous(
                f"Is this a newer export of {name}, or another list? {item.place} has the key {item.key}, which was "
                f"{quoted(origin.stated['title'])} there. Of the rows with known keys, {len(overlap.retitled):,} in "
                f"{overlap.size:,} have other titles.",
                about="list",
                earlier_list=name,
            )
        if (is_same or not self.rival) and (overlap.is_numbered or self.is_same):
            self.rival, self.is_rival_the_same = name, is_same
        return is_same
