"""Reads an instruction for what it is about: definitions, files and folders of the repository."""

import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from indexing.languages import PathIndex

MAX_WORDS = 200
_TERM = re.compile(r"(`?)((?:[\w$@-]|(?:[./#]|::)(?=[\w$]))+)(/|\()?")
_LOOKS_LIKE_CODE = re.compile(r"[A-Z_.#]|::")
_BEFORE_DESTINATION = re.compile(r"\b(?:to|into|under)\s+(?:the\s+|a\s+new\s+)?$", re.IGNORECASE)
_ORDINARY_WORDS = re.compile(
    r"a|add|all|an|and|any|as|at|be|by|call|change|class|create|delete|do|drop|each|every|extract|file|for|from|function"
    r"|if|in|inline|interface|into|is|it|its|keep|make|merge|method|module|move|new|not|of|on|one|or|out|package"
    r"|remove|rename|replace|service|so|split|take|test|tests|that|the|then|this|to|update|use|with",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Subjects:
    names: list[str]
    places: list[str]  # Files and folders that are worked on, and so may move.
    destinations: list[str]  # Files that are only added to.


def files_in(place: str, paths: Collection[str]) -> list[str]:
    return [path for path in paths if path == place or path.startswith(f"{place}/")]


def read_subjects(instruction: str, paths: Collection[str], defined_in: Callable[[str], list[str]]) -> Subjects:
    """`defined_in` gives the files that define a name.

    A word that could as well be English counts only beside a surer subject, or when there is none.
    """
    folders = {path[: slash.start()] for path in paths for slash in re.finditer("/", path)}
    index = PathIndex([*paths, *folders])
    sure, plain = Subjects([], [], []), Subjects([], [], [])
    terms = {found[2]: found for found in reversed(list(_TERM.finditer(instruction)))}
    for term, found in list(reversed(terms.items()))[:MAX_WORDS]:
        is_marked = bool(found[1] or found[3])
        if _ORDINARY_WORDS.fullmatch(term) and not is_marked and not (term[0].isupper() and found.start()):
            continue
        subjects = sure if is_marked or "/" in term or _LOOKS_LIKE_CODE.search(term) else plain
        is_path = "/" in term or found[3] == "/" or bool(index.ending_with(term) and "." in term)
        if not is_path and defined_in(re.sub("#|::", ".", term)):
            subjects.names.append(term)
        elif _BEFORE_DESTINATION.search(instruction[max(found.start() - 20, 0) : found.start()]) and (
            sure.names or sure.places or plain.names or plain.places
        ):
            sure.destinations.extend(place for place in _places(term, index) if place not in folders)
        else:
            subjects.places.extend(_places(term, index))
    if not (sure.names or sure.places):
        return Subjects(plain.names, [] if plain.names else plain.places, sure.destinations)
    homes = {*(path for name in sure.names for path in defined_in(name)), *sure.places}
    beside = [name for name in plain.names if homes.intersection(defined_in(name))]
    return Subjects(sure.names + beside, sure.places, sure.destinations)


def _places(term: str, index: PathIndex) -> list[str]:
    """By a path or its ending, or by a dotted module or package name."""
    module = term.replace("::", "/").replace(".", "/")
    spellings = [posixpath.normpath(term), module, *(module + ending for ending in (".py", ".java", ".kt", ".rs"))]
    for spelling in spellings:
        if found := [spelling] if spelling in index else index.ending_with(spelling):
            return found
    return []
