"""Small questions about a syntax tree."""

from collections.abc import Iterator

from tree_sitter import Node

from quality.simplifier.source.dialects import BLOCKS, COMMENTS, EXITS, FUNCTIONS

_BINDING_FIELDS = ("left", "pattern", "declarator", "name", "alias")
_BINDING_LISTS = ("expression_list", "tuple", "list", "as_pattern_target", "structured_binding_declarator")
_NEVER_BINDING = ("binary_expression", "binary_operator", "boolean_operator", "keyword_argument")


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def settings_in(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS and not child.is_extra]


def descendants(node: Node) -> Iterator[Node]:
    """The node itself, and every named node within it, in the order of the text."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def function_around(node: Node) -> Node | None:
    return next((ancestor for ancestor in ancestors(node) if ancestor.type in FUNCTIONS), None)


def statements_of(body: Node) -> list[Node]:
    if body.type not in BLOCKS:
        return [body]
    return [
        inner
        for part in settings_in(body)
        for inner in (settings_in(part) if part.type == "statement_list" else [part])
    ]


def is_exit(statement: Node) -> bool:
    inner = settings_in(statement) if statement.type == "expression_statement" else []
    return (inner[0] if inner else statement).type in EXITS


def always_exits(body: Node) -> bool:
    return any(is_exit(statement) for statement in statements_of(body)[-1:])


def is_given_a_value(name: Node) -> bool:
    """Whether this use of a name declares it or assigns to it."""
    parent = name.parent
    if parent is None or parent.type in _NEVER_BINDING:
        return False
    if "pattern" in parent.type or "declarator" in parent.type:
        return name != parent.child_by_field_name("value")
    if parent.type in _BINDING_LISTS:
        return is_given_a_value(parent)
    return any(name in parent.children_by_field_name(field) for field in _BINDING_FIELDS)
