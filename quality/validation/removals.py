"""Definitions that a change removes or moves while code still refers to them where they were."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from gitops.git.trees import Tree
from indexing.rename.definitions import Family, candidate_for
from indexing.rename.parsing import scopes
from indexing.rename.parsing.dialects import dialect_for
from indexing.rename.parsing.scopes import Binding, Level, SourceFile
from indexing.rename.references import COMMON_METHODS
from indexing.rename.resolving.resolver import Resolver
from indexing.rename.resolving.targets import Module, Unresolved
from indexing.rename.sites import Site, meaning_at, sites_of
from quality.validation.changed_files import ChangedText
from quality.validation.findings import Finding, Kind
from quality.validation.grep import codebase_of

_MAX_CHARACTERS_PER_NAME = 400_000  # About half a second of parsing.
_MAX_USES_NAMED = 3
_DEFINITIONS = (scopes.Kind.CLASS, scopes.Kind.ALIAS, scopes.Kind.FUNCTION, scopes.Kind.MACRO, scopes.Kind.VARIABLE)


class Removal(NamedTuple):
    """`line` is where the definition stood. `uses` are paths and lines of the new tree."""

    name: str
    path: str
    line: int
    uses: list[tuple[str, int]]


def find_removed_but_used(base: Tree, tree: Tree, files: list[ChangedText]) -> list[Finding]:
    findings = []
    for name, path, line, uses in removals_in_use(base, tree, files, _MAX_CHARACTERS_PER_NAME):
        named = ", ".join(f"{user}:{number}" for user, number in uses[:_MAX_USES_NAMED])
        more = f" and {len(uses) - _MAX_USES_NAMED} more" if len(uses) > _MAX_USES_NAMED else ""
        message = f"{name} is gone from here, but is still used at {named}{more}."
        findings.append(Finding(path, line, Kind.STILL_IN_USE, message, side="old"))
    return findings


def removals_in_use(base: Tree, tree: Tree, files: list[ChangedText], budget: float = math.inf) -> Iterator[Removal]:
    """`budget` is how many characters of code to read for each name, the likeliest users first."""
    before, after = Resolver(codebase_of(base)), Resolver(codebase_of(tree))
    edited = [file for file in files if file.old and dialect_for(file.old_path)]
    removed = [(file, each) for file in edited for each in _removed_from(file, before, after)]
    names: dict[str, set[str]] = defaultdict(set)
    for _, each in removed:
        names[each.file.dialect.family].add(each.name)
    for family, words in names.items():
        after.codebase.look_for(words, family)
    old_paths = {file.path: file.old_path for file in files}
    for file, definition in removed:
        if uses := list(dict.fromkeys(_uses_left(definition, before, after, old_paths, budget))):
            yield Removal(candidate_for(before, definition).name, file.path, definition.line, uses)


def _removed_from(file: ChangedText, before: Resolver, after: Resolver) -> list[Binding]:
    """A class stands for its members."""
    is_moved = file.path != file.old_path
    old = _definitions(before.codebase.source(file.old_path)) if is_moved or file.removed else {}
    if not is_moved and not any(each.line in file.removed for each in old.values()):
        return []
    kept = _definitions(after.codebase.source(file.old_path))
    return [each for names, each in old.items() if names not in kept and (len(names) == 1 or names[1:] in kept)]


def _definitions(file: SourceFile | None) -> dict[tuple[str, ...], Binding]:
    """By their names, and then those of the classes around them."""
    found: dict[tuple[str, ...], Binding] = {}
    for binding in file.declared.values() if file else ():
        around = binding.scope.outward()
        if binding.kind in _DEFINITIONS and all(scope.level in (Level.NAMESPACE, Level.CLASS) for scope in around):
            classes = [scope.opened_by.name for scope in around if scope.opened_by and scope.opened_by.name]
            found.setdefault((binding.name, *classes), binding)
    return found


def _uses_left(
    definition: Binding, before: Resolver, after: Resolver, old_paths: dict[str, str], budget: float
) -> Iterator[tuple[str, int]]:
    name, language = definition.name, definition.file.dialect.family
    paths = after.codebase.containing(name, language)
    if not paths:
        return
    family = Family(before, [definition])
    if family.overrides_a_library:
        return
    cls = before.classes.container(definition)
    home = cls.name if cls else posixpath.splitext(posixpath.basename(definition.file.path))[0]
    likeliest = sorted(paths, key=lambda path: (path != definition.file.path, home not in after.codebase.text(path)))
    read_before = accumulate((len(after.codebase.text(path)) for path in likeliest), initial=0)
    affordable = [path for path, size in zip(likeliest, read_before, strict=False) if size < budget]
    files = [file for path in affordable if (file := after.codebase.source(path))]
    was_the_only_one = len(affordable) == len(paths) and not any(name in file.bindings for file in files)
    counts_unknown = family.is_member and was_the_only_one and name.lower() not in COMMON_METHODS
    for file in files:
        dangling = [site for site in sites_of(file, name) if _dangles(after, site)]
        old = before.codebase.source(old_paths.get(file.path, file.path)) if dangling else None
        meanings = {_line_of(site): meaning_at(before, site) for site in sites_of(old, name)} if old else {}
        for site in dangling:
            was = meanings.get(_line_of(site))
            is_new_use = was is None and site.stands_alone and any(each in family for each in meanings.values())
            if was in family or is_new_use or (was is Unresolved.UNKNOWN and counts_unknown):
                yield file.path, site.node.start_point[0] + 1


def _dangles(resolver: Resolver, site: Site) -> bool:
    meaning = meaning_at(resolver, site)
    is_found = isinstance(meaning, Binding) or (isinstance(meaning, Module) and meaning.path)
    return not is_found and meaning not in (None, Unresolved.OUTSIDE)


def _line_of(site: Site) -> tuple[bytes, bytes]:
    """What stands before and after it, which finds the same use in another version of the file."""
    source = site.file.source
    before = source[source.rfind(b"\n", 0, site.start) + 1 : site.start]
    return before.strip(), source[site.end : site.end + 200].partition(b"\n")[0].strip()
