"""One file's text, with LF line ends, and its syntax tree."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tree_sitter import Node

from gitops.edits import EditRefused, indent_of
from indexing.languages import SCRIPTS, Language, Outline, language_for, outline, parse
from quad.core.errors import InvalidInput
from quality.validation.changed_files import ChangedText
from quality.validation.syntax import find_syntax_errors

JVM = ("java", "kotlin")


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment") or node.type == "marginalia"


def walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def last_row(node: Node) -> int:
    """Some grammars take the line's end into a node."""
    row, column = node.end_point
    return row if column or row == node.start_point[0] else row - 1


@dataclass(frozen=True)
class Source:
    """Rows count from 0, as tree-sitter's do. Lines count from 1, as people's do."""

    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def data(self) -> bytes:
        return self.text.encode()

    @property
    def grammar(self) -> Language | None:
        found = language_for(self.path)
        return found if found and found.name != "markdown" else None

    @property
    def language(self) -> str:
        return self.grammar.name if self.grammar else ""

    @cached_property
    def root(self) -> Node:
        if self.grammar is None:
            raise InvalidInput(f"QUAD cannot read the language of {self.path}.", code="unknown_language")
        return parse(self.grammar, self.data).root_node

    @cached_property
    def outline(self) -> Outline:
        return outline(self.path, self.data)

    @cached_property
    def rows_in_strings(self) -> set[int]:
        """Rows that continue a string, whose indentation is part of its value."""
        strings = (node for node in walk(self.root) if "string" in node.type or "heredoc" in node.type)
        literals = (node for node in strings if node.type != "concatenated_string")
        return {row for node in literals for row in range(node.start_point[0] + 1, last_row(node) + 1)}

    @cached_property
    def indent_step(self) -> str:
        """One level of indentation, as this file writes it."""
        indents = [indent_of(line) for line in self.lines if line.strip() and not line.lstrip().startswith("*")]
        steps = Counter(inner[len(outer) :] for outer, inner in pairwise(indents) if len(inner) > len(outer))
        usual = "\t" if self.language == "go" else "  " if self.language in (*SCRIPTS, "ruby") else "    "
        return steps.most_common(1)[0][0] if steps else usual

    def offset(self, line: int, column: int) -> int:
        """Where a position is in `text`. Columns count UTF-16 units from 1, as editors do."""
        if not 1 <= line <= len(self.lines):
            raise InvalidInput(f"{self.path} has no line {line}.", field="line")
        before = self.lines[line - 1].encode("utf-16-le")[: 2 * (column - 1)].decode("utf-16-le", "ignore")
        return sum(len(earlier) + 1 for earlier in self.lines[: line - 1]) + len(before)

    def with_text(self, text: str) -> "Source":
        return Source(self.path, text)

    def with_rows(self, start: int, stop: int, lines: list[str]) -> "Source":
        return self.with_text("\n".join([*self.lines[:start], *lines, *self.lines[stop:]]))

    def with_bytes(self, start: int, stop: int, text: str) -> "Source":
        return self.with_text(self.data[:start].decode() + text + self.data[stop:].decode())

    def reindented(self, rows: range, indent: str, step: str) -> list[str]:
        """These rows, with the least indented at `indent` and each level below it one `step` further in."""
        movable = [row for row in rows if self.lines[row].strip() and row not in self.rows_in_strings]
        margin = min((len(indent_of(self.lines[row])) for row in movable), default=0)

        def moved(line: str) -> str:
            levels, spaces = divmod(len(indent_of(line)) - margin, len(self.indent_step))
            return indent + step * levels + " " * spaces + line.lstrip(" \t") if line.strip() else ""

        return [self.lines[row] if row in self.rows_in_strings else moved(self.lines[row]) for row in rows]


def require_valid_syntax(before: Source | None, after: Source) -> None:
    changed = ChangedText(after.path, after.path, before.text if before else None, after.text)
    for finding in find_syntax_errors(changed):
        if finding.is_syntax_error:
            line = after.lines[min(finding.line, len(after.lines)) - 1].strip()
            raise EditRefused(f"That would be a syntax error, at `{line[:120]}`. {finding.message}")


_FENCED = re.compile(r"^( {0,3})(`{3,}|~{3,})[^`\n]*\n(.*?)^\1\2[ \t]*$", re.MULTILINE | re.DOTALL)
_UNCLOSED = re.compile(r"\A\s*`{3,}[^`\n]*(?:\n|\Z)")


def code_in(reply: str) -> str:
    """The reply's longest fenced block, or all of a reply that has none."""
    reply = reply.replace("\r\n", "\n")
    blocks = [found[3] for found in _FENCED.finditer(reply)]
    return (max(blocks, key=len) if blocks else _UNCLOSED.sub("", reply)).strip("\n")


def unwrapped(reply: str) -> str:
    """Without a fence around the whole reply. For text that may hold fenced blocks of its own."""
    lines = reply.replace("\r\n", "\n").strip("\n").rstrip().split("\n")
    is_wrapped = len(lines) > 1 and _UNCLOSED.match(lines[0]) and re.fullmatch(r"\s*`{3,}", lines[-1])
    return "\n".join(lines[1:-1] if is_wrapped else lines)
