"""Builds a `SourceFile` from what its language's query captures."""

import posixpath
import re
from collections import defaultdict

from tree_sitter import Node, QueryCursor

from indexing.languages import language_for, parse
from indexing.languages.bindings import read_import
from indexing.languages.nodes import access_of, bound_names, is_name, names_within, text_of, whole_name
from indexing.rename.parsing.dialects import dialect_for, query_for
from indexing.rename.parsing.scopes import Binding, Kind, Level, Scope, SourceFile

Captures = dict[str, list[Node]]

_LEVELS = {
    "block": Level.BLOCK,
    "scope": Level.FUNCTION,
    "function": Level.FUNCTION,
    "class": Level.CLASS,
    "namespace": Level.NAMESPACE,
}
_RUST_CRATE = re.compile(r"(.*(?:^|/)(?:tests|examples|benches|bin))/(?:[^/]+\.rs$)?|(.*?(?:^|/)src)/")


def read_source(path: str, text: str) -> SourceFile | None:
    """None for a file that is not code."""
    language, dialect = language_for(path), dialect_for(path)
    if language is None or dialect is None:
        return None
    source = text.encode()
    file = SourceFile(path, dialect, source, parse(language, source + b"\n").root_node)
    matches = [captures for _, captures in QueryCursor(query_for(language)).matches(file.root)]
    every: Captures = defaultdict(list)
    for captures in matches:
        for name, nodes in captures.items():
            every[name] += nodes
    _note_roles(file, matches, every)
    _open_scopes(file, matches, every)
    for statement in every["import"]:
        _note_import(file, statement)
    _declare_all(file, matches, {(file.scope_at(name), text_of(name)) for name in every["global"]})
    return file


def namespace_of(path: str) -> tuple[str, ...]:
    """What a file's place says of its namespace. The slash keeps a folder apart from any name in the code."""
    dialect = dialect_for(path)
    if dialect is None or not dialect.has_namespaces:
        return ("/" + posixpath.splitext(path)[0].removesuffix(".d"),)
    if dialect.family == "go":
        return ("/" + posixpath.dirname(path),)
    if dialect.family != "rust":
        return ()
    crate = _RUST_CRATE.match(path)
    modules = path[crate.end() if crate else 0 :].removesuffix(".rs").split("/")
    own = [] if modules[-1] in ("", "lib", "main", "mod") else modules[-1:]
    return ("/" + ((crate[1] or crate[2]) if crate else ""), *modules[:-1], *own)


def _note_roles(file: SourceFile, matches: list[Captures], every: Captures) -> None:
    for captures in matches:
        for role, receivers in (("member", file.members), ("label", file.labels)):
            for name in captures.get(role, ()):
                if receivers.get(name.start_byte) is None:
                    receivers[name.start_byte] = captures["receiver"][0] if "receiver" in captures else None
    file.loads = {each["assigned"][0]: each["loaded"][0] for each in matches if "assigned" in each}
    file.references = {node.start_byte for node in every["reference"]}
    file.typenames = {node.start_byte for node in every["typename"]}
    file.outer = {*every["outer"], *every["base"], *every["owner"]}
    file.default_export = every["default"][-1] if every["default"] else None


def _open_scopes(file: SourceFile, matches: list[Captures], every: Captures) -> None:
    def spell(node: Node) -> tuple[str, ...]:
        file.labels |= {name.start_byte: None for name in names_within(node)}
        return tuple(map(text_of, names_within(node)))

    namespace = spell(every["package"][0]) if every["package"] else namespace_of(file.path)
    enclosing = [Scope(file, Level.NAMESPACE, file.root, namespace=namespace)]
    file.scopes[file.root] = enclosing[0]
    names = {each["namespace"][0]: spell(each["name"][0]) for each in matches if "namespace" in each}
    levels = {node: level for capture, level in _LEVELS.items() for node in every[capture]}
    for node in sorted(levels.keys() - every["exports"], key=lambda node: (node.start_byte, -node.end_byte)):
        while enclosing[-1].node.end_byte < node.end_byte:
            enclosing.pop()
        parent = enclosing[-1]
        file.scopes[node] = Scope(file, levels[node], node, parent, parent.namespace + names.get(node, ()))
        enclosing.append(file.scopes[node])


def _declare_all(file: SourceFile, matches: list[Captures], not_local: set[tuple[Scope, str]]) -> None:
    found: dict[Node, Captures] = defaultdict(lambda: defaultdict(list))
    for captures in matches:
        if not any(kind in captures for kind in Kind if kind != Kind.IMPORT):
            continue
        [pattern] = captures.get("name", captures.get("class", []))[:1]
        for name in bound_names(pattern) if "name" in captures else [pattern]:
            # A value says nothing about the parts that a pattern takes from it.
            is_whole = name == pattern or "declarator" in pattern.type or "name" not in captures
            for capture, nodes in captures.items():
                if is_whole or capture not in ("type", "value"):
                    found[name][capture] += nodes
    for name, captures in found.items():
        known = file.declared.get(name.start_byte)
        if known is None or not is_name(name):
            binding = _declare(file, name, captures)
            if binding is not None and (binding.scope, binding.name) not in not_local:
                file.bind(binding)


def _declare(file: SourceFile, name: Node, captures: Captures) -> Binding | None:
    kind = next(kind for kind in Kind if captures[kind])
    declaration = captures[kind][0]
    opened = file.scopes.get(declaration) if kind in (Kind.CLASS, Kind.FUNCTION, Kind.MACRO) else None
    if opened is None and not is_name(name):
        return None
    scope = opened.parent if opened and opened.parent else file.scope_at(name)
    if kind in (Kind.VARIABLE, Kind.FIELD) and _declares_function(name):
        kind = Kind.FUNCTION
    elif kind == Kind.LOCAL:
        if file.dialect.family == "rust" and text_of(name)[:1].isupper():  # A constant or a variant in a pattern.
            return None
        if scope.level in (Level.NAMESPACE, Level.CLASS) and file.dialect.family != "ruby":
            file.labels[name.start_byte] = None
            return None
    elif kind == Kind.FIELD:
        if captures["local"] and scope.level == Level.FUNCTION:  # A constructor's parameter that is also a property.
            file.bind(Binding(text_of(name), Kind.LOCAL, name, declaration, scope, captures["type"]))
        scope = next((each for each in scope.outward() if each.level == Level.CLASS), scope)
    if captures["hoisted"]:
        scope = next(each for each in scope.outward() if each.level != Level.BLOCK)
    binding = Binding(
        text_of(name) if is_name(name) else "",
        kind,
        name,
        declaration,
        scope,
        hints=captures["type"][:1] + captures["value"][:1],
        bases=captures["base"],
        body=opened,
        owner=next(iter(captures["owner"]), None) or (access_of(name, ("::",))[1] if is_name(name) else None),
        extends=next(iter(captures["extends"]), None),
        is_structural=bool(captures["structural"]),
        is_private=bool(captures["private"]) and not posixpath.splitext(file.path)[1].startswith(".h"),
    )
    if opened is not None:
        opened.opened_by = binding
    if binding.owner is not None:
        file.outer.add(binding.owner)
    return binding


def _declares_function(name: Node) -> bool:
    """C writes a prototype like a variable."""
    parent = whole_name(name).parent
    while parent is not None and parent.type == "qualified_identifier":
        parent = parent.parent
    return parent is not None and parent.type == "function_declarator"


def _note_import(file: SourceFile, node: Node) -> None:
    statement, scope = read_import(file.path, node), file.scope_at(node.parent or node)
    file.routes |= statement.routes
    scope.wildcards += statement.wildcards
    for name, name_node, route in statement.bound:
        file.bind(Binding(name, Kind.IMPORT, name_node, node, scope, route=route))
