"""Small questions about tree-sitter nodes."""

import functools
import re
from collections.abc import Iterator

from tree_sitter import Node, Query, QueryCursor

from indexing.languages import Language, language_for, parse

_QUOTED = re.compile(r"""\w{0,2}("{3}|'{3}|["'`])(.*)\1""", re.DOTALL)


@functools.cache
def _query(language: Language, types: tuple[str, ...]) -> Query:
    known = (name for name in types if language.grammar.id_for_node_kind(name, True))
    return Query(language.grammar, " ".join(f"({name}) @found" for name in known))


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        language = language_for(path)
        assert language is not None
        self.path, self.language = path, language
        self.root = parse(language, content).root_node

    def find(self, *types: str, within: Node | None = None) -> list[Node]:
        """In the order of the file."""
        found = QueryCursor(_query(self.language, types)).captures(within or self.root).get("found", [])
        return sorted(found, key=lambda node: (node.start_byte, node.end_byte))


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def field_text(node: Node | None, name: str) -> str:
    return text(field(node, name))


def children(node: Node | None, *types: str) -> list[Node]:
    """Those of these types, or else all but comments."""
    named = node.named_children if node else []
    return [child for child in named if (child.type in types if types else child.type != "comment")]


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def literal(node: Node | None) -> str | None:
    """A string's text as it is written."""
    quoted = _QUOTED.fullmatch(text(node)) if node and node.type in ("string", "template_string") else None
    return quoted[2] if quoted else None


def spelled(node: Node | None) -> str:
    """A string, with `${…}` for each part that is only known when the program runs."""
    if node is None:
        return ""
    if (known := literal(node)) is not None:
        return known
    if field_text(node, "operator") == "+":
        return spelled(field(node, "left")) + spelled(field(node, "right"))
    return f"${{{text(node)}}}" if re.fullmatch(r"[\w.]+", text(node)) else "${…}"


class Call:
    """`receiver.name(arguments, keyword=…)`, in Python or JavaScript."""

    def __init__(self, node: Node) -> None:
        function = field(node, "function") or field(node, "constructor")
        self.node = node
        self.receiver = field(function, "object")
        self.name_node = field(function, "attribute") or field(function, "property") or function
        self.name = text(self.name_node) if self.name_node and "identifier" in self.name_node.type else ""

    @classmethod
    def of(cls, node: Node | None) -> "Call | None":
        return cls(node) if node and node.type in ("call", "call_expression", "new_expression") else None

    @functools.cached_property
    def arguments(self) -> list[Node]:
        return [node for node in children(field(self.node, "arguments")) if node.type != "keyword_argument"]

    def argument(self, position: int | None, *keywords: str) -> Node | None:
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        given = children(field(self.node, "arguments"), "keyword_argument")
        return next((field(node, "value") for node in given if field_text(node, "name") in keywords), None)
