"""Which class a definition belongs to, what a class holds, and what it inherits from."""

from collections.abc import Callable

from tree_sitter import Node

from indexing.rename.parsing.scopes import Binding, Kind, Level, Scope, SourceFile
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.resolving.targets import Meaning, Package, Want

Key = tuple[str, ...]


class Classes:
    def __init__(self, codebase: Codebase, value_of: Callable[[SourceFile, Node], Meaning]) -> None:
        self.codebase, self.value_of = codebase, value_of
        self._owners: dict[Binding, Meaning | None] = {}
        self._parts: dict[Key, list[Binding]] = {}
        self._lineages: dict[Key, tuple[list[Binding], bool]] = {}

    def key(self, binding: Binding) -> Key:
        """The same for every declaration of one thing: overloads, prototypes, stubs and the parts of a class."""
        file, scope = binding.file, binding.scope
        if not binding.name or scope.level in (Level.FUNCTION, Level.BLOCK):
            place = scope.node if binding.name else binding.node
            return (file.dialect.family, f"/{file.path}:{place.start_byte}", binding.name)
        if container := self.container(binding):
            return (*self.key(container), binding.name)
        owner = self._owner(binding)
        inner = owner.parts if isinstance(owner, Package) else (f"/{file.path}",) * binding.is_private
        return (file.dialect.family, *scope.namespace, *inner, binding.name)

    def container(self, binding: Binding) -> Binding | None:
        if binding.owner is not None:
            owner = self._owner(binding)
            is_type = isinstance(owner, Binding) and owner.kind in (Kind.CLASS, Kind.FUNCTION) and owner is not binding
            return owner if isinstance(owner, Binding) and is_type else None
        return self.class_of(binding.scope) if binding.scope.level == Level.CLASS else None

    def class_of(self, scope: Scope) -> Binding | None:
        """The class whose body this is, or whose method, if it is written apart from the class."""
        opener = scope.opened_by
        if opener is None:
            return None
        if scope.level != Level.CLASS:
            return self.container(opener) if opener.owner is not None else None
        return (opener.owner is not None and not opener.name and self.container(opener)) or opener

    def around(self, scope: Scope) -> Binding | None:
        return next((found for each in scope.outward() if (found := self.class_of(each))), None)

    def members(self, cls: Binding, name: str, want: Want = Want.ANY) -> list[Binding]:
        """From the nearest ancestor that has any."""
        for ancestor in self.lineage(cls):
            key = self.key(ancestor)
            found = [each for part in self.parts(ancestor) if part.body for each in part.body.names.get(name, ())]
            for file in self._files_of(ancestor):
                apart = (each for each in file.bindings.get(name, ()) if each.owner is not None)
                found += [each for each in apart if (owner := self.container(each)) and self.key(owner) == key]
            if found := [each for each in found if want.accepts(each)]:
                return found
        return []

    def parts(self, cls: Binding) -> list[Binding]:
        """Its own declaration, other openings of it, and Rust's `impl` blocks."""
        key = self.key(cls)
        if key not in self._parts:
            self._parts[key] = [cls]  # Finding an owner may come back here.
            for file in self._files_of(cls) if cls.name else ():
                for each in file.bindings.get(cls.name, []) + file.bindings.get("", []):
                    whole = each if each.name else self.container(each) if each.owner is not None else None
                    if each is not cls and each.kind == Kind.CLASS and whole and self.key(whole) == key:
                        self._parts[key].append(each)
        return self._parts[key]

    def lineage(self, cls: Binding) -> list[Binding]:
        """The class, then its ancestors in the repository."""
        return self._trace(cls)[0]

    def has_outside_base(self, cls: Binding) -> bool:
        return self._trace(cls)[1]

    def _trace(self, cls: Binding) -> tuple[list[Binding], bool]:
        key = self.key(cls)
        if key not in self._lineages:
            self._lineages[key] = [cls], False  # A class can, by mistake, inherit from itself.
            lineage, is_outside = [cls], False
            for part in self.parts(cls):
                for base in (self.value_of(part.file, node) for node in part.bases):
                    if isinstance(base, Binding):
                        lineage += self.lineage(base)
                    is_outside = is_outside or not isinstance(base, Binding) or self.has_outside_base(base)
            self._lineages[key] = list(dict.fromkeys(lineage)), is_outside
        return self._lineages[key]

    def _owner(self, binding: Binding) -> Meaning | None:
        if binding.owner is not None and binding not in self._owners:
            self._owners[binding] = None
            self._owners[binding] = self.value_of(binding.file, binding.owner)
        return self._owners.get(binding)

    def _files_of(self, cls: Binding) -> list[SourceFile]:
        dialect = cls.file.dialect
        if not (dialect.has_open_types and cls.name):
            return [cls.file]
        return self.codebase.sources_containing(cls.name, dialect.family) or [cls.file]
