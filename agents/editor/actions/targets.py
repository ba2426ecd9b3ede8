"""What an action is pointed at: a file, and in it a cursor, a selection or a symbol."""

from dataclasses import dataclass
from functools import cached_property

from django.conf import settings
from django.template.defaultfilters import filesizeformat

from agents.editor.actions.code.definitions import Definition, definition_at, definition_named
from agents.editor.actions.code.sources import Source
from gitops.drafts.text import editor_text
from gitops.edits import decode_text
from gitops.git.trees import Tree
from quad.core.errors import InvalidInput, NotFound, TooLarge

END_OF_LINE = 10**9


@dataclass(frozen=True)
class Pointer:
    """Lines and columns count from 1, and 0 means not given. With `end_line` it is a selection."""

    path: str = ""
    symbol: str = ""
    line: int = 0
    column: int = 0
    end_line: int = 0
    end_column: int = 0


def read_source(tree: Tree, path: str) -> Source:
    if path not in tree:
        raise NotFound(f"There is no file {path}.")
    if tree.entries[path].size > settings.MAX_INDEXED_FILE_BYTES:
        limit = filesizeformat(settings.MAX_INDEXED_FILE_BYTES)
        raise TooLarge(f"{path} is over the limit of {limit} (QUAD_MAX_INDEXED_FILE_BYTES), so actions leave it alone.")
    decoded = decode_text(tree[path])
    if decoded is None:
        raise InvalidInput(f"{path} is a binary file.", code="binary_file")
    return Source(path, editor_text(decoded))


@dataclass(frozen=True)
class Target:
    source: Source
    pointer: Pointer

    @cached_property
    def span(self) -> tuple[int, int]:
        """The selection's offsets in the text. They are equal for a cursor."""
        at = self.pointer
        start = self.source.offset(self.line, at.column or 1)
        end = self.source.offset(at.end_line, at.end_column or END_OF_LINE) if at.end_line else start
        if end < start:
            raise InvalidInput("The selection ends before it starts.", field="end_line")
        return start, end

    @property
    def selection(self) -> str:
        return self.source.text[slice(*self.span)]

    @cached_property
    def line(self) -> int:
        if self.pointer.symbol and not self.pointer.line:
            return definition_named(self.source, self.pointer.symbol).symbol.start_line
        return self.pointer.line or 1

    @cached_property
    def definition(self) -> Definition | None:
        if self.pointer.symbol:
            return definition_named(self.source, self.pointer.symbol, near=self.pointer.line)
        blank_lines = self.selection[: len(self.selection) - len(self.selection.lstrip())].count("\n")
        return definition_at(self.source, self.line + blank_lines) if self.pointer.line else None

    def require_definition(self) -> Definition:
        if not self.source.language:
            raise InvalidInput(f"QUAD cannot read the language of {self.source.path}.", code="unknown_language")
        if self.definition is None:
            advice = "Put the cursor in one." if self.pointer.line else "Give `line` or `symbol`."
            raise InvalidInput(f"There is no function or class at that place. {advice}", code="no_symbol")
        return self.definition

    @property
    def lines(self) -> tuple[int, int]:
        """The first and last of the selection, or else of the symbol, or else of the file."""
        if self.selection:
            return self.line, self.line + self.selection.removesuffix("\n").count("\n")
        if self.definition:
            return self.definition.symbol.start_line, self.definition.symbol.end_line
        return 1, max(len(self.source.lines) - self.source.text.endswith("\n"), 1)

    def __str__(self) -> str:
        if self.selection:
            return "lines {}-{} of {}".format(*self.lines, self.source.path)
        return f"{self.definition} in {self.source.path}" if self.definition else self.source.path
