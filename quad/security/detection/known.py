"""Finds known secret values in text, however a program escaped or encoded them."""

import base64
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os.path import commonprefix
from urllib.parse import quote, quote_plus, unquote

from quad.security.detection.patterns import Span
from quad.security.detection.values import MIN_LENGTH, is_key, looks_random

KIND = "known secret"
# A part this long of a generated key is taken for one even where nothing says that it was cut.
MIN_FRAGMENT_LENGTH = 16
# How test runners and QUAD shorten a long value: 'abcd...wxyz' or 'abcd[25 chars]wxyz'.
_CUT_FOLLOWS = re.compile(r"\.\.\.|…|\[\d+ chars\]| \[cut\]|\n\[… ")
_CUT_PRECEDES = re.compile(r"\.\.\.|…|\]srahc \d+\[|\n\]… ")  # In the reversed text.
_ESCAPE = re.compile(r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)")


def spellings(value: str) -> set[str]:
    """As a file writes it, as a program reads it, and as either is printed."""
    read = {value, re.sub(r"\\([\\\"':$=])", r"\1", value), value.replace("''", "'"), html.unescape(value)}
    read.add(unquote(value))
    with suppress(ValueError):
        decoded = base64.b64decode(value, validate=True).decode("ascii").strip()
        if decoded.isprintable():
            read |= {one for one in (decoded, decoded.partition(":")[2]) if looks_random(one) or len(one) >= 12}
    printed = set()
    for one in read:
        data = one.encode(errors="replace")
        printed |= {repr(one)[1:-1], json.dumps(one)[1:-1], html.escape(one), quote(data, safe=""), quote_plus(data)}
        printed.add(base64.b64encode(data).decode())
    return {one for one in read | printed if len(one) >= MIN_LENGTH}


class _Index:
    """Values by their first characters, so that a text is read once however many there are."""

    def __init__(self, values: Iterable[str], cut: re.Pattern[str]) -> None:
        self._cut = cut
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for value in values:
            self._by_start[value[:MIN_LENGTH]].append(value)

    def beginnings(self, text: str) -> Iterator[tuple[int, int]]:
        """Where a value stands whole, or its beginning does and the rest was cut."""
        by_start = self._by_start
        for start in [at for at in range(len(text)) if text[at : at + MIN_LENGTH] in by_start] if by_start else ():
            for value in by_start[text[start : start + MIN_LENGTH]]:
                shared = commonprefix([value, text[start : start + len(value)]])  # noqa: RUF071 (Not paths.)
                end = start + len(shared)
                is_cut = self._cut.match(text, start + len(shared.rstrip("."))) and looks_random(value)
                if shared == value or is_cut or (len(shared) >= MIN_FRAGMENT_LENGTH and is_key(shared)):
                    yield start, end


def _is_inside_a_word(text: str, start: int, end: int) -> bool:
    is_preceded = text[start - 1 : start].isalnum() and not _ESCAPE.match(text, start)
    return is_preceded or text[end : end + 1].isalnum()


class KnownSecrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values = frozenset(values)
        every = {spelling for value in self.values for spelling in spellings(value)}
        self._forwards = _Index(every, _CUT_FOLLOWS)
        self._backwards = _Index((one[::-1] for one in every), _CUT_PRECEDES)

    def find(self, text: str) -> Iterator[Span]:
        size = len(text)
        ends = ((size - end, size - start) for start, end in self._backwards.beginnings(text[::-1]))
        for start, end in {*self._forwards.beginnings(text), *ends}:
            if not _is_inside_a_word(text, start, end) or (end - start >= 8 and looks_random(text[start:end])):
                yield Span(start, end, KIND)


NO_SECRETS = KnownSecrets()
