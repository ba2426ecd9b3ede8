"""Follows a name through Python's and JavaScript's imports to the file that defines it."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from indexing.codemap.codebase import Codebase
from indexing.codemap.extractors.syntax import Call, Source, field, literal
from indexing.languages import Import, resolve_import
from indexing.languages.bindings import DEFAULT, read_import

MAX_CHAIN_LENGTH = 6


class Name(NamedTuple):
    """An empty `name` stands for the file as a whole."""

    path: str
    name: str


class Binding(NamedTuple):
    module: str
    member: str = ""


def required_module(node: Node | None) -> str | None:
    call = Call.of(node)
    return literal(call.argument(0)) if call and call.name == "require" else None


def _bindings_in(source: Source) -> Iterator[tuple[str, Binding]]:
    kinds = ("import_from_statement",) if source.path.endswith(".py") else ("export_statement", "variable_declarator")
    for node in source.find("import_statement", *kinds):
        for name, _, route in read_import(source.path, node).bound:
            is_reexport_of_its_own = node.type == "export_statement" and not field(node, "source")
            if not is_reexport_of_its_own and (
                node.type != "variable_declarator" or required_module(field(node, "value"))
            ):
                yield name, Binding(route.module, ".".join(part for part in route.names if part not in ("", DEFAULT)))


class Names:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.source = functools.lru_cache(maxsize=16)(lambda path: Source(path, codebase.code.get(path, b"")))
        self.bindings = functools.cache(self._bindings)

    def _bindings(self, path: str) -> dict[str, Binding]:
        if path not in self.codebase.code:
            return {}
        return dict(_bindings_in(self.source(path)))

    def module(self, importer: str, module: str) -> str | None:
        return next(iter(resolve_import(importer, Import(module, 0), self.codebase.index)), None)

    def origin(self, path: str, dotted: str) -> str:
        """The name with its import written out: `django.db.models.Model` for `models.Model`."""
        head, *rest = dotted.split(".")
        return ".".join(filter(None, (*self.bindings(path).get(head, [head]), *rest)))

    def locate(self, path: str, dotted: str, steps: int = MAX_CHAIN_LENGTH) -> Name | None:
        """None if it comes from outside the repository."""
        head, *rest = dotted.split(".")
        binding = self.bindings(path).get(head)
        if binding is None or not steps:
            return Name(path, head)
        parts = [*filter(None, [binding.member]), *rest]
        # In Python, the first parts may be submodules.
        for length in range(len(parts) if path.endswith(".py") else 0, -1, -1):
            separator = "." if length and not binding.module.endswith(".") else ""
            if found := self.module(path, binding.module + separator + ".".join(parts[:length])):
                return self.locate(found, ".".join(parts[length:]), steps - 1)
        return None
