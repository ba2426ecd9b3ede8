"""Finds, with no model, every file that a refactoring may have to change."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from agents.refactoring.subjects import Subjects, files_in, read_subjects
from gitops.edits import split_lines
from gitops.git.trees import Tree
from gitops.models import Repository
from indexing.languages import outline, resolve_import
from indexing.languages.paths import PathKind, classify
from indexing.rename import Codebase, Usage, find_usage
from indexing.search.services import find_definitions, search
from quad.core.errors import InvalidInput
from quality.validation.grep import codebase_of

MAX_FILES_BY_SEARCH = 5
_SOURCE_ROOT = re.compile(r"(?:.*/)?(?:src/(?:main|test)/\w+|src|lib)/")


class Reference(NamedTuple):
    path: str
    line: int


@dataclass
class AffectedFile:
    path: str
    reasons: list[str] = field(default_factory=list)
    lines: set[int] = field(default_factory=set)  # What a model must see of it.
    uses: int = 0
    is_central: bool = False  # It is what the instruction is about, and not only a user of that.


@dataclass(frozen=True)
class Survey:
    files: list[AffectedFile]  # The central ones first.
    usages: dict[str, Usage]
    references: dict[str, list[Reference]]  # To each file or folder that is worked on.


def survey(repository: Repository, tree: Tree, instruction: str) -> Survey:
    def defined_in(name: str) -> list[str]:
        return [each.path for each in find_definitions(repository, name, tree=tree) if each.kind != "section"]

    subjects = read_subjects(instruction, list(tree), defined_in)
    found = survey_subjects(codebase_of(tree), subjects)
    if found.files:
        return found
    related = search(repository, instruction, limit=MAX_FILES_BY_SEARCH, tree=tree).files
    if not related:
        raise InvalidInput(f"Nothing in {repository.name} matches that. Name a class, a function, a file or a folder.")
    for result in related:
        lines = {line for excerpt in result.excerpts for line in range(excerpt.start_line, excerpt.end_line + 1)}
        found.files.append(AffectedFile(result.path, ["found by search"], lines, is_central=True))
    return found


def survey_subjects(codebase: Codebase, subjects: Subjects) -> Survey:
    files: dict[str, AffectedFile] = {}

    def note(path: str, reason: str, *, is_central: bool = False) -> AffectedFile:
        file = files.setdefault(path, AffectedFile(path))
        file.is_central |= is_central
        file.reasons += [] if reason in file.reasons else [reason]
        return file

    def note_use(path: str, line: int, reason: str) -> None:
        file = note(path, reason)
        file.lines.add(line)
        file.uses += 1

    usages = {name: find_usage(codebase, name) for name in subjects.names}
    for name, usage in usages.items():
        for path, spans in usage.definitions.items():
            note(path, f"defines {name}", is_central=True).lines.update(*spans)
        for match in usage.matches:
            note_use(match.path, match.line, f"{'defines' if match.path in usage.definitions else 'names'} {name}")
    references = {place: list(_references_to(codebase, place)) for place in subjects.places}
    for place in subjects.places + subjects.destinations:
        for path in files_in(place, codebase.files):
            note(path, "named" if path == place else f"in {place}/", is_central=True)
        for path, line in references.get(place, ()):
            note_use(path, line, f"refers to {place}")
    wanted = (file for file in files.values() if file.is_central or classify(file.path) is not PathKind.GENERATED)
    return Survey(sorted(wanted, key=lambda file: (not file.is_central, file.path)), usages, references)


def _references_to(codebase: Codebase, place: str) -> Iterator[Reference]:
    """Its imports, and its path or dotted name anywhere else."""
    inside = set(files_in(place, codebase.files))
    stem = posixpath.splitext(place)[0] if place in inside else place
    parts = _SOURCE_ROOT.sub("", stem, count=1).split("/")
    spellings = [re.escape(place)] * ("." in place or "/" in place)
    if len(parts) > 1 or place not in inside:
        spellings.append(r"(?:[./\\]|::)".join(map(re.escape, parts[-3:])) + (r"(?=[./]\w)" if len(parts) == 1 else ""))
    written = re.compile(rf"(?<![\w-])(?:{'|'.join(spellings) or re.escape(place)})(?![\w-])")
    for path in codebase.containing(posixpath.basename(stem)):
        text = codebase.text(path)
        lines = {number for number, line in enumerate(split_lines(text), 1) if written.search(line)}
        if path not in inside:
            imports = outline(path, text.encode()).imports
            lines |= {each.line for each in imports if inside.intersection(resolve_import(path, each, codebase.paths))}
        yield from (Reference(path, line) for line in sorted(lines))
