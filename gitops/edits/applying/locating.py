"""Finds the one place in a file that a hunk means."""

import re
from dataclasses import dataclass
from os.path import commonprefix

from gitops.edits.applying import advice
from gitops.edits.applying.document import Document, Fold
from gitops.edits.applying.indentation import reindent
from gitops.edits.applying.quotes import Quote, common_edges, readings
from gitops.edits.applying.search import MOST_MATCHES, LineSearch

_PLAIN_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u00a0\u202f", "''\"\"--  ", "\u200b\ufeff")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_WORD = re.compile(r"\w")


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
    return (line if line.isascii() else line.translate(_PLAIN_TYPOGRAPHY).replace("…", "...")).strip(" \t")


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
    raise advice.not_found(document, quote.old, quote.hint)


def _match(document: Document, quote: Quote, fold: Fold | None) -> Match | None:
    if quote.hint is not None and document.has_at(quote.hint, quote.old, fold or str):
        places = [quote.hint]
    else:
        places = document.find(quote.old, fold)
        if places and quote.hint is not None and document.has_at(quote.hint, quote.old, without_typography):
            # The numbers point at a near copy and the text at another place. Either could be the slip.
            raise advice.ambiguous(document, sorted([quote.hint, *places])[:MOST_MATCHES], len(quote.old))
    if len(places) > 1:
        raise advice.ambiguous(document, places, len(quote.old))
    if not places:
        return None

    start = places[0]
    shifted = reindent(quote.old, document.lines[start : start + len(quote.old)], quote.new)
    if shifted is None:
        reason = (
            "the indentation differs from the file's, and not by one plain shift. Indent both sides as the file does."
        )
        raise advice.showing(document, reason, start, len(quote.old))
    return Match(start, quote, shifted)


def _is_already_extended(document: Document, match: Match) -> bool:
    """Whether the hunk only adds lines around the old ones, and those lines are there."""
    length = len(match.quote.old)
    real = document.lines[match.start : match.start + length]
    if len(match.shifted) <= length:
        return False
    if not any(document.has_at(match.start - offset, match.shifted) for offset in LineSearch(match.shifted).find(real)):
        return False
    if any(_WORD.search(line) for line in set(match.shifted) - set(real)):
        return True
    if sum(1 for line in match.shifted if _WORD.search(line)) > sum(1 for line in real if _WORD.search(line)):
        reason = "the file has the repeated lines already. If you want still more, quote all that are there."
        raise advice.showing(document, reason, match.start, length)
    return False  # One more blank line or bracket beside another is an ordinary edit.


def _is_already_replaced(document: Document, quote: Quote) -> bool:
    """Whether the new text stands where the old one evidently stood. That it occurs somewhere is not enough."""
    head, tail = common_edges(quote.old, quote.new)
    adds_words = any(_WORD.search(line) for line in set(quote.new) - set(quote.old))
    if not (adds_words or (head and tail)):
        return False
    if [line.strip() for line in quote.old] != [line.strip() for line in quote.new] and document.find(
        quote.old, without_typography
    ):
        return False
    if document.has_at(quote.hint, quote.new):
        return True
    old, new = "\n".join(quote.old).strip(), "\n".join(quote.new).strip()
    alike = len(commonprefix([old, new])) + len(commonprefix([old[::-1], new[::-1]])) >= 0.7 * max(len(old), len(new))
    return quote.hint is None and (alike or bool(head and tail)) and len(document.find(quote.new)) == 1
