"""The definitions of a name, grouped into those that must be renamed together."""

import re
from dataclasses import dataclass
from itertools import combinations

from indexing.languages.nodes import text_of
from indexing.rename.parsing.scopes import Binding, Kind, Level
from indexing.rename.resolving.classes import Key
from indexing.rename.resolving.resolver import Resolver
from indexing.rename.resolving.targets import Meaning


@dataclass(frozen=True)
class Candidate:
    """One of the things that a name could mean."""

    name: str
    kind: str
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.name} ({self.path}:{self.line})"


class Family:
    """A definition with its overloads, overrides and declarations."""

    def __init__(self, resolver: Resolver, bindings: list[Binding]) -> None:
        self.resolver, self.bindings = resolver, bindings
        self._identities = {_identity(resolver, each) for each in bindings}
        self.main = min(bindings, key=self._distance_from_root)
        self.is_member = resolver.classes.container(self.main) is not None

    def __contains__(self, meaning: Meaning | None) -> bool:
        return isinstance(meaning, Binding) and _identity(self.resolver, meaning) in self._identities

    @property
    def is_local(self) -> bool:
        scopes = (each.scope for each in self.bindings)
        return all(any(s.level in (Level.FUNCTION, Level.BLOCK) for s in scope.outward()) for scope in scopes)

    @property
    def is_renameable(self) -> bool:
        """A class, function, method or constant, and not only a field or a local variable."""
        kinds = {each.kind for each in self.bindings} - {Kind.FIELD, Kind.LOCAL}
        return bool(kinds - {Kind.VARIABLE}) or (bool(kinds) and not self.is_local)

    @property
    def overrides_a_library(self) -> bool:
        """Every one of its methods says that it overrides, so the first of them is not in the repository."""
        return self.is_member and all(_overrides(each) for each in self.bindings)

    def as_candidate(self) -> Candidate:
        return candidate_for(self.resolver, self.main)

    def answers_to(self, qualifiers: list[str], place: str) -> bool:
        """`place` is a path, perhaps with a line after a colon."""

        def fits(binding: Binding) -> bool:
            parts = _qualified_parts(self.resolver, binding)[:-1]
            is_here = place in ("", binding.file.path, f"{binding.file.path}:{binding.line}")
            return is_here and parts[len(parts) - len(qualifiers) :] == qualifiers

        return any(map(fits, self.bindings))

    def _distance_from_root(self, binding: Binding) -> tuple[bool, bool, int]:
        cls = self.resolver.classes.container(binding)
        return (
            binding.kind == Kind.FIELD,
            binding.kind != Kind.CLASS,
            len(self.resolver.classes.lineage(cls)) if cls else 0,
        )


def split_qualified(name: str) -> list[str]:
    return re.split(r"::|->|[.\\]|(?<=\w)#", name)


def candidate_for(resolver: Resolver, binding: Binding) -> Candidate:
    cls = resolver.classes.container(binding)
    words = {Kind.VARIABLE: "constant", Kind.ALIAS: "type", Kind.FUNCTION: "method" if cls else "function"}
    name = f"{cls.name}.{binding.name}" if cls and cls.name else binding.name
    return Candidate(name, words.get(binding.kind, binding.kind.value), binding.file.path, binding.line)


def families_named(resolver: Resolver, name: str) -> list[Family]:
    bindings = [
        each
        for file in resolver.codebase.sources_containing(name)
        for each in file.bindings.get(name, ())
        if each.kind not in (Kind.IMPORT, Kind.LOCAL) and _defines(resolver, each)
    ]
    groups: dict[tuple[Key, bool], list[Binding]] = {}
    for binding in bindings:
        groups.setdefault(_identity(resolver, binding), []).append(binding)
    group_of = {group[0]: group for group in groups.values()}
    for one, other in _overriding_pairs(resolver, list(group_of)):
        if (kept := group_of[one]) is not (merged := group_of[other]):
            kept += merged
            group_of |= {each: kept for each in merged if each in group_of}
    return [Family(resolver, group) for group in {id(group): group for group in group_of.values()}.values()]


def _defines(resolver: Resolver, binding: Binding) -> bool:
    """A constructor, or a fallback for an import, only repeats a name."""
    meaning = binding if binding.kind == Kind.FIELD else resolver.meaning_of(binding.file, binding.node)
    return isinstance(meaning, Binding) and resolver.classes.key(meaning) == resolver.classes.key(binding)


def _identity(resolver: Resolver, binding: Binding) -> tuple[Key, bool]:
    return resolver.classes.key(binding), binding.file.dialect.separates_calls and binding.kind == Kind.FUNCTION


def _overriding_pairs(resolver: Resolver, bindings: list[Binding]) -> list[tuple[Binding, Binding]]:
    classes = resolver.classes
    members = {each: cls for each in bindings if each.kind != Kind.CLASS and (cls := classes.container(each))}
    by_class: dict[Key, list[Binding]] = {}
    for member, cls in members.items():
        by_class.setdefault(classes.key(cls), []).append(member)
    # A mixin overrides a method of a class that it only meets in a third one.
    heirs = [
        each
        for cls in (set(members.values()) if len(by_class) > 1 else ())
        if cls.name and not cls.bases
        for file in resolver.codebase.sources_containing(cls.name, cls.file.dialect.family)
        for scope in file.scopes.values()
        if (each := scope.opened_by) and len(each.bases) > 1
    ]
    pairs: list[tuple[Binding, Binding]] = []
    for cls in {*members.values(), *heirs}:
        inherited = [member for each in classes.lineage(cls) for member in by_class.get(classes.key(each), ())]
        pairs += combinations(inherited, 2)
    for required, interface in members.items():
        if interface.is_structural and interface.body and required.kind == Kind.FUNCTION:
            names = interface.body.names
            fitting = (each for each, cls in members.items() if all(classes.members(cls, name) for name in names))
            pairs += [(required, each) for each in fitting if each.kind != Kind.FIELD]
    return [
        (one, other)
        for one, other in pairs
        if one.file.dialect.family == other.file.dialect.family
        and _identity(resolver, one)[1] == _identity(resolver, other)[1]
    ]


def _overrides(method: Binding) -> bool:
    opener = method.scope.opened_by
    if opener and opener.owner is not None and opener.bases and not opener.name:  # Rust's `impl Trait for`.
        return True
    declaration = method.declaration
    body = declaration.child_by_field_name("body")
    heading = method.file.source[declaration.start_byte : body.start_byte if body else method.node.end_byte]
    calls_up = re.search(rf"\b(?:super(?:\([^()]*\))?\.|parent::){re.escape(method.name)}\(", text_of(declaration))
    return method.kind == Kind.FUNCTION and bool(calls_up or re.search(rb"@Override\b|(?<![(,])\boverride\s", heading))


def _qualified_parts(resolver: Resolver, binding: Binding) -> list[str]:
    parts = [part for piece in resolver.classes.key(binding)[1:] for part in piece.split("/")]
    return [part for part in parts if part not in ("", "__init__")]
