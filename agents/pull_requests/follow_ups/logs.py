"""Picks the part of a build log that says why it failed."""

import re
from collections.abc import Iterator

from agents.pull_requests.visible_text import without_invisibles
from quad.security.masking import mask

MAX_CHARACTERS = 6000
MAX_LINE_LENGTH = 400
LINES_BEFORE, LINES_AFTER, LAST_LINES = 6, 10, 12

_TERMINAL_CODE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)?)")
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z ?", re.MULTILINE)
_FOLDING = re.compile(r"(##\[|::)(endgroup|debug)")
_CLEANING_UP = re.compile(r"Post job cleanup|Cleaning up orphan processes")
# From the surest sign of the cause to the vaguest.
_SIGNS = [
    re.compile(
        r"^\s*(E {3}|Traceback \(|(--- )?FAIL(ED)?\b|not ok\b|panic:|● |✕ |\[ERROR\]|error(\[\w+\])?:)|"
        r"\w(Error|Exception)(:|$)|panicked at|\berror TS\d+|\.\w+:\d+(:\d+)?: (fatal )?(error|[A-Z]+\d+\b)"
    ),
    re.compile(r"(##\[|::)error|npm (ERR!|error)|\bfatal:|\*\*\* |command not found|\bKilled\b"),
    re.compile(r"(?<!\b0 )(?<![\w/-])(errors?|failed|failures?|timed out)(?![\w/.-]|[:=] ?0\b)", re.IGNORECASE),
]


def _lines_of(log: str) -> list[str]:
    """As a terminal would leave them. Secrets are masked first, since one that is cut in two would go unnoticed."""
    text = mask(_TIMESTAMP.sub("", _TERMINAL_CODE.sub("", log)))
    drawn = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    lines = [without_invisibles(line[:MAX_LINE_LENGTH]).rstrip() for line in drawn if not _FOLDING.match(line)]
    end = next((number for number, line in enumerate(lines) if number and _CLEANING_UP.match(line)), len(lines))
    return [line for line in lines[:end] if line]


def _by_relevance(lines: list[str]) -> Iterator[int]:
    """Line numbers. The first error comes before later ones, which often only follow from it."""
    yield from range(len(lines) - 1, max(len(lines) - LAST_LINES, 0) - 1, -1)
    for sign in _SIGNS:
        for number, line in enumerate(lines):
            if sign.search(line):
                yield number
                yield from range(max(number - LINES_BEFORE, 0), min(number + LINES_AFTER + 1, len(lines)))
    yield from range(len(lines) - 1, max(len(lines) - 4 * LAST_LINES, 0) - 1, -1)


def relevant_part(log: str) -> str:
    lines, remaining = _lines_of(log), MAX_CHARACTERS
    kept: set[int] = set()
    for number in _by_relevance(lines):
        if number not in kept:
            remaining -= len(lines[number]) + 1
            if remaining < 0:
                break
            kept.add(number)
    shown, expected = [], 0
    for number in sorted(kept):
        if number > expected:
            shown.append(f"[{number - expected:,} lines left out]")
        shown.append(lines[number])
        expected = number + 1
    return "\n".join(shown)
