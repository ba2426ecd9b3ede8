"""Finds a run of whole lines in a file, at a cost that does not multiply with the number of hunks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

MAX_MATCHES = 10
# An index costs about as much as this many scans.
_SCANS_BEFORE_INDEXING = 16
_MAX_CANDIDATES = 200


class LineSearch:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._searches = 0

    def find(self, wanted: list[str]) -> list[int]:
        """Where the run starts, counting from 0: at most MAX_MATCHES places, which may overlap."""
        self._searches += 1
        places = self._look_up(wanted) if self._searches > _SCANS_BEFORE_INDEXING else self._scan(wanted)
        return list(islice(places, MAX_MATCHES))

    def _look_up(self, wanted: list[str]) -> Iterator[int]:
        offset, rarest = min(enumerate(self._index.get(line, []) for line in wanted), key=lambda pair: len(pair[1]))
        if len(rarest) > _MAX_CANDIDATES:
            return self._scan(wanted)
        starts = (index - offset for index in rarest if index >= offset)
        return (start for start in starts if self._lines[start : start + len(wanted)] == wanted)

    def _scan(self, wanted: list[str]) -> Iterator[int]:
        needle = _joined(wanted)
        position = self._text.find(needle)
        while position >= 0:
            yield self._text.count("\n", 0, position)
            position = self._text.find(needle, position + 1)

    @cached_property
    def _text(self) -> str:
        return _joined(self._lines)

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for position, line in enumerate(self._lines):
            index[line].append(position)
        return index


def _joined(lines: list[str]) -> str:
    return "\n".join(["", *lines, ""])
