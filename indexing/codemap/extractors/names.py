"""Follows a name through Python's and JavaScript's imports to the file that defines it."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from indexing.codemap.extractors.syntax import Call, Source, children, field, field_text, literal, text
from indexing.codemap.reading import Codebase
from indexing.languages import Import, resolve_import

LONGEST_CHAIN = 6


class Name(NamedTuple):
    """An empty `name` stands for the file as a whole."""

    path: str
    name: str


class Binding(NamedTuple):
    module: str
    member: str = ""


def _python_bindings(source: Source) -> Iterator[tuple[str, Binding]]:
    for statement in source.find("import_statement", "import_from_statement"):
        module = field_text(statement, "module_name")
        for imported in statement.children_by_field_name("name"):
            name, alias = field_text(imported, "name") or text(imported), field_text(imported, "alias")
            if module:
                yield alias or name, Binding(module, name)
            else:
                package = name.partition(".")[0]
                yield alias or package, Binding(name if alias else package)


def required_module(node: Node | None) -> str | None:
    call = Call.of(node)
    return literal(call.argument(0)) if call and call.name == "require" else None


def _script_bindings(source: Source) -> Iterator[tuple[str, Binding]]:
    for statement in source.find("import_statement", "export_statement"):
        if module := literal(field(statement, "source")):
            for node in source.find("identifier", within=statement):
                member = field_text(node.parent, "name")
                yield text(node), Binding(module, "" if member == "default" else member)
    for declarator in source.find("variable_declarator"):
        if (module := required_module(field(declarator, "value"))) and (target := field(declarator, "name")):
            if target.type == "identifier":
                yield text(target), Binding(module)
            for part in children(target):
                yield field_text(part, "value") or text(part), Binding(module, field_text(part, "key") or text(part))


class Names:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.source = functools.lru_cache(maxsize=16)(lambda path: Source(path, codebase.code.get(path, b"")))
        self.bindings = functools.cache(self._bindings)

    def _bindings(self, path: str) -> dict[str, Binding]:
        if path not in self.codebase.code:
            return {}
        return dict((_python_bindings if path.endswith(".py") else _script_bindings)(self.source(path)))

    def module(self, importer: str, module: str) -> str | None:
        return next(iter(resolve_import(importer, Import(module, 0), self.codebase.index)), None)

    def origin(self, path: str, dotted: str) -> str:
        """The name with its import written out: `django.db.models.Model` for `models.Model`."""
        head, *rest = dotted.split(".")
        return ".".join(filter(None, (*self.bindings(path).get(head, [head]), *rest)))

    def locate(self, path: str, dotted: str, steps: int = LONGEST_CHAIN) -> Name | None:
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
