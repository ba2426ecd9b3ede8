"""The boxes in a pull request's description. Only people tick them."""

import re
from collections import defaultdict, deque

_BOX = re.compile(r"^(?P<bullet>[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)+)\[(?P<mark>[ xX])\](?P<label>.*)", re.MULTILINE)


def unticked(markdown: str) -> str:
    return _BOX.sub(r"\g<bullet>[ ]\g<label>", markdown)


def with_ticks_of(earlier: str, markdown: str) -> str:
    """A box that was ticked in the earlier text stays ticked. Those with the same label are matched in order."""
    marks: defaultdict[str, deque[str]] = defaultdict(deque)
    for box in _BOX.finditer(earlier):
        marks[box["label"].strip()].append(box["mark"])

    def tick(box: re.Match[str]) -> str:
        left = marks[box["label"].strip()]
        return f"{box['bullet']}[x]{box['label']}" if left and left.popleft() != " " else box[0]

    return _BOX.sub(tick, markdown)
