"""Shows the model the real lines near a hunk that could not be placed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from heapq import nlargest

from gitops.edits.applying.document import Document
from gitops.edits.applying.search import MAX_MATCHES
from gitops.edits.errors import EditRefused, excerpt

_MAX_LINES = 24
_MARGIN = 2


def not_found(document: Document, old: Sequence[str], hint: int | None) -> EditRefused:
    reason = "the old text is not in the file. Copy whole lines exactly, with no line numbers and nothing left out."
    start = _nearest(document, old, hint)
    if start is None:
        return EditRefused(f"{reason} Nothing there resembles it; check the path.")
    real = document.lines[start : start + len(old)]
    first = next((index for index, (a, b) in enumerate(zip(old, real, strict=False)) if a != b), None)
    if first is not None:
        reason += f" It has {excerpt(old[first])!r} where line {start + first + 1} differs."
    skipped = max((first or 0) - _MAX_LINES // 2, 0)
    return showing(document, reason, start + skipped, len(old) - skipped)


def ambiguous(document: Document, places: Sequence[int], length: int) -> EditRefused:
    numbers = ", ".join(str(place + 1) for place in places) + (" and more" if len(places) == MAX_MATCHES else "")
    views = "\n…\n".join(_numbered(document, place, min(length, 4)) for place in places[:3])
    return EditRefused(
        f"the old text fits at lines {numbers}. Quote enough of the lines around it to fit once, "
        f"or give its exact startLine.\n{views}",
        [document.path],
    )


def showing(document: Document, reason: str, start: int, length: int) -> EditRefused:
    return EditRefused(f"{reason} The nearest real lines:\n{_numbered(document, start, length)}", [document.path])


def _numbered(document: Document, start: int, length: int) -> str:
    first = max(start - _MARGIN, 0)
    lines = document.lines[first : start + min(length, _MAX_LINES) + _MARGIN]
    return "\n".join(f"{number} | {excerpt(line, 240)}" for number, line in enumerate(lines, first + 1))


def _nearest(document: Document, old: Sequence[str], hint: int | None) -> int | None:
    """Each quoted line votes for the start that would put it on a real one; rare lines count for more."""
    places = defaultdict(list)
    for index, line in enumerate(document.lines):
        if line := line.strip():
            places[line[:160]].append(index)
    quoted = [(offset, line.strip()[:160]) for offset, line in enumerate(old[:200]) if line.strip()]
    if quoted and not any(line in places for _, line in quoted):
        offset, longest = max(quoted, key=lambda pair: len(pair[1]))
        quoted = [(offset, line) for line in _resembling(longest, list(places))]

    votes: Counter[int] = Counter()
    for offset, line in quoted:
        for index in places.get(line, [])[:200]:
            votes[max(index - offset, 0)] += 1000 // len(places[line]) + 1
    if votes:
        return max(votes, key=lambda start: (votes[start], -abs(start - (hint or 0))))
    return hint if hint is not None and 0 <= hint < len(document.lines) else None


def _resembling(line: str, candidates: list[str]) -> list[str]:
    if containing := next((candidate for candidate in candidates if line in candidate), None):
        return [containing]
    words = set(line.split())
    shortlist = nlargest(200, candidates, key=lambda candidate: len(words.intersection(candidate.split())))
    return get_close_matches(line, shortlist, n=1, cutoff=0.5)
