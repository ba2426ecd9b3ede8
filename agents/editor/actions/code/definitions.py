"""Finds the symbol that an action is about, and what stands above it."""

import re
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node, QueryCursor

from agents.editor.actions.code.sources import Source, is_comment, last_row
from gitops.edits import indent_of
from indexing.languages import Symbol
from indexing.languages.outlines import CALLABLE_KINDS
from quad.core.errors import InvalidInput

# These belong to a definition although the grammar puts them around it, or beside it.
_WRAPPERS = ("decorated_definition", "export_statement", "template_declaration")
_ATTRIBUTES = ("attribute_item", "decorator")


@dataclass(frozen=True)
class Definition:
    source: Source
    symbol: Symbol

    def __str__(self) -> str:
        return self.symbol.qualified_name

    @property
    def is_callable(self) -> bool:
        return self.symbol.kind in CALLABLE_KINDS

    @property
    def text(self) -> str:
        return "\n".join(self.source.lines[self.symbol.start_line - 1 : self.symbol.end_line])

    @property
    def indent(self) -> str:
        return indent_of(self.source.lines[self.symbol.start_line - 1])

    @property
    def shares_its_line(self) -> bool:
        """Another definition begins earlier on its first line."""
        symbols = self.source.outline.symbols
        return next(one for one in symbols if one.start_line == self.symbol.start_line) != self.symbol

    @cached_property
    def node(self) -> Node:
        assert self.source.grammar is not None
        cursor = QueryCursor(self.source.grammar.outline_query)
        cursor.set_point_range((self.symbol.start_line - 1, 0), (self.symbol.end_line, 0))
        return next(
            nodes[0]
            for _, captures in cursor.matches(self.source.root)
            if "name" in captures and self.symbol.name.encode() in (captures["name"][0].text or b"")
            for kind, nodes in captures.items()
            if kind not in ("name", "owner") and not kind.startswith("_") and self._is_spanned_by(nodes[0])
        )

    def _is_spanned_by(self, node: Node) -> bool:
        outer = node.parent if node.parent and node.parent.type in _WRAPPERS else node
        return (outer.start_point[0] + 1, last_row(node) + 1) == (self.symbol.start_line, self.symbol.end_line)

    @cached_property
    def preamble(self) -> list[Node]:
        """The comments and attributes on the lines directly above it, from the top down."""
        found: list[Node] = []
        row = self.symbol.start_line - 2
        while row >= 0 and (node := self._remark_ending_on(row)):
            found.insert(0, node)
            row = node.start_point[0] - 1
        return found

    def _remark_ending_on(self, row: int) -> Node | None:
        lines = self.source.lines
        column = len(indent_of(lines[row]))
        node = self.source.root.descendant_for_point_range((row, column), (row, column + 1))
        while node and not (is_comment(node) or node.type in _ATTRIBUTES):
            node = node.parent
        if node is None or not lines[row].strip() or last_row(node) != row:
            return None
        starts_its_line = node.start_point[1] == len(indent_of(lines[node.start_point[0]]))
        ends_its_line = node.end_point[0] > row or not lines[row].encode()[node.end_point[1] :].strip()
        return node if starts_its_line and (ends_its_line or not is_comment(node)) else None


def definition_at(source: Source, line: int) -> Definition | None:
    """The innermost one. A comment directly above a definition counts as part of it."""
    if source.grammar is None:
        return None
    if source.language == "python" and source.lines[line - 1].isspace():  # The grammar ends a block at its last code.
        line = next((row + 1 for row in reversed(range(line)) if source.lines[row].strip()), line)
    symbols = source.outline.symbols
    if below := next((symbol for symbol in symbols if symbol.start_line > line), None):
        following = Definition(source, below)
        if following.preamble and following.preamble[0].start_point[0] < line:
            return following
    around = [symbol for symbol in symbols if symbol.start_line <= line <= symbol.end_line]
    starting_here = [symbol for symbol in around if symbol.start_line == line]
    return Definition(source, starting_here[0] if starting_here else around[-1]) if around else None


def definitions_named(source: Source, name: str) -> list[Definition]:
    dotted = re.sub("#|::", ".", name)
    exact = [symbol for symbol in source.outline.symbols if symbol.qualified_name == dotted]
    ending = [symbol for symbol in source.outline.symbols if symbol.qualified_name.endswith(f".{dotted}")]
    return [Definition(source, symbol) for symbol in exact or ending]


def definition_named(source: Source, name: str, *, near: int = 0) -> Definition:
    """`near` is a line, which chooses among several."""
    found = definitions_named(source, name)
    if not found:
        raise InvalidInput(f"{source.path} defines nothing named {name}.", code="no_symbol")
    if len(found) > 1 and not near:
        lines = ", ".join(str(one.symbol.start_line) for one in found[:10])
        raise InvalidInput(f"{source.path} defines {name} on lines {lines}. Give `line` too.", code="no_symbol")
    return min(found, key=lambda one: max(one.symbol.start_line - near, near - one.symbol.end_line, 0))
