"""Recognises the items that have been imported before."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from tickets.importing.bulk import listed
from tickets.importing.items import Item
from tickets.importing.sheets import Sheets
from tickets.models import Origin


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _title_identity(item: Item) -> str:
    return f"title:{_digest(item.fields['title'].casefold())}"


def identity_of(item: Item) -> str:
    return item.key.upper() or _title_identity(item)


def statement_of(item: Item) -> dict[str, Any]:
    """What `Origin.stated` remembers of an item."""
    stated = dict(item.fields)
    if "description" in stated:
        stated["description"] = _digest(item.source_text or stated["description"])
    if item.parent_name is not None:
        stated["parent"] = item.parent_name.upper()
    if item.is_open is not None:
        stated["is_open"] = item.is_open
    return stated


def match(items: Sequence[Item], origins: QuerySet[Origin], sheets: Sheets | None = None) -> dict[Item, Origin]:
    """`sheets` is for a file, whose keys may be another list's too."""
    if sheets and sheets.is_same is False:
        return {}
    titles = {item: _title_identity(item) for item in items}
    keys = {*titles.values(), *(item.key.upper() for item in items if item.key)}
    issue_ids = [item.source_id for item in items if item.issue_number]
    by_key, by_issue = defaultdict(list), {}
    found = [*origins.filter(key__in=listed(keys)), *origins.filter(source_id__in=issue_ids)]
    for origin in sorted(set(found), key=lambda origin: origin.pk):
        by_key[origin.key].append(origin)
        if origin.issue_number:
            by_issue[origin.source_id] = origin  # It outlasts the repository's name, which is part of the key.

    same_key = {item: by_key.get(item.key.upper(), []) for item in items if item.key}
    matches = sheets.match(same_key, origins) if sheets else {item: some[0] for item, some in same_key.items() if some}
    matches |= {item: by_issue[item.source_id] for item in items if item.issue_number and item.source_id in by_issue}

    # The rest go by title, among earlier rows that had no key. Namesakes pair off by likeness, and then in order.
    namesakes = defaultdict(list)
    for item in sorted(items, key=lambda item: bool(item.key)):
        if item not in matches and titles[item] in by_key:
            namesakes[titles[item]].append(item)
    for title, rows in namesakes.items():
        matches |= _pair_off(rows, by_key[title])
    return matches


def _likeness(stated: dict[str, Any]) -> tuple[Any, ...]:
    return stated.get("description"), stated.get("parent")


def _pair_off(items: list[Item], origins: list[Origin]) -> dict[Item, Origin]:
    alike = defaultdict(list)
    for origin in reversed(origins):
        alike[_likeness(origin.stated)].append(origin)
    pairs = {item: twins.pop() for item in items if (twins := alike[_likeness(statement_of(item))])}
    taken = set(pairs.values())
    unpaired = (item for item in items if item not in pairs)
    return pairs | dict(zip(unpaired, (origin for origin in origins if origin not in taken), strict=False))
