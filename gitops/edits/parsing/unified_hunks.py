"""Reads the hunks of a unified diff. Models miscount, so counts only settle doubts about where a body ends."""

import re
from dataclasses import dataclass, field

from gitops.edits.diff import Hunk
from gitops.edits.errors import EditRefused, cut_off
from gitops.edits.parsing.cursor import Cursor

_RANGES = re.compile(r"@@ ?-([0-9]{1,12})(?:,([0-9]{1,12}))? \+([0-9]{1,12})(?:,([0-9]{1,12}))?(?![0-9])")
_NEVER_BODY = ("@@", "```", "~~~", "diff --git ", "diff -u", "diff -r", "diff -N", "Index: ")
_MARKS = (" ", "+", "-", "\\")
_BLANK_LINES = re.compile(r"(?>\r?\n)*+")
# What follows a diff and looks like more of it: a bulleted list after a blank line, or a mailed patch's signature.
_AFTERWORD = re.compile(r"\n++(?:---\n|(?>- (?:[\w`]|\*\*)[^\n]*+(?:\n|\Z)){1,50}+)(?![-+ @])|-- \n\d")


@dataclass
class _Body:
    """A hunk's two sides so far, and how many lines its header promised for each."""

    counts: tuple[int, int] | None
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    last_mark: str = ""
    unended: set[str] = field(default_factory=set)  # The marks of the lines said to have no newline.

    @property
    def final_newline(self) -> bool | None:
        """What the hunk changes about the file's last line ending, if anything."""
        return "-" in self.unended if self.unended in ({"-"}, {"+"}) else None

    @property
    def is_complete(self) -> bool:
        return self.counts == (len(self.old), len(self.new))

    @property
    def is_short(self) -> bool:
        return self.counts is not None and (len(self.old) < self.counts[0] or len(self.new) < self.counts[1])

    def add(self, line: str) -> None:
        mark, text = (line[0], line[1:]) if line.startswith(_MARKS) else (" ", line)
        if line.startswith("\\ "):  # "\ No newline at end of file", about the line before it
            self.unended.add(self.last_mark)
            return
        if mark == "\\":
            mark, text = " ", line
        if mark != "+":
            self.old.append(f"{text}\n")
        if mark != "-":
            self.new.append(f"{text}\n")
        self.last_mark = mark


def at_file_names(cursor: Cursor) -> bool:
    return cursor.peek().startswith("--- ") and cursor.peek(1).startswith("+++ ")


def read_hunks(cursor: Cursor, path: str, *, fenced: bool) -> tuple[Hunk, ...]:
    hunks: list[Hunk] = []
    growth = 0
    _skip_blank_lines(cursor)
    while cursor.peek().startswith("@@"):
        ranges = _RANGES.match(cursor.take())
        body = _Body(counts=(int(ranges[2] or 1), int(ranges[4] or 1)) if ranges else None)
        _read_body(cursor, body, fenced=fenced)
        if _may_be_cut(body, cursor):
            raise cut_off(f"in hunk {len(hunks) + 1} for {path}, going by its counts or its unended last line")
        if not body.old and not body.new:
            raise EditRefused(f"{path}, hunk {len(hunks) + 1}: no lines follow the @@ header.")
        hunks.append(_hunk(body, ranges, growth))
        growth += len(body.new) - len(body.old)
    return tuple(hunks)


def _read_body(cursor: Cursor, body: _Body, *, fenced: bool) -> None:
    while not (body.is_complete and not fenced and _AFTERWORD.match(cursor.text, cursor.position)):
        blanks = _skip_blank_lines(cursor)
        ended = _at_body_end(cursor, body, fenced=fenced)
        # Blank lines inside a body are context that lost its space. After one, they are only if the counts agree.
        if not ended or body.counts == (len(body.old) + blanks, len(body.new) + blanks):
            for _ in range(blanks):
                body.add(" ")
        if ended:
            return
        body.add(cursor.take())


def _at_body_end(cursor: Cursor, body: _Body, *, fenced: bool) -> bool:
    line = cursor.peek()
    if cursor.at_end or line.startswith(_NEVER_BODY):
        return True
    if at_file_names(cursor) and (cursor.peek(2) or cursor.peek(3)).startswith("@@"):
        # Removing "-- a" and adding "++ b" looks just like the next file's header.
        completes_body = body.counts == (len(body.old) + 1, len(body.new) + 1)
        return not completes_body or line.startswith(("--- a/", "--- /dev/null"))
    if line.startswith(_MARKS):
        return False
    # This is prose, or context without its space. Taking it for context is safe: the file must then confirm it.
    return body.is_complete or not (fenced or (body.is_short and cursor.peek(1).startswith(_MARKS)))


def _may_be_cut(body: _Body, cursor: Cursor) -> bool:
    if not cursor.at_end:
        return body.is_short and body.last_mark != " " and _stops_midway(body)
    if cursor.text.endswith("\n") or body.last_mark in body.unended:
        return body.is_short
    return body.last_mark == "+" or not body.is_complete


def _stops_midway(body: _Body) -> bool:
    """Tells a body that lost its end from one that was miscounted: brackets are left open, or nothing replaces."""
    if body.last_mark == "-" and body.counts and body.counts[0] == len(body.old):
        return True
    old, new = "".join(body.old), "".join(body.new)
    return any(old.count(a) - old.count(b) < new.count(a) - new.count(b) for a, b in ("()", "[]", "{}"))


def _hunk(body: _Body, ranges: re.Match[str] | None, growth: int) -> Hunk:
    old, new = "".join(body.old), "".join(body.new)
    if not ranges:
        return Hunk(old, new, final_newline=body.final_newline)
    start = int(ranges[1])
    if body.old:
        return Hunk(old, new, start, start + len(body.old) - 1, final_newline=body.final_newline)
    # With nothing quoted, only numbers that agree with each other can place the lines.
    trusted = start > 0 and body.is_complete and int(ranges[3]) == start + growth + 1
    return Hunk(old, new, insert_after=start if trusted else None, final_newline=body.final_newline)


def _skip_blank_lines(cursor: Cursor) -> int:
    blanks = _BLANK_LINES.match(cursor.text, cursor.position)
    if not blanks or cursor.at_end:
        return 0
    cursor.position = blanks.end()
    return blanks[0].count("\n")
