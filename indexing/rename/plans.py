"""Works out everything that a rename touches, and writes the files."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath

from gitops.edits import EditRefused
from indexing.rename.conflicts import holder_of, member_named
from indexing.rename.definitions import Candidate, Family, families_named, split_qualified
from indexing.rename.matches import Match, Place, rewritten
from indexing.rename.moves import Moves, plan_moves
from indexing.rename.references import mentions_outside_code, references_to
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.resolving.resolver import Resolver
from indexing.rename.sites import Site
from quad.core.errors import Conflict, InvalidInput, NotFound

_FIXED_BY_LANGUAGE = re.compile(r"__\w+__|constructor|initialize|__construct")
_MAX_NAMED = 10


@dataclass(frozen=True)
class Rename:
    """`old` may be qualified, as in Cart.total. `path` is where it is defined, perhaps with ":LINE"."""

    old: str
    new: str
    path: str = ""
    moves_files: bool = True


@dataclass(frozen=True)
class RenamePlan:
    definition: Candidate
    matches: list[Match]
    moves: dict[str, str]  # Old path to new.
    notes: list[str]


def plan_rename(codebase: Codebase, rename: Rename) -> RenamePlan:
    """Raises Conflict, with `candidates` in its details, rather than guess."""
    *qualifiers, old = split_qualified(rename.old)
    families = families_named(Resolver(codebase), old) if old else []
    family = _choose(families, qualifiers, rename)
    _require_fit(family, rename.new)
    found = list(references_to(family, [each for each in families if each is not family], rename.new))
    _require_free(family, [site for site, match in found if match.is_default and site.is_code], rename.new)
    moves = plan_moves(family, rename.new) if rename.moves_files else Moves()
    elsewhere = (_with_entry_point(family, match) for match in mentions_outside_code(codebase, old, rename.new))
    # One word can be both the name and its file's name. What the code needs comes last, and stays.
    every = sorted([*elsewhere, *(match for _, match in found), *moves.matches], key=lambda m: m.place == Place.CODE)
    matches = sorted({match.id: match for match in every}.values(), key=lambda match: (match.path, match.start))
    return RenamePlan(family.as_candidate(), matches, moves.paths, moves.notes)


def apply_rename(codebase: Codebase, matches: Collection[Match], moves: dict[str, str]) -> dict[str, bytes | None]:
    """The files that change, with None for a path that is vacated."""
    by_path: dict[str, list[Match]] = defaultdict(list, {path: [] for path in moves})
    for match in matches:
        by_path[match.path].append(match)
    files: dict[str, bytes | None] = dict.fromkeys(moves)
    for path, own in by_path.items():
        try:
            files[moves.get(path, path)] = rewritten(codebase, path, own)
        except EditRefused:
            raise InvalidInput(f"The encoding of {path} cannot hold the new name. Choose one in ASCII.") from None
    return files


def _with_entry_point(family: Family, match: Match) -> Match:
    """An installed command calls `module:name`, so that is code."""
    is_packaging = match.path.endswith(("pyproject.toml", "setup.cfg"))
    names_it = match.before.endswith(f"{PurePosixPath(family.main.file.path).stem}:")
    return replace(match, place=Place.CODE) if is_packaging and names_it and not family.is_member else match


def _choose(families: list[Family], qualifiers: list[str], rename: Rename) -> Family:
    renameable = [family for family in families if family.is_renameable]
    fitting = [family for family in renameable if family.answers_to(qualifiers, rename.path)]
    fitting = [family for family in fitting if not family.is_local] or fitting
    if len(fitting) == 1:
        return fitting[0]
    candidates = [family.as_candidate() for family in fitting or renameable]
    listed = ", ".join(map(str, candidates[:_MAX_NAMED])) + (", and more" if len(candidates) > _MAX_NAMED else "")
    if fitting:
        raise Conflict(
            f"{len(fitting)} unrelated definitions are named {rename.old}: {listed}. "
            "Say which, by its path or by a qualified name.",
            code="ambiguous_name",
            candidates=[asdict(candidate) for candidate in candidates],
        )
    where = f" in {rename.path}" if rename.path else ""
    advice = f"There is {listed}." if candidates else "Check its spelling and letter case."
    raise NotFound(
        f"No class, function, method or constant is named {rename.old}{where}. {advice}", code="no_such_name"
    )


def _require_fit(family: Family, new: str) -> None:
    main = family.main
    dialect, old = main.file.dialect, main.name
    if new == old:
        raise InvalidInput("The new name is the same as the old one. Choose another.")
    is_reserved = new in dialect.reserved.split() and not (family.is_member and dialect.family in ("script", "php"))
    if not re.fullmatch(dialect.name_pattern, new) or is_reserved or new.startswith("#") != old.startswith("#"):
        raise InvalidInput(f"“{new}” cannot be a name in {main.file.path}. Choose a plain name that is no keyword.")
    if dialect.family == "ruby" and new[0].isupper() != old[0].isupper():
        raise InvalidInput("In Ruby, the case of the first letter tells a constant from a method. Keep that case.")
    if family.is_member and _FIXED_BY_LANGUAGE.fullmatch(old):
        raise InvalidInput(f"The language itself calls {old}, so it must keep that name.")
    if family.overrides_a_library:
        raise Conflict(
            f"{family.as_candidate()} overrides a method from outside the repository, which would no longer call it. "
            "Describe the refactoring instead, if that is what you want.",
            code="overrides_library",
        )


def _require_free(family: Family, sites: list[Site], new: str) -> None:
    if taken := member_named(family, new) or holder_of(family.resolver, sites, new):
        raise Conflict(
            f"The name {new} is taken by the {taken.kind} {taken}. Choose another, or rename that one first.",
            code="name_taken",
            candidates=[asdict(taken)],
        )
    if new[0].isupper():
        return
    home = {binding.scope.namespace for binding in family.bindings}
    for site in sites:
        if site.file.dialect.family == "go" and site.file.top.namespace not in home:
            raise InvalidInput(f"{site.file.path} is in another package, so the name must start with a capital.")
        if site.node.parent is not None and site.node.parent.type.endswith(("opening_element", "closing_element")):
            raise InvalidInput(f"{site.file.path} uses it as a JSX component, so the name must start with a capital.")
