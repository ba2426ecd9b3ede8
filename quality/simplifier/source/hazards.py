"""Reasons not to rewrite a chain that have nothing to do with its logic."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from quality.simplifier.source.dialects import COMMENTS, FAR_REACHING, Dialect
from quality.simplifier.source.nodes import (
    always_exits,
    ancestors,
    descendants,
    function_around,
    is_given_a_value,
    statements_of,
    text_of,
)
from quality.simplifier.source.reader import Arm, Chain, is_in_a_block, output_of
from quality.simplifier.source.writer import Edit, Kept


def hazards(dialect: Dialect, chain: Chain, kept: Sequence[Kept], code: str, edits: Sequence[Edit]) -> Iterator[str]:
    """Each completes "It was left, because". `edits` are those already made in the file."""
    outputs = {output_of(one.arm) for one in kept}
    removed = [arm for arm in chain.arms if output_of(arm) not in outputs]
    is_total = bool(kept) and kept[-1].is_unconditional
    keeps_its_shape = bool(kept) and not kept[0].is_unconditional and is_total == bool(chain.default)
    statement = chain.arms[0].statement

    if not (is_in_a_block(statement, dialect) or keeps_its_shape or dialect.name == "rust"):
        yield "it is a part of another statement, without braces of its own"
    if any(ancestor.is_error for ancestor in ancestors(statement)):
        yield "the code around it does not parse"
    if any(node.type.startswith("preproc") for node in chain.nodes()):
        yield "it holds a preprocessor directive"
    if any(node.type in FAR_REACHING for arm in removed for node in descendants(arm.body)):
        yield "the branch that would go holds a declaration, a label or a yield that acts beyond it"
    tests = (node for arm in chain.arms if arm.condition for node in descendants(arm.condition))
    if removed and any(_is_a_switch(node, dialect) for node in tests):
        yield "it looks switched on or off on purpose"
    comments = (node for node in chain.nodes() if node.type in COMMENTS and node.start_byte < chain.end)
    if any(text_of(node).strip() not in code and not _is_in(removed, node) for node in comments):
        yield "a comment would be lost"
    if dialect.name == "java":
        yield from _java_hazards(chain, kept, removed, is_total)
    if dialect.name == "go":
        yield from (f"Go would refuse the unused name {name}" for name in _names_left_unused(chain, code, edits))


def _is_a_switch(node: Node, dialect: Dialect) -> bool:
    """As in `if (false && ready)`, and not as in `if (ready == false)`."""
    if node.parent is None or text_of(node) not in (dialect.notation.true, dialect.notation.false):
        return False
    return not any(child.type in ("==", "!=", "===", "!==", "is", "is not", ",") for child in node.parent.children)


def _is_in(arms: Sequence[Arm], node: Node) -> bool:
    return any(arm.body_start <= node.start_byte < arm.end for arm in arms)


def _java_hazards(chain: Chain, kept: Sequence[Kept], removed: Sequence[Arm], is_total: bool) -> Iterator[str]:
    def surely_ends(arm: Arm) -> bool:
        return all(
            node.type in ("expression_statement", "local_variable_declaration") for node in statements_of(arm.body)[-1:]
        )

    never_ended = chain.default and all(always_exits(arm.body) for arm in chain.arms)
    if is_total and not never_ended and not any(surely_ends(one.arm) for one in kept):
        yield "Java could refuse the code after it as unreachable"
    if removed and any(ancestor.type.startswith("try") for ancestor in ancestors(chain.arms[0].statement)):
        yield "Java could refuse a catch for an exception that only the dead branch throws"


def _names_left_unused(chain: Chain, code: str, edits: Sequence[Edit]) -> Iterator[str]:
    """The local variables and the packages whose last use would go."""
    statement = chain.arms[0].statement
    *_, declaration, root = statement, *ancestors(statement)
    body, function = declaration.child_by_field_name("body") or declaration, function_around(statement)
    parameters = set(re.findall(r"\w+", text_of(function.child_by_field_name("parameters")) if function else ""))
    spans = [(chain.start, chain.end), *((edit.start, edit.end) for edit in edits)]

    def uses(name: str, within: Node) -> list[Node]:
        nodes = (node for node in descendants(within) if _is_a_name(node) and text_of(node) == name)
        return [node for node in nodes if not any(start <= node.start_byte < end for start, end in spans)]

    remaining = set(re.findall(r"(?<![.\w])\w+", re.sub(r'"(?:\\.|[^"\\])*"|`[^`]*`|//.*', "", code)))
    old = [node for node in chain.nodes() if _is_a_name(node) and text_of(node) not in remaining]
    for name in sorted({text_of(node) for node in old}):
        nearby = uses(name, body)
        if any(map(is_given_a_value, nearby)):
            is_unused = all(map(is_given_a_value, nearby))
        else:
            may_be_a_package = name not in parameters and any(_is_a_qualifier(n) for n in old if text_of(n) == name)
            is_unused = may_be_a_package and not any(map(_is_a_qualifier, uses(name, root)))
        if is_unused:
            yield name


def _is_a_name(node: Node) -> bool:
    return node.type in ("identifier", "package_identifier")


def _is_a_qualifier(node: Node) -> bool:
    return node.parent is not None and node.parent.type in ("selector_expression", "qualified_type")
