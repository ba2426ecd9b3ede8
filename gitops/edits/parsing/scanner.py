"""Scans a reply once, separating edits from prose and reasoning.

Whatever starts first is read to its end, so a fence, tag or marker inside an edit stays part of that edit.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from gitops.edits.diff import Action, FileEdit
from gitops.edits.errors import EditRefused, cut_off
from gitops.edits.parsing.blocks import read_block, starts_block
from gitops.edits.parsing.cursor import Cursor
from gitops.edits.parsing.file_names import names_above
from gitops.edits.parsing.loose_json import UNSTORABLE, BadJson, ObjectReader, UnfinishedJson
from gitops.edits.parsing.unified import read_diff, starts_diff
from gitops.edits.paths import clean_path

_TAG = "think|thinking|thought|reasoning"
_REASONING_START = re.compile(rf"[ \t]*+<({_TAG})>", re.IGNORECASE)
# Some chat templates write the opening tag themselves, so that the reply has only the closing one.
_REASONING_END = re.compile(
    rf"^</(?:{_TAG})>|(?<! )</(?:{_TAG})>(?=[ \t]*+(?:$|\{{|```))", re.IGNORECASE | re.MULTILINE
)
_REASONING_END_LINE = re.compile(rf"^</(?:{_TAG})>$", re.IGNORECASE | re.MULTILINE)
_OBJECT_START = re.compile(r"""\{\s*+(?:["']|/[/*]|\w++\s*+:|\Z)""")
_REASONING_AFTER_PROSE = rf"(?<=[.:!] )<(?:{_TAG})>(?! )|<(?:{_TAG})>$"
_LANDMARK = re.compile(
    rf"\n|{_OBJECT_START.pattern}|(?P<end>{_REASONING_END.pattern})|(?P<start>{_REASONING_AFTER_PROSE})",
    re.IGNORECASE | re.MULTILINE,
)
_SKETCH = re.compile(r'\{\s*+"\w++"\s*+:[\s\[{]*+(?:\.\.\.|…)')  # {"files": [...]} describes the form and is no answer.
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)([^`]*+)|[^`]++(`{3,}+)(\w++)\s*+")
_EDIT_START = re.compile(r"[ \t]*+(?:<<|--|diff)")
_COST_OF_A_FALSE_START = 50
_REREADINGS = 3
_REREAD_FREELY = 100_000


@dataclass
class Findings:
    objects: list[dict[str, Any]] = field(default_factory=list)
    blocks: list[FileEdit] = field(default_factory=list)
    diffs: list[FileEdit] = field(default_factory=list)
    # The lines before the first answer, between each two, and after the last.
    gaps: list[list[str]] = field(default_factory=lambda: [[]])
    open_fence: str = ""
    has_broken_object: bool = False


def scan(reply: str, keys: Collection[str], *, edits: bool) -> Findings:
    """Finds the JSON objects that have one of `keys` and, with `edits`, the blocks and unified diffs."""
    if UNSTORABLE.search(reply):
        raise EditRefused("The reply holds NUL or half of a surrogate pair. Send plain text.")
    if reply.count("\r\n") == reply.count("\n"):
        reply = reply.replace("\r\n", "\n")
    return _Scanner(reply.removeprefix("\ufeff"), keys, edits=edits).run()


class _Scanner:
    def __init__(self, reply: str, keys: Collection[str], *, edits: bool) -> None:
        self.cursor = Cursor(reply)
        self.keys = keys
        self.edits = edits
        self.found = Findings()
        # False starts are read again from their second character. The allowance keeps the whole scan linear.
        self.allowance = _REREADINGS * len(reply) + _REREAD_FREELY

    def run(self) -> Findings:
        while not self.cursor.at_end:
            start = self.cursor.position
            try:
                self._step()
            except EditRefused:
                end = _REASONING_END_LINE.search(self.cursor.text, start)
                if not end or self.allowance < 0:
                    raise
                self._spend(self.cursor.position - start)
                self._forget_drafts(end.end())
        return self.found

    def _step(self) -> None:
        cursor = self.cursor
        at_line_start = self.edits and cursor.text[cursor.position - 1 : cursor.position] in ("", "\n", ">")
        if tag := _REASONING_START.match(cursor.text, cursor.position):
            self._skip_reasoning(tag)
        elif at_line_start and self._read_edit():
            self.found.gaps.append([])
        else:
            self._read_prose()

    def _skip_reasoning(self, tag: re.Match[str]) -> None:
        end = re.compile(f"</{tag[1]}>", re.IGNORECASE).search(self.cursor.text, tag.end())
        if not end:
            raise cut_off(f"inside <{tag[1]}>, before any answer")
        self.cursor.position = end.end()

    def _forget_drafts(self, position: int) -> None:
        self.found = Findings()
        self.cursor.position = position

    def _read_edit(self) -> bool:
        if not _EDIT_START.match(self.cursor.text, self.cursor.position):
            return False
        if starts_block(self.cursor.peek()):
            path = self._block_path()
            self.found.blocks.append(FileEdit(path, Action.MODIFY, (read_block(self.cursor, path),)))
        elif starts_diff(self.cursor):
            self.found.diffs.append(read_diff(self.cursor, fenced=bool(self.found.open_fence)))
        else:
            self._spend(len(self.cursor.peek()) + len(self.cursor.peek(1)))
            return False
        return True

    def _block_path(self) -> str:
        names = names_above(self.found.gaps[-1])
        if len(names) == 1:
            return clean_path(names.pop())
        if not names and self.found.blocks:
            return self.found.blocks[-1].path
        raise EditRefused(
            "It is unclear which file a SEARCH/REPLACE block is for. Put the path alone on the line above."
        )

    def _read_prose(self) -> None:
        """Reads to the end of the line, or as far as an answer or a reasoning tag that comes before it."""
        text, start = self.cursor.text, self.cursor.position
        position = start
        while (landmark := _LANDMARK.search(text, position)) and landmark[0] != "\n":
            if landmark["start"]:
                self.found.gaps[-1].append(text[start : landmark.start()])
                self.cursor.position = landmark.start()
                return
            if landmark["end"]:
                self._forget_drafts(landmark.end())
                return
            answer, position = self._read_object(landmark.start())
            if answer is not None:
                self.found.gaps[-1].append(text[start : landmark.start()])
                self.found.gaps.append([])
                self.found.objects.append(answer)
                self.cursor.position = position
                return
        end = landmark.start() if landmark else len(text)
        self._note_fence(text[start:end])
        self.found.gaps[-1].append(text[start:end])
        self.cursor.position = end + 1

    def _read_object(self, start: int) -> tuple[dict[str, Any] | None, int]:
        """The object that starts here, if it is an answer, and where to go on reading."""
        text = self.cursor.text
        reader = ObjectReader(text, start)
        try:
            value = reader.read()
        except BadJson as error:
            self._spend(reader.position - start + _COST_OF_A_FALSE_START)
            is_answer = not reader.keys.isdisjoint(self.keys) and not _SKETCH.match(text, start)
            if isinstance(error, UnfinishedJson) and (is_answer or self._ends_in_first_key(start)):
                raise cut_off("inside its JSON") from None
            if not is_answer:
                self.found.has_broken_object |= bool(reader.keys) and '"' in text[start : reader.position]
                return None, start + 1
            before = text[max(start, reader.position - 60) : reader.position + 1]
            raise EditRefused(f"The JSON is malformed at the end of {before!r}: {error}.") from None
        return (None if reader.keys.isdisjoint(self.keys) else value), reader.position

    def _ends_in_first_key(self, start: int) -> bool:
        rest = self.cursor.text[start + 1 :].strip()
        return bool(rest) and any(f'"{key}"'.startswith(rest) for key in self.keys)

    def _note_fence(self, line: str) -> None:
        if fence := _FENCE.fullmatch(line):
            marks, label = fence[1] or fence[3], (fence[2] or fence[4] or "").strip()
            if not self.found.open_fence:
                self.found.open_fence = marks
            elif not label and marks.startswith(self.found.open_fence):
                self.found.open_fence = ""

    def _spend(self, characters: int) -> None:
        self.allowance -= characters
        if self.allowance < 0:
            raise EditRefused("The reply is full of answers that start and never finish. Send one complete answer.")
