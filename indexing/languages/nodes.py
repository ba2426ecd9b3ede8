"""Shapes that the grammars have in common."""

import re
from collections.abc import Iterator

from tree_sitter import Node


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NAMES = word_set(
    "name constant variable_name instance_variable simple_symbol hash_key_symbol implicit_parameter "
    "shorthand_property_identifier_pattern"
)
_KEYWORD_NAMES = word_set("this self super base crate this_expression super_expression relative_scope")
CALLS = word_set(
    "call call_expression method_invocation invocation_expression function_call_expression member_call_expression "
    "nullsafe_member_call_expression scoped_call_expression new_expression object_creation_expression "
    "composite_literal struct_expression constructor_invocation primary_constructor_base_type"
)
_GENERICS = word_set("generic_type generic_name generic_function template_type template_function template_method")
_QUALIFIED = word_set(
    "attribute dotted_name member_type member_expression nested_identifier nested_type_identifier field_access "
    "scoped_identifier scoped_type_identifier navigation_expression user_type member_access_expression qualified_name "
    "nullsafe_member_access_expression class_constant_access_expression namespace_name selector_expression "
    "qualified_type field_expression qualified_identifier scope_resolution member_binding_expression"
)
_WRAPPERS = word_set(
    "type type_annotation parenthesized_expression await await_expression pointer_type reference_type nullable_type "
    "optional_type named_type non_null_expression unary_expression reference_expression pointer_expression "
    "try_expression struct_specifier union_specifier class_specifier dynamic_type abstract_type type_elem "
    "type_descriptor delegation_specifier cast_expression as_expression type_assertion_expression "
    "parameter_declaration type_query"
)
_FIRST_OF = word_set("expression_list parameter_list explicit_delegation")
_LITERAL = re.compile(r"string|integer|float|number|^(?:list|set|tuple|dictionary|hash)|array|slice_type|map_type")
_NOT_BOUND_IN = word_set(
    "attribute subscript member_expression subscript_expression index_expression selector_expression call "
    "element_reference scoped_identifier range_pattern macro_invocation operator_name template_argument_list decorator"
)
_NOT_BOUND_AS = word_set("type value right key size scope parameters default_value condition")


def text_of(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    return text[1:] if node.type == "simple_symbol" else text


def is_name(node: Node) -> bool:
    is_leaf_identifier = node.type.endswith("identifier") and not node.named_child_count
    return is_leaf_identifier or node.type in _NAMES or node.type in _KEYWORD_NAMES


def is_literal(node: Node) -> bool:
    return bool(_LITERAL.search(node.type)) or node.type in ("predefined_type", "primitive_type")


def ancestors(node: Node) -> Iterator[Node]:
    """The node first."""
    current: Node | None = node
    while current is not None:
        yield current
        current = current.parent


def names_within(node: Node) -> list[Node]:
    found, pending = [], [node]
    while pending:
        if is_name(current := pending.pop()):
            found.append(current)
        else:
            pending += reversed(current.named_children)
    return found


def bound_names(pattern: Node) -> Iterator[Node]:
    """The names that a pattern, a parameter or a C declarator introduces."""
    pending = [pattern]
    while pending:
        node = pending.pop()
        if is_name(node):
            yield node
        elif node.type not in _NOT_BOUND_IN:
            for index, child in enumerate(node.children):
                role = node.field_name_for_child(index)
                is_label = role == "name" and node.type == "field_pattern" and child.type == "field_identifier"
                is_inner_pattern = role == "value" and node.type == "pair_pattern"
                if child.is_named and not is_label and (role not in _NOT_BOUND_AS or is_inner_pattern):
                    pending.append(child)


def whole_name(name: Node) -> Node:
    """The name with its type arguments, or with the rest of a C++ path, which nests to the right."""
    while (parent := name.parent) is not None and (
        parent.type == "destructor_name"
        or (parent.start_byte == name.start_byte and parent.type in {*_GENERICS, "qualified_identifier"})
    ):
        name = parent
    return name


def access_of(name: Node, separators: tuple[str, ...]) -> tuple[str, Node | None]:
    """For `a.b` and its like, the separator before the name and the receiver before that.

    Going by tokens also works in a Rust macro's arguments, which have no other structure.
    """
    before = _previous(whole_name(name))
    if before is None or before.end_byte - before.start_byte > 3 or text_of(before) not in separators:
        return "", None
    receiver = _previous(before)
    return text_of(before), receiver if receiver is not None and (receiver.is_named or is_name(receiver)) else None


def _previous(node: Node) -> Node | None:
    before = node.prev_sibling
    while before is not None and (before.is_extra or before.type == "type_arguments"):
        before = before.prev_sibling
    return before


def core_of(node: Node) -> tuple[Node, Node | None]:
    """The name, or whatever else, that an expression or a type comes down to, and the call that it passes through."""
    call = None
    while not is_name(node) and (inner := _inner(node)) is not None:
        call = node if node.type in CALLS else call
        node = inner
    return node, call


def _inner(node: Node) -> Node | None:
    parts = [child for child in node.named_children if not child.is_extra and child.type != "type_arguments"]
    if not parts:
        return None
    if node.type in CALLS:
        roles = (node.child_by_field_name(role) for role in ("function", "method", "name", "constructor", "type"))
        return next((child for child in roles if child is not None), parts[0])
    if node.type in _GENERICS or node.type in _FIRST_OF:
        return parts[0]
    if node.type in ("binary_operator", "union_type"):
        kept = [part for part in parts if text_of(part) not in ("None", "null", "undefined")]
        return kept[0] if len(kept) == 1 else None
    if node.type in _QUALIFIED or (node.type in _WRAPPERS and node.child_by_field_name("body") is None):
        return node.child_by_field_name("type") or parts[-1]
    return None
