"""The structured diff: what every form of reply becomes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from typing import Any, Self

DIVIDER = "======="


class Action(StrEnum):
    CREATE = "CREATE"
    MODIFY = "MODIFY"
    DELETE = "DELETE"
    RENAME = "RENAME"


@dataclass(frozen=True)
class Hunk:
    """Whole lines and what replaces them. Line numbers count from 1 in the original file, and are hints."""

    old: str
    new: str
    start_line: int | None = None
    end_line: int | None = None
    # Only a unified diff can insert without quoting, or add or drop the file's last line ending.
    insert_after: int | None = None
    final_newline: bool | None = None
    # A SEARCH/REPLACE block with several dividers is split at the first; the file shows which one was meant.
    divider_in_doubt: bool = False

    def as_json(self) -> dict[str, Any]:
        always = {
            "startLine": self.start_line,
            "endLine": self.end_line,
            "oldContent": self.old,
            "newContent": self.new,
        }
        return always | _present(
            insertAfterLine=self.insert_after,
            finalNewline=self.final_newline,
            dividerInDoubt=self.divider_in_doubt or None,
        )


@dataclass(frozen=True)
class FileEdit:
    path: str
    action: Action
    hunks: tuple[Hunk, ...] = ()
    content: str | None = None
    new_path: str | None = None
    language: str | None = None

    def as_json(self) -> dict[str, Any]:
        optional = _present(newPath=self.new_path, language=self.language, content=self.content)
        hunks = [hunk.as_json() for hunk in self.hunks]
        return {"path": self.path, "action": self.action.value, **optional, "hunks": hunks}

    def map_text(self, fn: Callable[[str], str]) -> Self:
        return replace(
            self,
            hunks=tuple(replace(hunk, old=fn(hunk.old), new=fn(hunk.new)) for hunk in self.hunks),
            content=None if self.content is None else fn(self.content),
        )


@dataclass(frozen=True)
class StructuredDiff:
    files: tuple[FileEdit, ...]
    explanation: str = ""
    validation_steps: tuple[str, ...] = ()
    extras: dict[str, Any] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        """The documented JSON shape, which `parse_reply` reads back to an equal diff."""
        return {
            "files": [edit.as_json() for edit in self.files],
            "explanation": self.explanation,
            "validation_steps": list(self.validation_steps),
            **self.extras,
        }

    def map_text(self, fn: Callable[[str, str], str]) -> Self:
        """A copy with every old, new and whole content passed through `fn(path, text)`."""
        return replace(self, files=tuple(edit.map_text(partial(fn, edit.path)) for edit in self.files))


def _present(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
