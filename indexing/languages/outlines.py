"""What a file defines and imports.

Each language has a query in queries/. A definition is captured under its kind (@class, @function, …) with its @name,
and with an @owner when it belongs to a type without being written inside it. A @scope only lends its name to the
definitions within. An import is captured as @import, with any @member that it takes from the module.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import tree_sitter

from indexing.languages.grammars import language_for, parse

CALLABLE_KINDS = frozenset({"function", "method"})
_OWNER_KINDS = frozenset({"class", "interface", "enum", "type", "scope"})
_WRAPPERS = frozenset({"decorated_definition", "export_statement", "template_declaration"})
_MAX_NAME_LENGTH = 200
# No written file comes near these. They bound the time that a freak one can take.
_MAX_NODE_DEPTH = 100
_MAX_MATCHES = 10_000
_MAX_QUERY_SECONDS = 2

Captures = dict[str, list[tree_sitter.Node]]


@dataclass(frozen=True, slots=True)
class Symbol:
    """Lines count from 1, are inclusive, and take in decorators. `parent` is a qualified name, or empty."""

    name: str
    kind: str  # class, interface, enum, type, function, method, variable, constant, module, macro, table, view, section
    start_line: int
    end_line: int
    parent: str = ""

    @property
    def qualified_name(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name


@dataclass(frozen=True, slots=True)
class Import:
    """`module` is as written, without quotes. A deferred import stands inside a function."""

    module: str
    line: int
    members: tuple[str, ...] = ()
    deferred: bool = False


@dataclass(frozen=True, slots=True)
class Outline:
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()


def outline(path: str, source: bytes) -> Outline:
    """Symbols and imports in the order of the file; empty for a language that is not parsed."""
    language = language_for(path)
    if language is None:
        return Outline()
    root = parse(language, source).root_node
    cursor = tree_sitter.QueryCursor(language.outline_query)
    cursor.set_max_start_depth(_MAX_NODE_DEPTH)
    deadline = time.thread_time() + _MAX_QUERY_SECONDS
    found = cursor.matches(root, progress_callback=lambda _: time.thread_time() > deadline)
    matches = [captures for _, captures in found[:_MAX_MATCHES]]
    symbols = tuple(_symbols([captures for captures in matches if "name" in captures]))
    return Outline(symbols, _imports([captures for captures in matches if "import" in captures], symbols))


def _symbols(matches: list[Captures]) -> Iterator[Symbol]:
    enclosing: list[tuple[int, Symbol]] = []
    for kind, node, captures in _definitions(matches):
        while enclosing and enclosing[-1][0] < node.end_byte:
            enclosing.pop()
        parent = enclosing[-1][1] if enclosing else None
        *owners, name = _text(captures["name"][0]).split("::") if kind != "section" else [_text(captures["name"][0])]
        owners += [_text(owner) for owner in captures.get("owner", ())]
        if kind == "function" and (owners or (parent and parent.kind in _OWNER_KINDS)):
            kind = "method"
        parent_name = ".".join([parent.qualified_name, *owners] if parent else owners)[-_MAX_NAME_LENGTH:]
        symbol = Symbol(name, kind, *_lines(node), parent_name)
        enclosing.append((node.end_byte, symbol))
        if name and kind != "scope":
            yield symbol


def _definitions(matches: list[Captures]) -> list[tuple[str, tree_sitter.Node, Captures]]:
    """Outermost first. A name that several patterns match is a variable only if it is nothing else."""
    by_name: dict[int, tuple[str, tree_sitter.Node, Captures]] = {}
    for captures in matches:
        kind = next(key for key in captures if key not in ("name", "owner") and not key.startswith("_"))
        position = captures["name"][0].start_byte
        if position not in by_name or by_name[position][0] == "variable":
            by_name[position] = (kind, captures[kind][0], captures)
    return sorted(by_name.values(), key=lambda found: (found[1].start_byte, -found[1].end_byte))


def _lines(node: tree_sitter.Node) -> tuple[int, int]:
    wrapper = node.parent
    start_row = (wrapper if wrapper and wrapper.type in _WRAPPERS else node).start_point[0]
    end_row, end_column = node.end_point
    return start_row + 1, max(start_row + 1, end_row + 1 if end_column else end_row)


def _imports(matches: list[Captures], symbols: tuple[Symbol, ...]) -> tuple[Import, ...]:
    inside_functions = {
        line
        for symbol in symbols
        if symbol.kind in CALLABLE_KINDS
        for line in range(symbol.start_line, symbol.end_line + 1)
    }
    modules: dict[int, tuple[str, int]] = {}
    members: dict[int, list[str]] = defaultdict(list)
    for captures in matches:
        node = captures["import"][0]
        modules[node.start_byte] = _text(node).strip("\"'`"), node.start_point[0] + 1
        members[node.start_byte] += map(_text, captures.get("member", ()))
    return tuple(
        Import(module, line, tuple(members[position]), deferred=line in inside_functions)
        for position, (module, line) in sorted(modules.items())
    )


def _text(node: tree_sitter.Node) -> str:
    return (node.text or b"").decode(errors="replace").replace("\0", "").strip()[:_MAX_NAME_LENGTH]
