"""Looks a name up: through the scopes around it, through imports, and in modules and namespaces."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce

from tree_sitter import Node

from indexing.languages.bindings import DEFAULT, Route
from indexing.languages.nodes import is_name, text_of
from indexing.rename.parsing.scopes import Binding, Kind, Level, Scope, SourceFile
from indexing.rename.resolving.classes import Classes
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.resolving.modules import Modules
from indexing.rename.resolving.targets import Meaning, Module, Package, Unresolved, Want

_IS_MODULE = re.compile(rb"^\s*(?:import|export)\b|\brequire\(|\bexports\b", re.MULTILINE)
_MAX_DEPTH = 40


class Names:
    def __init__(self, codebase: Codebase, classes: Classes) -> None:
        self.codebase, self.classes, self.modules = codebase, classes, Modules(codebase)
        self._pending: set[object] = set()

    @contextmanager
    def visiting(self, what: object) -> Iterator[bool]:
        """False when the search has come round to where it was, as imports and assignments can."""
        if what in self._pending or len(self._pending) > _MAX_DEPTH:
            yield False
            return
        self._pending.add(what)
        try:
            yield True
        finally:
            self._pending.remove(what)

    def in_scope(self, start: Scope, name: str, position: int, want: Want = Want.ANY) -> Meaning | None:
        """What a name that stands alone refers to."""
        dialect = start.file.dialect
        in_method = False
        for scope in start.outward():
            visible = [each for each in scope.names.get(name, ()) if _is_visible(each, start, position, in_method)]
            if found := self.choose([each for each in visible if want.accepts(each)]):
                return found
            in_method = in_method or scope.level == Level.FUNCTION
            cls = self.classes.class_of(scope) if dialect.has_implicit_self else None
            while cls is not None:
                if found := self.choose(self.classes.members(cls, name, want)):
                    return found
                # A method that is written apart from its class also sees the classes around that.
                cls = self.classes.container(cls) if scope.level == Level.FUNCTION else None
            if scope.level == Level.NAMESPACE and dialect.family == "rust":
                break
        return self._beyond_file(start, name, want)

    def dotted(self, scope: Scope, written: str, position: int) -> Meaning | None:
        """What a name such as `models.Item` refers to, where it stands in a string."""
        first, *rest = written.split(".")
        meaning = self.in_scope(scope, first, position)
        return meaning and reduce(self.member, rest, meaning)

    def choose(self, bindings: list[Binding]) -> Meaning | None:
        """Of one name's bindings in one scope. `except ImportError: Cart = None` yields to the import."""
        defined = [each for each in bindings if each.kind in (Kind.CLASS, Kind.FUNCTION)]
        imported = [] if defined else [self.follow(each) for each in bindings if each.route]
        ours = [each for each in imported if isinstance(each, Binding) or (isinstance(each, Module) and each.path)]
        others = [each for each in bindings if not each.route]
        choices = [*map(self.follow, defined[:1]), *ours, *others, *(each for each in imported if each)]
        return choices[0] if choices else None

    def follow(self, binding: Binding) -> Meaning | None:
        if binding.route is not None:
            with self.visiting(binding) as is_new:
                return self.at_end_of(binding.scope, binding.route) if is_new else None
        if binding.kind == Kind.FUNCTION and binding.file.dialect.family == "c":
            cls = self.classes.container(binding)
            return cls if cls and cls.name == binding.name else binding  # A constructor or destructor.
        return binding

    def at_end_of(self, scope: Scope, route: Route) -> Meaning:
        file, names = scope.file, list(route.names)
        meaning: Meaning = Package(file.dialect.family, ())
        match file.dialect.family:
            case "python":
                meaning = self.modules.python(file.path, route.module)
            case "script":
                meaning = self.modules.script(file.path, route.module)
            case "go":
                meaning = self.modules.go(route.module)
            case "rust" if route.module:
                return Package("rust", (*scope.namespace, *names))
            case "rust" if names:
                meaning = self.start_of_rust_path(scope, names.pop(0))
        for name in names:
            meaning = self.member(meaning, name)
        return meaning

    def start_of_rust_path(self, scope: Scope, name: str) -> Meaning:
        places = {"crate": scope.namespace[:1], "self": scope.namespace, "super": scope.namespace[:-1]}
        if name in places:
            return Package("rust", places[name])
        return self.in_scope(scope, name, 0, Want.TYPE) or self.modules.crate(name)

    def member(self, holder: Meaning, name: str, want: Want = Want.ANY) -> Meaning:
        if found := self._inside(holder, name, want):
            return found
        match holder:
            case Binding():
                return Unresolved.DOUBTFUL if self.classes.has_outside_base(holder) else Unresolved.UNKNOWN
            case Package("rust", parts) if name in ("self", "super"):
                return Package("rust", parts[:-1] if name == "super" else parts)
            case Package(family, parts):
                return Package(family, (*parts, name))
            case Module(importer, written) if importer.endswith((".py", ".pyi", ".pyw")):
                return self.modules.python(importer, f"{written}{'' if written.endswith('.') else '.'}{name}")
            case Module(importer, written):
                return holder if name in ("", DEFAULT) else Module(importer, f"{written}.{name}")
        return holder

    def _inside(self, holder: Meaning, name: str, want: Want) -> Meaning | None:
        with self.visiting((holder, name)) as is_new:
            if is_new and isinstance(holder, Binding):
                own = self.choose(self.classes.members(holder, name, want))
                return own or self._lent_to_object(holder.file, holder.node, name, want)
            if is_new and isinstance(holder, Package):
                return self._in_package(holder, name, want)
            if is_new and isinstance(holder, Module) and (file := self.codebase.source(holder.path)):
                return self._in_module(file, name, want)
        return None

    def _in_module(self, file: SourceFile, name: str, want: Want) -> Meaning | None:
        if name in ("", DEFAULT) and (exported := self._default_export(file)):
            return exported
        found = self.choose(file.top.names.get(name, [])) or self._through_wildcards(file.top, name, want)
        found = found or ((exported := self._default_export(file)) and self._inside(exported, name, want))
        return found or self._lent_to_object(file, file.default_export, name, want)

    def _lent_to_object(self, file: SourceFile, literal: Node | None, name: str, want: Want) -> Meaning | None:
        """What a script's object has from modules: `{ price }` holds one, and `{ ...price }` all that is in it."""
        for part in reversed(literal.named_children if literal is not None and literal.type == "object" else []):
            if part.type == "spread_element":
                module = self.classes.value_of(file, part.named_children[0])
                if isinstance(module, Module) and (found := self._inside(module, name, want)):
                    return found
            elif text_of(part) == name and isinstance(module := self.classes.value_of(file, part), Module):
                return module
        return None

    def _default_export(self, file: SourceFile) -> Meaning | None:
        node = file.default_export
        if node is not None and is_name(node):
            return self.in_scope(file.top, text_of(node), node.start_byte)
        if node is None or node in file.scopes:
            return node and file.scopes[node].opened_by
        passed_on = self.classes.value_of(file, node)  # module.exports = require("./price")
        return passed_on if isinstance(passed_on, Module) and passed_on.path else None

    def _in_package(self, package: Package, name: str, want: Want, *, exactly: bool = False) -> Meaning | None:
        parts = package.parts
        if package.family == "rust":
            files = filter(None, map(self.codebase.source, self.modules.rust_files(parts)))
            scopes = [s for file in files for s in file.scopes.values() if s.level == Level.NAMESPACE]
            scopes = [scope for scope in scopes if scope.namespace == parts]
            named = [each for scope in scopes for each in scope.names.get(name, ()) if want.accepts(each)]
            through = (self._through_wildcards(scope, name, want) for scope in scopes)
            return self.choose(named) or next(filter(None, through), None)
        defined = [each for each in self._top_level(package.family, name) if want.accepts(each)]
        same = [each for each in defined if each.scope.namespace == parts]
        if not same and parts and not exactly:  # Written relative to a namespace around it.
            same = [each for each in defined if each.scope.namespace[-len(parts) :] == parts]
        return self.choose(same)

    def _top_level(self, family: str, name: str) -> list[Binding]:
        return [
            each
            for file in self.codebase.sources_containing(name, family)
            for each in file.bindings.get(name, ())
            if each.scope.level == Level.NAMESPACE
            and not (each.route or each.owner or each.is_private or each.kind in (Kind.LOCAL, Kind.FIELD))
        ]

    def _through_wildcards(self, scope: Scope, name: str, want: Want) -> Meaning | None:
        for route in reversed(scope.wildcards):
            with self.visiting((scope, route, name)) as is_new:
                if is_new and (found := self._inside(self.at_end_of(scope, route), name, want)):
                    return found
        return None

    def _beyond_file(self, start: Scope, name: str, want: Want) -> Meaning | None:
        family, namespace, scopes = start.file.dialect.family, start.namespace, start.outward()
        if name.startswith(("$", "@")) and family != "script":
            return None
        if family == "rust":
            scopes = [scope for scope in scopes if scope.namespace == namespace]
        elif start.file.dialect.has_namespaces:
            around = [namespace[:length] for length in range(len(namespace), -1, -1)]
            for parts in around[:1] if family in ("jvm", "go") else around:
                if found := self._in_package(Package(family, parts), name, want, exactly=True):
                    return found
        if found := next(filter(None, (self._through_wildcards(scope, name, want) for scope in scopes)), None):
            return found
        if family == "go":  # An import binds the name in its package clause, which need not be the folder's.
            imports = (each for bound in start.file.top.names.values() for each in bound if each.route)
            unnamed = (self.follow(each) for each in imports if not is_name(each.node))
            return next(
                (one for one in unnamed if isinstance(one, Package) and self.modules.go_name(one) == name), None
            )
        if family == "script":  # What a classic script defines is global.
            return self.choose([b for b in self._top_level(family, name) if not _IS_MODULE.search(b.file.source)])
        return None


def _is_visible(binding: Binding, start: Scope, position: int, from_method: bool) -> bool:
    scope, dialect = binding.scope, binding.file.dialect
    is_declared = binding.declaration.end_byte <= position
    if binding.kind == Kind.LOCAL and scope.level in (Level.CLASS, Level.NAMESPACE):  # Ruby's, which no method sees.
        return is_declared and not from_method
    if scope.level == Level.CLASS and not dialect.has_implicit_self:
        if dialect.family == "python":
            return scope is start and is_declared and binding.kind != Kind.FIELD
        return scope.node.type in ("internal_module", "enum_declaration")
    if binding.kind == Kind.LOCAL or (binding.kind == Kind.VARIABLE and scope.level in (Level.FUNCTION, Level.BLOCK)):
        return dialect.hoists or is_declared
    return binding.kind != Kind.FIELD or dialect.has_implicit_self
