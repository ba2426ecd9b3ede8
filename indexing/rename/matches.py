"""The places that a rename rewrites, or offers to."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from indexing.rename.resolving.codebase import Codebase

_SHOWN_AROUND = 70


class Place(StrEnum):
    CODE = "code"  # Always rewritten: the code would break otherwise.
    LIKELY = "likely"  # Code whose receiver is of an unknown type, where nothing else has the name.
    UNCERTAIN = "uncertain"  # Code that may as well mean something else.
    STRING = "string"
    COMMENT = "comment"
    CONFIGURATION = "configuration"
    DOCUMENT = "document"


@dataclass(frozen=True)
class Match:
    """`start` and `end` count bytes of the file's text in UTF-8. `before` and `after` are the rest of its line."""

    path: str
    start: int
    end: int
    place: Place
    replacement: str
    line: int
    before: str
    text: str
    after: str

    @property
    def id(self) -> str:
        return f"{self.start}:{self.path}"

    @property
    def is_default(self) -> bool:
        return self.place in (Place.CODE, Place.LIKELY)


def match_at(path: str, source: bytes, span: tuple[int, int], place: Place, replacement: str) -> Match:
    start, end = span
    before = source[max(start - _SHOWN_AROUND, 0) : start].rpartition(b"\n")[2].lstrip()
    after = source[end : end + _SHOWN_AROUND].partition(b"\n")[0].rstrip()
    shown = (part.decode(errors="ignore") for part in (before, source[start:end], after))
    return Match(path, start, end, place, replacement, source.count(b"\n", 0, start) + 1, *shown)


def rewritten(codebase: Codebase, path: str, matches: Iterable[Match]) -> bytes:
    """The file in its own encoding, with every other byte as it was. Raises EditRefused if that has no such letter."""
    decoded = codebase.decoded(path)
    assert decoded is not None
    source, pieces, position = decoded.text.encode(), [], 0
    for match in sorted(matches, key=lambda match: match.start):
        pieces += [source[position : match.start], match.replacement.encode()]
        position = match.end
    return decoded.encode(b"".join([*pieces, source[position:]]).decode())
