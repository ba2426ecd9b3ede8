"""Finds the one place in a file that a hunk means."""

import re
import unicodedata
from dataclasses import dataclass

from gitops.edits.applying import hints
from gitops.edits.applying.document import Document, Fold
from gitops.edits.applying.indentation import is_shifted, reindent
from gitops.edits.applying.quotes import Quote, common_edges, readings
from gitops.edits.applying.search import MAX_MATCHES, LineSearch

_PLAIN_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u00a0\u202f", "''\"\"--  ", "\u200b\ufeff")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_WORD = re.compile(r"\w")
_ALIKE = 0.7  # The share of their characters that two versions of one text keep at their ends.


@dataclass(frozen=True)
class Match:
    start: int
    quote: Quote
    shifted: list[str]  # The quote's new lines, at the file's indentation.


def without_trailing_space(line: str) -> str:
    return line.rstrip(" \t")


def without_outer_space(line: str) -> str:
    return line.strip(" \t")


def without_typography(line: str) -> str:
    if not line.isascii():
        line = unicodedata.normalize("NFC", line).translate(_PLAIN_TYPOGRAPHY).replace("…", "...")
    return line.strip(" \t")


def without_non_ascii(line: str) -> str:
    return _NON_ASCII.sub("\ufffd", line).strip(" \t")


def locate(document: Document, quote: Quote, *, garbled: bool, exactly: bool = False) -> Match | None:
    """The match, or None if the edit is already there. With `garbled`, only the file's ASCII can be relied on."""
    folds: list[Fold | None] = [None]
    if not exactly:
        folds += [without_trailing_space, without_outer_space, without_non_ascii if garbled else without_typography]
    for reading in readings(quote):
        for fold in folds:
            if match := _match(document, reading, fold):
                return None if _is_already_extended(document, match) else match
            # Asked before the looser comparisons, which might find a lookalike of the text that is gone.
            if fold is None and _is_already_replaced(document, reading):
                return None
    raise hints.not_found(document, quote.old, quote.hint)


def _match(document: Document, quote: Quote, fold: Fold | None) -> Match | None:
    start = quote.hint if document.has_at(quote.hint, quote.old, fold or str) else _only_place(document, quote, fold)
    if start is None:
        return None
    shifted = reindent(quote.old, document.lines[start : start + len(quote.old)], quote.new)
    if shifted is None:
        reason = "the indentation differs from the file's, and not by one shift. Indent both sides as the file does."
        raise hints.showing(document, reason, start, len(quote.old))
    return Match(start, quote, shifted)


def _only_place(document: Document, quote: Quote, fold: Fold | None) -> int | None:
    length = len(quote.old)
    places = document.find(quote.old, fold)
    if not places:
        return None
    if 1 < len(places) < MAX_MATCHES:
        places = [start for start in places if is_shifted(quote.old, document.lines[start : start + length])] or places
    if len(places) > 1:
        raise hints.ambiguous(document, places, length)

    # When the numbers make sense of the hunk at one place and the text at another, either could be the slip.
    if quote.hint is not None and quote.hint != places[0]:
        if document.has_at(quote.hint, quote.old, without_typography):
            raise hints.ambiguous(document, sorted([quote.hint, *places]), length)
        apart = places[0] + length <= quote.hint or quote.hint + len(quote.new) <= places[0]
        if apart and _adds_words(quote.old, quote.new) and document.has_at(quote.hint, quote.new):
            reason = (
                f"line {quote.hint + 1} has the new text already, and the old text is at line {places[0] + 1}. "
                "Leave the hunk out, or correct its line number."
            )
            raise hints.showing(document, reason, quote.hint, length)
    return places[0]


def _is_already_extended(document: Document, match: Match) -> bool:
    """Whether the hunk only adds lines around the old ones, and those lines are there."""
    new = match.shifted
    real = document.lines[match.start : match.start + len(match.quote.old)]
    if len(new) <= len(real):
        return False
    if not any(document.has_at(match.start - offset, new) for offset in LineSearch(new).find(real)):
        return False
    if len(list(filter(_WORD.search, new))) == len(list(filter(_WORD.search, real))):
        return False  # One more blank line or bracket beside another is an ordinary edit.
    may_be_a_copy = not _adds_words(real, new) or (len(real) > 1 and (new[0], new[-1]) == (real[0], real[-1]))
    if may_be_a_copy:
        reason = "the file has the repeated lines already. Leave the hunk out or, for one more copy, quote them all."
        raise hints.showing(document, reason, match.start, len(new))
    return True


def _is_already_replaced(document: Document, quote: Quote) -> bool:
    """Whether the new text stands where the old one evidently stood. That it occurs somewhere is not enough."""
    anchored = all(common_edges(quote.old, quote.new))
    if not (anchored or _adds_words(quote.old, quote.new)):
        return False
    if quote.hint is None:
        is_there = len(document.find(quote.new)) == 1 and (anchored or _are_alike(quote.old, quote.new))
    else:
        is_there = document.has_at(quote.hint, quote.new)
    only_restyles = list(map(without_typography, quote.old)) == list(map(without_typography, quote.new))
    return is_there and (only_restyles or not document.find(quote.old, without_typography))


def _adds_words(old: list[str], new: list[str]) -> bool:
    return any(map(_WORD.search, set(new) - set(old)))


def _are_alike(old: list[str], new: list[str]) -> bool:
    before, after = "\n".join(old).strip(), "\n".join(new).strip()
    return sum(common_edges(before, after)) >= _ALIKE * max(len(before), len(after))
