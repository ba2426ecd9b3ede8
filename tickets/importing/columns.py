"""Which of a file's columns holds which field: as a person has chosen, or else by the column's name."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from tickets.importing.vocabulary import CHOICES, meaning_of, spelling, words_for

# The fields for which a person may choose a column.
FIELDS = {
    "title": "Title",
    "description": "Description",
    "key": "Key",
    "ticket_type": "Type",
    "priority": "Priority",
    "status": "Status",
    "labels": "Labels",
    "assignee": "Assignee",
    "parent": "Parent",
    "url": "Link",
}
# {field: the name of its column}. An empty name leaves the field out.
Columns = Mapping[str, str]

AZURE_DEVOPS = "Azure DevOps"
MAX_NAME_LENGTH = 200

_NAMES = words_for("column")
_TITLES, _POSSIBLE_TITLES, _JIRA_KEYS = _NAMES.pop("title"), _NAMES.pop("possible_title"), _NAMES.pop("jira_key")
_AZURE_TEXTS = _NAMES.pop("azure_text")
_NAMES["key"] = [*_JIRA_KEYS, *_NAMES["key"], *_NAMES["id"]]
_KNOWN = {*_TITLES, *_POSSIBLE_TITLES, *(name for names in _NAMES.values() for name in names)}
# A ticket's own cells may hold these too, as Task and Resolved show.
_ALSO_VALUES = {name for name in _KNOWN if any(meaning_of(field, name) for field in CHOICES)} | {"no"}
_IN_SEVERAL_COLUMNS = ("labels", "parent", "completed")
# Columns that only add to a field, and so are left out with it.
_ADDS_TO = {"id": "key", "category": "status", "resolution": "status", "completed": "status", "cancelled": "status"}
_TRACKERS = {
    "Linear": {"id", "team", "title"},
    AZURE_DEVOPS: {"workitemtype"},
    "GitHub Projects": {"title", "url"},
}


def name_of(cell: str) -> str:
    """One form for "Issue_Key " and "issue key", and for "Issue #" and "issue number"."""
    return spelling(cell.strip().replace("#", "number")) if len(cell) < MAX_NAME_LENGTH else ""


def _level_of(name: str) -> int | None:
    """Azure DevOps exports a tree with a column for each level: Title 1, Title 2 and so on."""
    found = re.fullmatch(r"(\D+)([0-9]{1,3})", name)
    return int(found[2]) if found and found[1] in _TITLES else None


class Header:
    def __init__(self, cells: Sequence[str], chosen: Columns) -> None:
        self.cells = [cell.strip() for cell in cells]
        self.labels = [cell or f"Column {place}" for place, cell in enumerate(self.cells, 1)]
        self.names = [name_of(label) for label in self.labels]
        self.chosen = chosen
        self._chosen_names = {field: name_of(label) for field, label in chosen.items()}
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(self.names):
            self._by_name[name].append(place)
        self._by_name.pop("", None)

    @cached_property
    def known(self) -> set[str]:
        """The more of them a row has, the more it looks like a header."""
        chosen = self._chosen_names.values()
        return {name for name in self._by_name if name in _KNOWN or name in chosen or _level_of(name) is not None}

    @property
    def could_be_a_ticket(self) -> bool:
        return self.known <= _ALSO_VALUES and self._chosen_names.get("title") not in self.known

    @cached_property
    def title_options(self) -> list[list[str]]:
        """The names of the columns that may hold the titles. An option has several only in a tree."""
        levels = sorted(
            (name for name in self._by_name if _level_of(name) is not None), key=lambda n: _level_of(n) or 0
        )
        if (chosen := self._chosen_names.get("title")) is not None:
            return [levels if chosen in levels else [chosen]] if chosen in self._by_name else []
        free = self._by_name.keys() - self._chosen_names.values()
        if title := next((name for name in _TITLES if name in free), None):
            return [[title]]
        return [levels] if levels else [[name] for name in self._by_name if name in free and name in _POSSIBLE_TITLES]

    @cached_property
    def title_names(self) -> list[str]:
        return self.title_options[0] if len(self.title_options) == 1 else []

    @property
    def is_title_a_guess(self) -> bool:
        return "title" not in self.chosen and any(name in _POSSIBLE_TITLES for name in self.title_names)

    def _names_for(self, field: str) -> list[str]:
        if field in self._chosen_names:
            return [name for name in [self._chosen_names[field]] if name in self._by_name]
        if self.chosen.get(_ADDS_TO.get(field, "")) == "":
            return []
        found = [
            name for name in dict.fromkeys(_NAMES[field]) if name in self._by_name and name not in self.title_names
        ]
        if field == "description" and self.tracker == AZURE_DEVOPS:
            return list(dict.fromkeys([*found[:1], *(name for name in _AZURE_TEXTS if name in self._by_name)]))
        return found if field in _IN_SEVERAL_COLUMNS else found[:1]

    @cached_property
    def places(self) -> dict[str, list[list[int]]]:
        """For each field, the places of each of its names. Jira repeats a name once for each value."""
        names = {"title": self.title_names} | {field: self._names_for(field) for field in _NAMES}
        return {field: [self._by_name[name] for name in found] for field, found in names.items() if found}

    def label_of(self, name: str) -> str:
        return self.labels[self._by_name[name][0]]

    def labels_for(self, field: str) -> list[str]:
        return [self.labels[group[0]] for group in self.places.get(field, [])]

    @property
    def missing(self) -> list[str]:
        """The columns that were chosen, but are not here."""
        return [label for label in self.chosen.values() if label and name_of(label) not in self._by_name]

    @cached_property
    def tracker(self) -> str:
        if any(name in self._by_name for name in _JIRA_KEYS) and any(name in self._by_name for name in _TITLES):
            return "Jira"
        return next((name for name, signs in _TRACKERS.items() if signs <= self._by_name.keys()), "")

    @property
    def unread(self) -> list[str]:
        read = {place for groups in self.places.values() for group in groups for place in group}
        return list(dict.fromkeys(cell for place, cell in enumerate(self.cells) if cell and place not in read))
