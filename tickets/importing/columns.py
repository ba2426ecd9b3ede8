"""What trackers and people call the columns that QUAD reads."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

# Where a file has several names for one field, the earlier one is the better.
_NAMES = {
    "title": "title, summary, subject, issue title, ticket title, task title, task name, card name, name, task, titel, "
    "titre, título, zusammenfassung",
    "description": "description, body, details, notes, card description, beschreibung, descripción, summary",
    "key": "issue key, work item key, key, identifier, ticket key, ticket id, task id, id, issue number, number, "
    "issue id, work item id",
    "id": "issue id, work item id, id",
    "url": "url, issue url, link",
    "ticket_type": "issue type, work type, work item type, type, ticket type, kind",
    "priority": "priority, priorität, priorité, prioridad",
    "status": "status, state, statut, estado",
    "category": "status category",
    "completed": "completed, canceled, resolved",
    "labels": "labels, label, tags, tag",
    "assignee": "assignee, assignees, assigned to",
    "parent": "parent key, parent id, parent, parent issue, parent task, custom field epic link, epic link",
}
NAMES = {field: names.split(", ") for field, names in _NAMES.items()}
_MAX_NAME_LENGTH = 60
_TRACKERS = {
    "Jira": ({"summary", "issue key"}, {"summary", "work item key"}),
    "Linear": ({"id", "team", "title"},),
    "GitHub Projects": ({"title", "url"},),
}


def folded(text: str) -> str:
    """Only the words, so that "Issue_Key " and "issue key" are one name."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


class Header:
    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = [cell.strip() for cell in cells]
        self.names = [folded(cell) if len(cell) < _MAX_NAME_LENGTH else "" for cell in self.cells]
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[name].append(place)
        # For each field, the places of each of its names. Jira repeats a name once for each value.
        self.places: dict[str, list[list[int]]] = {}
        for field, names in NAMES.items():
            if found := [places[name] for name in names if name in places]:
                self.places[field] = found if field in ("labels", "parent", "completed") else found[:1]
            if found and field == "title":
                del places[self.names[found[0][0]]]  # Or a Summary would be the description too.

    @property
    def strength(self) -> int:
        """How much this row looks like a header: not at all, without a title."""
        return len({groups[0][0] for groups in self.places.values()}) if "title" in self.places else 0

    @property
    def title_name(self) -> str:
        return self.names[self.places["title"][0][0]] if "title" in self.places else ""

    @property
    def tracker(self) -> str:
        return next((name for name, signs in _TRACKERS.items() if any(s <= {*self.names} for s in signs)), "")

    @property
    def unread(self) -> list[str]:
        read = {place for groups in self.places.values() for group in groups for place in group}
        return list(dict.fromkeys(cell for place, cell in enumerate(self.cells) if cell and place not in read))
