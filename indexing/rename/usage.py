"""Where a name is defined and used, for a refactoring that is more than a rename."""

from dataclasses import dataclass

from indexing.rename.definitions import families_named, split_qualified
from indexing.rename.matches import Match
from indexing.rename.parsing.scopes import Binding, Kind
from indexing.rename.references import mentions_outside_code, references_to
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.resolving.resolver import Resolver


@dataclass(frozen=True)
class Usage:
    definitions: dict[str, list[range]]  # The lines that they take, by path.
    signatures: frozenset[str]
    matches: list[Match]


def find_usage(codebase: Codebase, name: str) -> Usage:
    """Of everything that answers to the name, which may be qualified."""
    *qualifiers, word = split_qualified(name)
    families = families_named(Resolver(codebase), word)
    meant = [family for family in families if family.is_renameable and family.answers_to(qualifiers, "")]
    matches = list(mentions_outside_code(codebase, word, word)) if meant else []
    for family in meant:
        matches += [match for _, match in references_to(family, [f for f in families if f is not family], word)]
    bindings = [binding for family in meant for binding in family.bindings]
    definitions: dict[str, list[range]] = {}
    for binding in bindings:
        first, last = binding.declaration.start_point[0], binding.declaration.end_point[0]
        definitions.setdefault(binding.file.path, []).append(range(first + 1, last + 2))
    signatures = frozenset(_signature(binding) for binding in bindings if binding.kind == Kind.FUNCTION)
    surest_last = sorted(matches, key=lambda match: match.is_default)
    return Usage(definitions, signatures, list({match.id: match for match in surest_last}.values()))


def _signature(function: Binding) -> str:
    """The first parentheses after the name, without white space."""
    source, depth = function.file.source[function.node.end_byte : function.declaration.end_byte], 0
    for position, byte in enumerate(source):
        depth += (byte == ord("(")) - (byte == ord(")"))
        if not depth and byte in b")\n":
            return "".join(source[:position].decode(errors="replace").split()).rstrip(",")
    return ""
