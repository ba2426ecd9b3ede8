"""A pull request's diff as a reviewer reads it: numbered, in parts, and with what is left out named."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from django.conf import settings

from agents.gateway.prompt import Part
from agents.pull_requests.visible_text import with_invisibles_named
from gitops.changes.diffs import FileDiff
from gitops.changes.services import files_between
from gitops.git.trees import Difference, Tree
from indexing.languages.paths import PathKind, classify
from indexing.languages.tokens import count_tokens
from quad.core.markdown import fenced
from quad.security.masking import mask

PART_TOKENS = 10_000
MAX_FILE_BYTES = 1_000_000
MAX_LINE_LENGTH = 1000
# If not everything fits, the last kinds go unread.
ORDER = (PathKind.SOURCE, PathKind.CONFIGURATION, PathKind.TEST, PathKind.DOCS, PathKind.DATA)


def collapse_whitespace(line: str) -> str:
    return " ".join(line.split())


def digest_of(line: str) -> str:
    return hashlib.sha256(collapse_whitespace(line).encode(errors="replace")).hexdigest()[:16]


class ReviewedFile(FileDiff):
    @property
    def path(self) -> str:
        return self.file.path

    def lines_on(self, side: str) -> list[str]:
        return self.old_lines if side == "old" else self.new_lines

    def text_at(self, side: str, line: int) -> str | None:
        lines = self.lines_on(side)
        return lines[line - 1] if 0 < line <= len(lines) else None

    @cached_property
    def commentable(self) -> dict[str, set[int]]:
        """The lines that a forge takes a comment on: the new side of each hunk, and the lines that it removes."""
        return {
            "new": {number + 1 for hunk in self.hunks for number in hunk.new},
            "old": {number + 1 for span in self._changed_spans() for number in span.old},
        }

    @cached_property
    def added_lines(self) -> set[int]:
        return {number + 1 for span in self._changed_spans() for number in span.new}

    def _rows(self) -> Iterator[str]:
        # Masked whole, because a key's lines do not look like a secret one at a time.
        old, new = _masked_lines(self.old_lines), _masked_lines(self.new_lines)
        for hunk in self.hunks:
            yield "…"
            for span in hunk.spans:
                yield from (f"{number + 1} -{old[number]}" for number in span.old if span.is_changed)
                yield from (f"{number + 1} {'+' if span.is_changed else ' '}{new[number]}" for number in span.new)

    def pieces(self) -> Iterator[Part]:
        """One, unless the file alone is more than a part can hold."""
        file, rows, size = self.file, list[str](), 0
        fate = {"CREATE": "new", "DELETE": "deleted", "RENAME": f"renamed from {file.old_path}"}.get(file.action)
        if file.mode and file.old_mode and file.mode != file.old_mode:
            fate = f"{fate or 'changed'}, mode {file.old_mode} to {file.mode}"

        def piece() -> Part:
            heading = with_invisibles_named(f"## {file.path} ({fate or 'changed'})")
            return Part(f"{heading}\n{fenced(chr(10).join(rows))}", "diff", file.path, derived_from=(file.old_path,))

        for row in self._rows():
            tokens = count_tokens(row) + 1
            if size + tokens > PART_TOKENS:
                yield piece()
                rows, size = [], 0
            rows.append(row)
            size += tokens
        yield piece()


def _masked_lines(lines: list[str]) -> list[str]:
    bare = [line.rstrip("\r\n") for line in lines]
    masked = mask("\n".join(bare)).split("\n")
    if len(masked) != len(bare):  # A secret of several lines has become one placeholder.
        kept = set(masked)
        masked = [line if line in kept else "[masked]" for line in bare]
    shortened = (line if len(line) <= MAX_LINE_LENGTH else f"{line[:MAX_LINE_LENGTH]} [cut]" for line in masked)
    return list(map(with_invisibles_named, shortened))


@dataclass(frozen=True)
class ReviewedDiff:
    files: dict[str, ReviewedFile]
    parts: list[list[Part]]
    skipped: dict[str, str]  # The reason, by path.


def _reason_to_skip(row: Difference, base: Tree, head: Tree, may_send: Callable[[str], bool]) -> str:
    sides = [entry for entry in (base.entries.get(row.old_path), head.entries.get(row.path)) if entry]
    if not (may_send(row.path) and may_send(row.old_path)):
        return "models may not see it"
    if not sides:
        return "its name is not UTF-8"
    if (kind := classify(row.path)) not in ORDER:
        return str(kind)
    return "over 1 MB" if any(entry.size > MAX_FILE_BYTES for entry in sides) else ""


def _in_parts(files: list[ReviewedFile], skipped: dict[str, str]) -> list[list[Part]]:
    parts: list[list[Part]] = []
    remaining, limit = 0, f"over the limit of {settings.MAX_REVIEW_PARTS} parts (QUAD_MAX_REVIEW_PARTS)"
    for file in files:
        for number, piece in enumerate(file.pieces()):
            tokens = count_tokens(piece.text)
            if tokens > remaining:
                if len(parts) >= settings.MAX_REVIEW_PARTS:
                    skipped[file.path] = f"read only in part: the rest is {limit}" if number else limit
                    break
                parts.append([])
                remaining = PART_TOKENS
            parts[-1].append(piece)
            remaining -= tokens
    return parts


def read_diff(base: Tree, head: Tree, may_send: Callable[[str], bool]) -> ReviewedDiff:
    differences = base.differences(head, find_renames=True)
    skipped = {row.path: reason for row in differences if (reason := _reason_to_skip(row, base, head, may_send))}
    wanted = sorted((row for row in differences if row.path not in skipped), key=lambda row: _rank(row.path))
    most = settings.MAX_CHANGE_FILES
    skipped |= {row.path: f"over the limit of {most} files (QUAD_MAX_CHANGE_FILES)" for row in wanted[most:]}
    moved = {row.old_path: None for row in wanted[:most]} | {row.path: row.new for row in wanted[:most]}
    files = sorted(map(ReviewedFile, files_between(base, base.with_entries(moved))), key=lambda file: _rank(file.path))
    skipped |= {file.path: "binary" for file in files if file.is_binary}
    files = [file for file in files if not file.is_binary]
    return ReviewedDiff({file.path: file for file in files}, _in_parts(files, skipped), skipped)


def _rank(path: str) -> tuple[int, str]:
    return ORDER.index(classify(path)), path
