"""JSON as models write it: with trailing commas, comments, raw line breaks, single quotes and bare keys.

It never guesses at a string's content or at a missing end, as repair libraries do: either would alter code.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

UNSTORABLE = re.compile("[\0\ud800-\udfff]")

_GAP = re.compile(r"(?>\s++|//[^\n]*+|/\*(?>[^*]++|\*(?!/))*+(?:\*/)?)*+")
_STRING = re.compile(r""""(?>[^"\\]++|\\.)*+"|'(?>[^'\\]++|\\.)*+'""", re.DOTALL)
_ESCAPE_OR_QUOTE = re.compile(r'\\.|"', re.DOTALL)
_WORD = re.compile(r"[\w.+-]+")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_CONSTANTS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
_MAX_DEPTH = 50


class BadJson(Exception):
    pass


class UnfinishedJson(BadJson):
    pass


class ObjectReader:
    """Reads one object. After a failure, `position` and `keys` say how far it got and what it seemed to be."""

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.position = start
        self.keys: set[str] = set()

    def read(self, depth: int = 0) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for _ in self._items(until="}"):
            key = self._string() if self._next() in "\"'" else self._word()
            self._expect(":")
            if depth == 0:
                self.keys.add(key)
            value = self._value(depth + 1)
            if members.setdefault(key, value) != value:
                raise BadJson("a key is given twice with different values")
        return members

    def _value(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise BadJson("it is nested too deeply")
        match self._next():
            case "{":
                return self.read(depth)
            case "[":
                return [self._value(depth + 1) for _ in self._items(until="]")]
            case '"' | "'":
                return self._string()
        word = self._word()
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if _NUMBER.fullmatch(word) and math.isfinite(number := json.loads(word)):
            return number
        raise BadJson("a value was expected")

    def _items(self, until: str) -> Iterator[None]:
        """Steps over the brackets and commas, pausing wherever the caller should read an item."""
        self.position += 1
        while self._next() != until:
            yield
            if self._next() != until:
                self._expect(",")
        self.position += 1

    def _string(self) -> str:
        found = _STRING.match(self.text, self.position)
        if not found:
            self.position = len(self.text)
            raise UnfinishedJson
        self.position = found.end()
        body = found[0][1:-1]
        if found[0].startswith("'"):
            body = _ESCAPE_OR_QUOTE.sub(lambda part: {'"': '\\"', "\\'": "'"}.get(part[0], part[0]), body)
        try:
            value: str = json.loads(f'"{body}"', strict=False)
        except ValueError:
            raise BadJson("a string has an invalid escape; write each backslash as \\\\") from None
        if UNSTORABLE.search(value):
            raise BadJson("a string holds NUL or half of a surrogate pair")
        return value

    def _word(self) -> str:
        found = _WORD.match(self.text, self.position)
        if not found:
            raise BadJson("a key or value was expected")
        self.position = found.end()
        if self.position == len(self.text):
            raise UnfinishedJson
        return found[0]

    def _expect(self, char: str) -> None:
        if self._next() != char:
            raise BadJson(f"{char!r} was expected; check the brackets, and that quotes inside strings are escaped")
        self.position += 1

    def _next(self) -> str:
        if gap := _GAP.match(self.text, self.position):
            self.position = gap.end()
            # Such a comment may be the rest of a string whose own quotes were not escaped.
            if '"' in gap[0]:
                raise BadJson("a comment holds a quote; leave comments out, and escape quotes inside strings")
        if self.position >= len(self.text):
            raise UnfinishedJson
        return self.text[self.position]
