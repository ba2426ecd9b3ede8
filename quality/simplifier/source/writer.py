"""Writes a shortened chain from the pieces of the old one, so that what stays keeps its layout and comments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from gitops.edits import indent_of
from quality.simplifier.expressions import TRUE, Expression, Junction
from quality.simplifier.source.dialects import BLOCKS, COMMENTS, Dialect
from quality.simplifier.source.nodes import descendants, settings_in, statements_of, text_of
from quality.simplifier.source.reader import Arm, Chain, is_in_a_block

_LINE_WIDTH = 88
_DECLARATION = re.compile(r"declaration|definition|_item$|^preproc|^labeled")


class RewriteSkipped(Exception):
    """The logic allows a rewrite, but something else does not. The message completes "It was left, because"."""


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    code: str


@dataclass(frozen=True)
class Kept:
    arm: Arm
    condition: Expression | None  # None where it is as written.

    @property
    def is_unconditional(self) -> bool:
        return self.arm.condition is None or self.condition == TRUE


def indentation_at(source: bytes, offset: int) -> str:
    return indent_of(source[source.rfind(b"\n", 0, offset) + 1 : offset].decode())


def edited(source: bytes, start: int, end: int, edits: Sequence[Edit]) -> str:
    """A stretch of the source, with those of the edits that lie within it."""
    pieces = []
    for edit in sorted(edits, key=lambda edit: edit.start):
        if start <= edit.start and edit.end <= end:
            pieces += [source[start : edit.start].decode(), edit.code]
            start = edit.end
    return "".join(pieces) + source[start:end].decode()


def changed_part(chain: Chain, kept: Sequence[Kept]) -> tuple[Chain, list[Kept]]:
    """Without the statements at either end that stay as they are, as long as something is left to write."""
    statements, as_written = chain.statements, {one.arm for one in kept if one.condition is None}
    for end in (0, -1):
        while all(arm in as_written for arm in chain.arms if arm.statement == statements[end]):
            if not any(one.arm.statement in statements and one.arm.statement != statements[end] for one in kept):
                break
            statements.pop(end)
    arms = tuple(arm for arm in chain.arms if arm.statement in statements)
    return Chain(arms), [one for one in kept if one.arm in arms]


def _starts_with_a_word(node: Node) -> bool:
    return bool(re.match(r"[\w$]", text_of(node)))


class ChainWriter:
    def __init__(self, source: bytes, dialect: Dialect, chain: Chain, inner_edits: Sequence[Edit]) -> None:
        self.source, self.dialect, self.chain, self.inner_edits = source, dialect, chain, inner_edits
        self.is_python = dialect.name == "python"
        self.indentation = indentation_at(source, chain.start)
        first_body = statements_of(chain.arms[0].body)
        deeper = indentation_at(source, first_body[0].start_byte) if first_body else ""
        self.step = deeper.removeprefix(self.indentation) or "    "

    def write(self, kept: Sequence[Kept]) -> str:
        if not kept:
            return self._nothing()
        pieces = []
        for previous, current in zip([None, *kept], kept, strict=False):
            if previous and previous.arm.statement == current.arm.statement:
                pieces += [self._gap_before(current.arm), self._continuing(current)]
            else:
                opener = next(arm for arm in self.chain.arms if arm.statement == current.arm.statement)
                pieces += [self._gap_before(opener) if previous else "", self._opening(current)]
        return "".join(pieces)

    def _text(self, start: int, end: int) -> str:
        return edited(self.source, start, end, self.inner_edits)

    def _gap_before(self, arm: Arm) -> str:
        """Outside Python, this holds the `else` of an `else if`."""
        return self._text(self.chain.arms[self.chain.arms.index(arm) - 1].end, arm.start)

    def _opening(self, kept: Kept) -> str:
        if kept.is_unconditional:
            return self._unwrapped(kept.arm)
        return self._conditional(kept).removeprefix("el")

    def _continuing(self, kept: Kept) -> str:
        arm = kept.arm
        if arm.condition is None:
            return self._text(arm.start, arm.end)
        if kept.is_unconditional:
            return "else:" * self.is_python + self._text(arm.body_start, arm.end)
        return self._conditional(kept)

    def _conditional(self, kept: Kept) -> str:
        arm, node = kept.arm, kept.arm.condition
        if kept.condition is None or node is None:
            return self._text(arm.start, arm.end)
        head = self._text(arm.start, node.start_byte)
        space = " " * head[-1].isalpha()  # As after `if(a)` in Python.
        return head + space + self._condition(kept.condition) + self._text(node.end_byte, arm.end)

    def _condition(self, condition: Expression) -> str:
        notation, deeper = self.dialect.notation, f"\n{self.indentation}{self.step}"
        text = notation.write(condition)
        is_long = len(f"{self.indentation}elif {text}:") > _LINE_WIDTH and isinstance(condition, Junction)
        if not is_long and "\n" not in text:
            return text
        if self.is_python:
            return f"({deeper}{notation.write(condition, line_break=deeper)}\n{self.indentation})"
        return notation.write(condition, line_break=deeper + self.step * (self.dialect.name != "go"))

    def _unwrapped(self, arm: Arm) -> str:
        """The body alone. It keeps its braces where they could matter."""
        text = self._text(arm.body_start, arm.end)
        if arm.is_bare:
            return text
        has_long_string = any("string" in node.type and b"\n" in (node.text or b"") for node in descendants(arm.body))
        if self.is_python and has_long_string:
            raise RewriteSkipped("moving its body to the left would change a string")
        if not self.is_python:
            if arm.body.type not in BLOCKS:
                return text if self._can_lose_braces(arm) else f"{{ {text} }}"
            if has_long_string or not self._can_lose_braces(arm):
                return text
            text = text[1:-1]
        statements = statements_of(arm.body)
        deeper = indentation_at(self.source, statements[0].start_byte) if statements else self.indentation
        text = text.strip().replace(f"\n{deeper}", f"\n{self.indentation}")
        return text or self._nothing()

    def _can_lose_braces(self, arm: Arm) -> bool:
        statements, following = statements_of(arm.body), self.chain.following
        if not statements or not is_in_a_block(arm.statement, self.dialect) or not self._stands_apart():
            return False
        last = [node for node in descendants(arm.body) if node.type in COMMENTS or node == statements[-1]][-1]
        if last.type in COMMENTS and self._rest_of_line():
            return False
        if self.dialect.name == "rust" and not text_of(statements[-1]).endswith(";"):
            has_semicolon = text_of(self.chain.arms[-1].statement).endswith(";")
            if following or has_semicolon:
                return False
        return _starts_with_a_word(statements[0]) and not any(_DECLARATION.search(node.type) for node in statements)

    def _rest_of_line(self) -> bytes:
        return self.source[self.chain.end :].partition(b"\n")[0].strip()

    def _stands_apart(self) -> bool:
        """Where semicolons are optional, the next statement could otherwise be read as a part of the one before."""
        following = self.chain.following
        return following is None or (_starts_with_a_word(following) and not self._rest_of_line())

    def _nothing(self) -> str:
        statement = self.chain.arms[0].statement
        parent = statement.parent
        if self.is_python:
            is_first = parent is not None and settings_in(parent)[0] == statement
            # A string that came next would become the docstring, and a neighbour may be removed as well.
            return "pass" if is_first else ""
        is_plain = is_in_a_block(statement, self.dialect) and parent is not None and parent.type != "case_statement"
        return "" if is_plain and self._stands_apart() else "{}"
