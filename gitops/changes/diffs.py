"""A changed file as hunks: for showing, for dropping one, and for the structured diff."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, NamedTuple

from gitops.edits import decode_text, split_lines
from gitops.git.lfs import Pointer
from gitops.models import ChangeFile

CONTEXT_LINES = 3


class Span(NamedTuple):
    """Old lines and the new ones that stand for them, counted from 0 with the end excluded."""

    is_changed: bool
    old: range
    new: range


@dataclass(frozen=True)
class Hunk:
    spans: list[Span]

    @property
    def old(self) -> range:
        return range(self.spans[0].old.start, self.spans[-1].old.stop)

    @property
    def new(self) -> range:
        return range(self.spans[0].new.start, self.spans[-1].new.stop)


def _shared_length(old: Iterator[str], new: Iterator[str], most: int) -> int:
    return next((count for count, one, other in zip(range(most), old, new, strict=False) if one != other), most)


def find_hunks(old: list[str], new: list[str]) -> list[Hunk]:
    # difflib is quadratic at worst, so it sees only the part between the first and the last difference.
    shortest = min(len(old), len(new))
    head = _shared_length(iter(old), iter(new), shortest)
    tail = max(_shared_length(reversed(old), reversed(new), shortest - head) - CONTEXT_LINES, 0)
    head = max(head - CONTEXT_LINES, 0)
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = SequenceMatcher(None, old_middle, new_middle, autojunk=len(new_middle) > 2000)
    return [
        Hunk([Span(tag != "equal", range(a + head, b + head), range(c + head, d + head)) for tag, a, b, c, d in group])
        for group in matcher.get_grouped_opcodes(CONTEXT_LINES)
    ]


def _cut(lines: list[str], numbers: range) -> str:
    return "".join(lines[numbers.start : numbers.stop])


class FileDiff:
    def __init__(self, file: ChangeFile) -> None:
        self.file = file
        # Where a side is only an LFS pointer, its size is all there is to show.
        self.old_pointer, self.new_pointer = Pointer.parse(bytes(file.old_content)), Pointer.parse(bytes(file.content))
        old = decode_text(b"" if self.old_pointer else bytes(file.old_content))
        self._new = decode_text(b"" if self.new_pointer else bytes(file.content))
        self.is_binary = old is None or self._new is None
        self.old_lines = split_lines(old.text) if old and self._new else []
        self.new_lines = split_lines(self._new.text) if old and self._new else []

    @cached_property
    def hunks(self) -> list[Hunk]:
        return find_hunks(self.old_lines, self.new_lines)

    def _changed_spans(self) -> list[Span]:
        return [span for hunk in self.hunks for span in hunk.spans if span.is_changed]

    @property
    def added(self) -> int:
        return sum(len(span.new) for span in self._changed_spans())

    @property
    def removed(self) -> int:
        return sum(len(span.old) for span in self._changed_spans())

    def content_without(self, hunk: Hunk) -> bytes:
        assert self._new is not None
        if self.old_pointer or self.new_pointer:  # Then the one hunk is the whole file.
            return bytes(self.file.old_content)
        lines = list(self.new_lines)
        lines[hunk.new.start : hunk.new.stop] = self.old_lines[hunk.old.start : hunk.old.stop]
        return self._new.encode("".join(lines))

    def as_structured(self) -> dict[str, Any]:
        file = self.file
        entry: dict[str, Any] = {"path": file.old_path, "action": file.action}
        if file.action == "RENAME":
            entry["newPath"] = file.path
        if file.action == "CREATE":
            entry["content"] = "".join(self.new_lines)
        elif file.action != "DELETE":
            entry["hunks"] = [
                {
                    "startLine": hunk.old.start + 1,
                    "endLine": max(hunk.old.stop, 1),
                    "oldContent": _cut(self.old_lines, hunk.old),
                    "newContent": _cut(self.new_lines, hunk.new),
                }
                for hunk in self.hunks
            ]
        return entry

    def as_unified(self) -> str:
        """For a model to read."""
        file = self.file
        rows = [
            f"--- {file.old_path if file.old_mode else '/dev/null'}",
            f"+++ {file.path if file.mode else '/dev/null'}",
        ]
        for hunk in self.hunks:
            rows.append(f"@@ -{hunk.old.start + 1},{len(hunk.old)} +{hunk.new.start + 1},{len(hunk.new)} @@")
            for span in hunk.spans:
                rows += [("-" if span.is_changed else " ") + self.old_lines[n].rstrip("\r\n") for n in span.old]
                rows += ["+" + self.new_lines[n].rstrip("\r\n") for n in span.new if span.is_changed]
        return "\n".join(rows)


def undoes_a_hunk(earlier: Iterable[ChangeFile], later: Iterable[ChangeFile]) -> bool:
    """Of two changes to the same base: whether the later one leaves alone a place that the earlier one edited."""
    kept = {file.old_path: file for file in later}
    for file in earlier:
        if file.old_path not in kept:
            return True
        places = [hunk.old for hunk in FileDiff(kept[file.old_path]).hunks]
        for hunk in FileDiff(file).hunks:
            if not any(place.start <= hunk.old.stop and hunk.old.start <= place.stop for place in places):
                return True
    return False
