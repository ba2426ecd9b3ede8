"""A finished survey as lists with tick boxes, and what a person ticked in them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from agents.refactoring.renaming import Selection
from indexing.rename import Match, Place

# Django refuses a form of over a thousand fields.
MAX_MATCHES_PER_GROUP, MAX_FILES = 150, 900

_HEADINGS = {
    Place.LIKELY: ("Probably the same", "The type is not written down here, but nothing else has this name."),
    Place.UNCERTAIN: ("Perhaps something else", "The code does not show what these refer to."),
    Place.STRING: ("Strings", "A program or its stored data may depend on these."),
    Place.COMMENT: ("Comments", ""),
    Place.CONFIGURATION: ("Configuration", ""),
    Place.DOCUMENT: ("Documents and other files", ""),
}


@dataclass(frozen=True)
class Group:
    place: Place
    heading: str
    hint: str
    count: int
    shown: list[Match]


def matches_in(result: dict[str, Any]) -> list[Match]:
    return [Match(**row | {"place": Place(row["place"])}) for row in result["matches"]]


def places_by_file(matches: list[Match]) -> list[tuple[str, int]]:
    """Of the code that is always rewritten."""
    return list(Counter(match.path for match in matches if match.place == Place.CODE).items())


def groups_of(matches: list[Match]) -> list[Group]:
    grouped = {place: [match for match in matches if match.place == place] for place in _HEADINGS}
    return [
        Group(place, *_HEADINGS[place], len(found), found[:MAX_MATCHES_PER_GROUP])
        for place, found in grouped.items()
        if found
    ]


def ticks_from(matches: list[Match], places: Collection[str], ticked: Collection[str]) -> Selection:
    shown = [match for group in groups_of(matches) for match in group.shown]
    return Selection(
        places=[place for place in _HEADINGS if place in places],
        added=[match.id for match in shown if match.id in ticked and not match.is_default],
        dropped=[match.id for match in shown if match.id not in ticked and match.is_default],
    )


def files_left_out(files: list[dict[str, Any]], ticked: Collection[str]) -> list[str]:
    return [file["path"] for file in files[:MAX_FILES] if file["may_send"] and file["path"] not in ticked]
