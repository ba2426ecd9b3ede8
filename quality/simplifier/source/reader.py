"""Finds the chains in a syntax tree: `if` with its `else if`s, and runs of `if`s that each leave the block."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tree_sitter import Node

from quality.simplifier.source.dialects import COMMENTS, Dialect
from quality.simplifier.source.nodes import always_exits, descendants, is_exit, settings_in, statements_of, text_of


@dataclass(frozen=True)
class Arm:
    """One `if`, `else if` or `else`, or the `return` that follows a chain and so serves as its `else`."""

    statement: Node  # Where it belongs in its block. An `else if` shares this with its `if`.
    start: int  # The offset of its `if` or `elif`; without a condition, of its `else`.
    condition: Node | None
    body: Node
    body_start: int  # Just after Python's colon, or else where the body starts.
    is_fixed: bool = False  # Its head declares something, or is not an ordinary condition.

    @property
    def end(self) -> int:
        return self.body.end_byte

    @property
    def is_bare(self) -> bool:
        return self.body == self.statement


@dataclass(frozen=True)
class Chain:
    arms: tuple[Arm, ...]

    @property
    def start(self) -> int:
        return self.arms[0].start

    @property
    def end(self) -> int:
        return self.arms[-1].end

    @property
    def statements(self) -> list[Node]:
        return list(dict.fromkeys(arm.statement for arm in self.arms))

    @property
    def default(self) -> Arm | None:
        return self.arms[-1] if self.arms[-1].condition is None else None

    @property
    def following(self) -> Node | None:
        """The next statement in the block."""
        node = self.arms[-1].statement.next_named_sibling
        while node and node.type in COMMENTS:
            node = node.next_named_sibling
        return node

    def nodes(self) -> Iterator[Node]:
        for statement in self.statements:
            yield from descendants(statement)

    def split(self) -> list["Chain"]:
        """A chain for each `if` statement."""
        groups = [tuple(arms) for _, arms in groupby(self.arms, key=lambda arm: arm.statement)]
        return [Chain(arms) for arms in groups if arms[0].condition]


def find_chains(root: Node, dialect: Dialect) -> Iterator[Chain]:
    seen: set[Node] = set()
    for node in descendants(root):
        if node.type == dialect.if_node and node not in seen and not node.has_error:
            arms = list(_arms(node, dialect, seen))
            latest = arms
            while arms[-1].condition and all(always_exits(arm.body) for arm in latest):
                if not (latest := _continuation(arms[-1].statement, dialect, seen)):
                    break
                arms = arms + latest
            yield Chain(tuple(arms))


def _continuation(statement: Node, dialect: Dialect, seen: set[Node]) -> list[Arm]:
    following = statement.next_named_sibling
    if not following or following.has_error or not is_in_a_block(statement, dialect):
        return []
    inner = (
        settings_in(following)[0] if dialect.name == "rust" and following.type == "expression_statement" else following
    )
    if inner.type == dialect.if_node:
        return list(_arms(inner, dialect, seen))
    if is_exit(following):
        return [Arm(following, following.start_byte, None, following, following.start_byte)]
    return []


def is_in_a_block(statement: Node, dialect: Dialect) -> bool:
    """Whether it stands by itself in a list of statements. Under Rust's `#[cfg]`, it may not be there at all."""
    previous = statement.prev_named_sibling
    while previous and previous.type in COMMENTS:
        previous = previous.prev_named_sibling
    has_attribute = previous is not None and previous.type == "attribute_item"
    return statement.parent is not None and statement.parent.type in dialect.statement_lists and not has_attribute


def _arms(first: Node, dialect: Dialect, seen: set[Node]) -> Iterator[Arm]:
    statement = first.parent if first.parent and first.parent.type == "expression_statement" else first
    if dialect.name == "python":
        for clause in (first, *first.children_by_field_name("alternative")):
            body = clause.child_by_field_name("consequence") or _field(clause, "body")
            colon = next(child for child in clause.children if child.type == ":")
            yield Arm(statement, clause.start_byte, clause.child_by_field_name("condition"), body, colon.end_byte)
        return
    node = first
    while True:
        seen.add(node)
        condition, body = _field(node, "condition"), _field(node, "consequence")
        inner = settings_in(condition) if dialect.brackets_conditions else [condition]
        is_plain = len(inner) == 1 and not node.child_by_field_name("initializer")
        is_fixed = not is_plain or _declares(inner[0]) or any(child.type == "constexpr" for child in node.children)
        yield Arm(statement, node.start_byte, inner[-1] if inner else condition, body, body.start_byte, is_fixed)
        if (alternative := node.child_by_field_name("alternative")) is None:
            return
        keyword = next(child for child in node.children if child.type in ("else", "else_clause"))
        node = settings_in(alternative)[0] if alternative.type == "else_clause" else alternative
        if node.type != dialect.if_node:
            yield Arm(statement, keyword.start_byte, None, node, node.start_byte)
            return


def _field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child, "The grammar requires it, and the node has no error."
    return child


def _declares(condition: Node) -> bool:
    return condition.type in ("let_condition", "let_chain", "declaration") or any(
        (node.type == "instanceof_expression" and len(settings_in(node)) > 2) or node.type == "record_pattern"
        for node in descendants(condition)
    )


def output_of(arm: Arm) -> str:
    """Equal for arms that do the same and say the same. Arms with different comments are different cases."""
    if arm.is_fixed:
        return f"at {arm.start}"
    around = arm.body.parent.children if arm.body.parent and not arm.is_bare else []
    inside = [node for node in around if node.type in COMMENTS and arm.body_start <= node.start_byte < arm.end]
    comments = [*inside, *(node for node in descendants(arm.body) if node.type in COMMENTS)]
    return repr([text_of(node) for node in (*statements_of(arm.body), *comments)])
