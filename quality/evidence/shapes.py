"""Code without its layout, comments and quotes, so that two versions compare equal when they say the same."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import tree_sitter

from indexing.languages import language_for, parse

_LAYOUT = {",", ";", "(", ")", "{", "}", "[", "]", '"', "'", "\n", "string_end", "line_continuation", "pass_statement"}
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
        return Shape(node.type, text.strip("\"'") if node.type == "string_start" else text)
    children = tuple(shape_of(child, renamed) for child in node.children if _matters(child))
    is_wrapper = node.type == "parenthesized_expression" and len(children) == 1
    return children[0] if is_wrapper else Shape(node.type, "", children)


def syntax_of(path: str, content: bytes) -> tree_sitter.Node | None:
    """None for a language that QUAD does not parse."""
    language = language_for(path)
    return parse(language, content).root_node if language and language.name != "markdown" else None
