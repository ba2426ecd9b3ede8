"""Previews of search results: an excerpt's most relevant lines, with the query's words highlighted."""

import functools
import html
import re
from dataclasses import dataclass

from django.utils.safestring import SafeString, mark_safe

from indexing.retrieval.queries import read_query
from indexing.retrieval.selection import Excerpt
from indexing.retrieval.terms import WORD, terms_of
from quad.core.highlighting import highlight_lines

_MARKUP = re.compile(r"(<[^>]*>|&[#\w]+;)")
_MAX_LINE_LENGTH = 400


@dataclass(frozen=True)
class Preview:
    start_line: int
    match_line: int  # The first of those with most of the query's words.
    lines: list[str]
    rows: list[tuple[int, SafeString]]


def preview(excerpt: Excerpt, query: str, *, length: int = 10) -> Preview:
    terms = _terms_in(query)
    lines = [line[:_MAX_LINE_LENGTH] for line in excerpt.text.rstrip().split("\n")]
    matched = [terms.intersection(terms_of(line)) for line in lines]

    def telling(start: int) -> tuple[int, int]:
        window = matched[start : start + length]
        return len(frozenset().union(*window)), sum(map(len, window))

    start = max(range(max(1, len(lines) - length + 1)), key=telling)
    # The whole excerpt is coloured, because a few lines alone may start inside a string.
    coloured = highlight_lines(excerpt.path, lines)[start : start + length]
    first = excerpt.start_line + start
    rows = [(number, _marked(line, terms)) for number, line in enumerate(coloured, first)]
    best = max(range(len(rows)), key=lambda index: len(matched[start + index]), default=0)
    return Preview(first, first + best, lines[start : start + length], rows)


@functools.lru_cache(maxsize=4)
def _terms_in(query: str) -> frozenset[str]:
    return frozenset(read_query(query).terms)


def _marked(line: SafeString, terms: frozenset[str]) -> SafeString:
    def mark(word: re.Match[str]) -> str:
        return f"<mark>{html.escape(word[0])}</mark>" if terms.intersection(terms_of(word[0])) else word[0]

    pieces = _MARKUP.split(line)
    pieces[::2] = [WORD.sub(mark, text) for text in pieces[::2]]
    return mark_safe("".join(pieces))
