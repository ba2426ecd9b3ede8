"""What an import statement binds, and what each name in it refers to."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from indexing.languages.grammars import SCRIPTS, language_for
from indexing.languages.nodes import names_within, text_of

DEFAULT = "default"


class Route(NamedTuple):
    """What an import names: a module as it is written, if the language has such, and then a chain of names."""

    module: str
    names: tuple[str, ...] = ()


class BoundName(NamedTuple):
    name: str
    node: Node
    route: Route


@dataclass
class ImportStatement:
    path: str
    node: Node
    bound: list[BoundName] = field(default_factory=list)
    wildcards: list[Route] = field(default_factory=list)
    routes: dict[int, Route] = field(default_factory=dict)  # Where each name in it leads, by its first byte.

    def walk(self, start: Route, names: list[Node]) -> Route:
        """Note where each name of a path leads, and return where the last one does."""
        for name in names:
            start = self.routes[name.start_byte] = Route(start.module, (*start.names, text_of(name)))
        return start

    def bind(self, node: Node, route: Route, name: str = "") -> None:
        self.bound.append(BoundName(name or text_of(node), node, route))

    def take(self, start: Route, names: list[Node], alias: Node | None) -> None:
        if names:
            self.bind(alias or names[-1], self.walk(start, names))

    def take_all(self, route: Route) -> None:
        self.wildcards.append(route)


def read_import(path: str, node: Node) -> ImportStatement:
    """`node` is an import statement or, for `require`, the variable's declarator."""
    statement, language = ImportStatement(path, node), language_for(path)
    _READERS.get(language.name if language else "", _qualified)(statement)
    return statement


def unquoted(string: Node) -> str:
    return text_of(string).strip("\"'`")


def _python(statement: ImportStatement) -> None:
    def walk_modules(dots: str, names: list[Node]) -> Route:
        for count, name in enumerate(names, 1):
            statement.routes[name.start_byte] = Route(dots + ".".join(map(text_of, names[:count])))
        return Route(dots + ".".join(map(text_of, names)))

    node, module = statement.node, None
    if (source := node.child_by_field_name("module_name")) is not None:
        written = text_of(source)
        module = walk_modules(written[: len(written) - len(written.lstrip("."))], names_within(source))
        if any(child.type == "wildcard_import" for child in node.children):
            statement.take_all(module)
    for item in node.children_by_field_name("name"):
        names, alias = names_within(item.child_by_field_name("name") or item), item.child_by_field_name("alias")
        if module:
            statement.take(module, names, alias)
        elif names:
            whole = walk_modules("", names)
            statement.bind(alias or names[0], whole if alias else Route(text_of(names[0])))


def _script(statement: ImportStatement) -> None:
    node = statement.node
    if node.type == "variable_declarator":
        _required(statement)
        return
    source = node.child_by_field_name("source")
    module = Route(unquoted(source) if source else f"./{posixpath.basename(statement.path)}")
    if source and any(child.type == "*" for child in node.children):
        statement.take_all(module)
    pending = [child for child in node.named_children if child.type.endswith(("_clause", "namespace_export"))]
    while pending:
        part = pending.pop()
        name, alias = part.child_by_field_name("name"), part.child_by_field_name("alias")
        if name is not None:
            if source or (alias and text_of(alias) != text_of(name)):
                statement.take(module, [name], alias)
        elif part.type in ("namespace_import", "namespace_export", "import_require_clause"):
            required = part.child_by_field_name("source")
            for local in names_within(part):
                statement.bind(local, Route(unquoted(required), ("",)) if required else module)
        elif part.type == "identifier":
            statement.bind(part, Route(module.module, (DEFAULT,)))
        else:
            pending += part.named_children


def _required(statement: ImportStatement) -> None:
    """`const a = require("b").c`. The empty name stands for `module.exports`."""
    target, value = (statement.node.child_by_field_name(role) for role in ("name", "value"))
    written = re.fullmatch(r"""[\w ]+\(\s*["'`]([^"'`]*)["'`]\s*\)(.*)""", text_of(value)) if value else None
    if target is None or written is None:
        return
    route = Route(written[1], ("", *written[2].split(".")[1:]))
    if target.type == "identifier":
        statement.bind(target, route)
    for part in target.named_children:
        key, local = part.child_by_field_name("key"), part.child_by_field_name("value")
        if part.type == "shorthand_property_identifier_pattern":
            statement.take(route, [part], None)
        elif key is not None and local is not None and local.type == "identifier":
            statement.take(route, [key], local)


def _go(statement: ImportStatement) -> None:
    path, alias = statement.node.child_by_field_name("path"), statement.node.child_by_field_name("name")
    if path is None:
        return
    route = Route(unquoted(path))
    if alias is not None and alias.type == "dot":
        statement.take_all(route)
    else:
        package = posixpath.basename(re.sub(r"[/.]v\d+$", "", route.module))
        statement.bind(alias or path, route, text_of(alias) if alias else package)


def _rust(statement: ImportStatement) -> None:
    if (module := statement.node.child_by_field_name("name")) is not None:
        statement.bind(module, Route("self", (text_of(module),)))
        return
    pending = [(Route(""), statement.node.child_by_field_name("argument"))]
    while pending:
        start, tree = pending.pop()
        if tree is None or tree.is_extra:
            continue
        names = names_within(tree.child_by_field_name("path") or tree) if tree.type != "scoped_identifier" else []
        if tree.type == "use_list":
            pending += [(start, child) for child in tree.named_children]
        elif tree.type == "scoped_use_list":
            has_path = tree.child_by_field_name("path") is not None
            pending.append((statement.walk(start, names if has_path else []), tree.child_by_field_name("list")))
        elif tree.type == "use_wildcard":
            statement.take_all(statement.walk(start, names))
        elif tree.type == "self" and start.names:
            statement.bind(tree, start, start.names[-1])
        else:
            statement.take(start, names or names_within(tree), tree.child_by_field_name("alias"))


def _php(statement: ImportStatement) -> None:
    node = statement.node
    shared = [name for child in node.named_children if child.type == "namespace_name" for name in names_within(child)]
    start = statement.walk(Route(""), shared)
    for clause in (node.child_by_field_name("body") or node).named_children:
        if clause.type == "namespace_use_clause":
            statement.take(start, names_within(clause.named_children[0]), clause.child_by_field_name("alias"))


def _qualified(statement: ImportStatement) -> None:
    """Java, Kotlin, C# and C++."""
    node = statement.node
    words = {text_of(child) for child in statement.node.children if child.child_count <= 1}
    parts = [child for child in node.named_children if names_within(child)]
    if not parts or "<" in text_of(node):
        return
    if "=" in words:
        statement.take(Route(""), names_within(parts[-1]), parts[0])
    elif words & {"*", "namespace"} or node.type == "using_directive":
        statement.take_all(statement.walk(Route(""), names_within(parts[0])))
    else:
        statement.take(Route(""), names_within(parts[0]), parts[1] if len(parts) > 1 else None)


_READERS: dict[str, Callable[[ImportStatement], None]] = {
    "python": _python,
    **dict.fromkeys(SCRIPTS, _script),
    "go": _go,
    "rust": _rust,
    "php": _php,
}
