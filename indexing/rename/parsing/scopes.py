"""A file as the resolver sees it."""

from dataclasses import dataclass, field
from enum import StrEnum

from tree_sitter import Node

from indexing.languages.bindings import Route
from indexing.languages.nodes import ancestors
from indexing.rename.parsing.dialects import Dialect


class Level(StrEnum):
    NAMESPACE = "namespace"  # A file is one too.
    CLASS = "class"
    FUNCTION = "function"
    BLOCK = "block"


class Kind(StrEnum):
    # Where several patterns of a query capture one name, the first of these holds.
    IMPORT = "import"
    CLASS = "class"
    ALIAS = "alias"
    FUNCTION = "function"
    MACRO = "macro"
    VARIABLE = "variable"
    FIELD = "field"
    LOCAL = "local"


@dataclass(eq=False, repr=False)
class Scope:
    file: "SourceFile"
    level: Level
    node: Node
    parent: "Scope | None" = None
    namespace: tuple[str, ...] = ()
    opened_by: "Binding | None" = None
    names: dict[str, list["Binding"]] = field(default_factory=dict)
    wildcards: list[Route] = field(default_factory=list)

    def outward(self) -> list["Scope"]:
        scopes = [self]
        while scopes[-1].parent is not None:
            scopes.append(scopes[-1].parent)
        return scopes


@dataclass(eq=False, repr=False)
class Binding:
    """A declaration of a name. A class without a name has one too, whose `node` is all of it."""

    name: str
    kind: Kind
    node: Node
    declaration: Node
    scope: Scope
    hints: list[Node] = field(default_factory=list)  # Its type, then its value. For a function, what it returns.
    bases: list[Node] = field(default_factory=list)
    body: Scope | None = None
    owner: Node | None = None
    extends: Node | None = None
    route: Route | None = None
    is_structural: bool = False
    is_private: bool = False

    @property
    def file(self) -> "SourceFile":
        return self.scope.file

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1


@dataclass(eq=False, repr=False)
class SourceFile:
    """Names are keyed by their first byte."""

    path: str
    dialect: Dialect
    source: bytes  # In UTF-8, whatever the file's own encoding.
    root: Node
    scopes: dict[Node, Scope] = field(default_factory=dict)
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    declared: dict[int, Binding] = field(default_factory=dict)
    routes: dict[int, Route] = field(default_factory=dict)
    members: dict[int, Node | None] = field(default_factory=dict)
    labels: dict[int, Node | None] = field(default_factory=dict)
    references: set[int] = field(default_factory=set)
    typenames: set[int] = field(default_factory=set)
    outer: set[Node] = field(default_factory=set)
    loads: dict[Node, Node] = field(default_factory=dict)  # A variable's name, and the module that is assigned to it.
    default_export: Node | None = None

    @property
    def top(self) -> Scope:
        return self.scopes[self.root]

    def scope_at(self, node: Node) -> Scope:
        skips = False
        for each in ancestors(node):
            if each in self.scopes:
                if not skips:
                    return self.scopes[each]
                skips = False
            skips = skips or each in self.outer
        return self.top

    def bind(self, binding: Binding) -> None:
        self.bindings.setdefault(binding.name, []).append(binding)
        if binding.name:
            self.declared.setdefault(binding.node.start_byte, binding)
            if binding.owner is None:
                binding.scope.names.setdefault(binding.name, []).append(binding)
