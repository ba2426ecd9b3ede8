"""Code without its layout, comments and quotes, so that two versions compare equal when they say the same."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import tree_sitter

from indexing.languages import language_for, parse

_LAYOUT = {",", ";", "(", ")", "{", "}", "[", "]", '"', "'", "\n", "string_end", "line_continuation", "pass_statement"}
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)")
_DIRECTIVE = re.compile(rb"go:build|\+build|@jest-environment|@vitest-environment")


class Shape(NamedTuple):
    type: str
    text: str = ""
    children: tuple["Shape", ...] = ()

    def walk(self) -> Iterator["Shape"]:
        pending = [self]
        while pending:
            shape = pending.pop()
            yield shape
            pending += reversed(shape.children)

    @property
    def words(self) -> str:
        return " ".join(shape.text for shape in self.walk() if shape.text)

    @property
    def code(self) -> str:
        """The words outside strings."""
        return " ".join(shape.text for shape in self.walk() if shape.text and not shape.type.startswith("string"))

    def find(self, *types: str) -> "Shape | None":
        return next((shape for shape in self.walk() if shape.type in types), None)


def with_renames(text: str, renamed: Mapping[str, str]) -> str:
    return re.sub(r"[\w$]+", lambda word: renamed.get(word[0], word[0]), text) if renamed else text


def is_docstring(node: tree_sitter.Node) -> bool:
    return node.type == "expression_statement" and [child.type for child in node.named_children] == ["string"]


def _matters(node: tree_sitter.Node) -> bool:
    if "comment" in node.type:
        return bool(_DIRECTIVE.search(node.text or b""))
    return node.type not in _LAYOUT and not is_docstring(node)


def shape_of(node: tree_sitter.Node, renamed: Mapping[str, str] | None = None) -> Shape:
    if not node.child_count or node.type == "string_content":
        text = with_renames((node.text or b"").decode(errors="replace"), renamed or {})
        if node.type == "string_content" and node.child_count:  # It has escapes, whose case a formatter may change.
            text = _ESCAPE.sub(lambda found: found[0][:2] + found[0][2:].lower(), text)
        return Shape(node.type, text.strip("\"'") if node.type == "string_start" else text)
    children = tuple(shape_of(child, renamed) for child in node.children if _matters(child))
    if node.type == "function_definition" and any(child.text.startswith("test") for child in children):
        children = tuple(_unannotated(child) for child in children if child.type not in ("->", "type"))
    if node.type == "concatenated_string":
        return _joined(children) or Shape(node.type, "", children)
    is_wrapper = node.type == "parenthesized_expression" and len(children) == 1
    is_cast = node.type in ("as_expression", "satisfies_expression")
    return children[0] if is_wrapper or is_cast else Shape(node.type, "", children)


def _joined(strings: tuple[Shape, ...]) -> Shape | None:
    """Adjacent Python literals as the one that a formatter would make of them."""
    starts, parts = (
        {one.children[0] for one in strings if one.children},
        [part for one in strings for part in one.children[1:]],
    )
    if len(starts) > 1 or any(part.type != "string_content" for part in parts):
        return None
    return Shape("string", "", (*starts, Shape("string_content", "".join(part.text for part in parts))))


def _unannotated(shape: Shape) -> Shape:
    """Only for a test's own parameters: elsewhere a library may act on an annotation."""
    if shape.type == "parameters":
        return shape._replace(children=tuple(map(_unannotated, shape.children)))
    return shape.children[0] if shape.type == "typed_parameter" else shape


def syntax_of(path: str, content: bytes) -> tree_sitter.Node | None:
    """None for a language that QUAD does not parse."""
    language = language_for(path)
    return parse(language, content).root_node if language and language.name != "markdown" else None
