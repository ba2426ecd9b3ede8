"""Searches again after a refactoring, for references that it should have reached."""

from collections.abc import Iterator
from dataclasses import dataclass

from agents.refactoring.affected_files import Reference, Survey
from agents.refactoring.subjects import files_in
from gitops.edits import split_lines
from gitops.git.trees import Tree
from indexing.rename import find_usage
from indexing.rename.definitions import split_qualified
from quality.validation.changed_files import changed_texts
from quality.validation.grep import codebase_of
from quality.validation.removals import removals_in_use

MAX_LISTED = 30


@dataclass(frozen=True, order=True)
class Missed:
    """A line of the changed tree. Its text is left out, because the file may be one that no model may see."""

    path: str
    line: int
    reason: str


def find_missed(before: Survey, base: Tree, tree: Tree) -> list[Missed]:
    changed = changed_texts(base, tree)
    by_old_path = {file.old_path: file for file in changed if file.old is not None}

    def untouched(reference: Reference) -> list[Reference]:
        """Where the line is now, if the change left it as it was."""
        file = by_old_path.get(reference.path)
        if file is None:
            return [reference]
        text = split_lines(file.old or "")[reference.line - 1]
        same = (number for number, line in enumerate(file.lines, 1) if line == text and number not in file.added)
        return [Reference(file.path, number) for number in same]

    missed = {place: Missed(*place, reason) for old, reason in _outdated(before, tree) for place in untouched(old)}
    for removal in removals_in_use(base, tree, changed):
        for use in map(Reference._make, removal.uses):
            missed.setdefault(use, Missed(*use, f"{removal.name} is no longer where this looks for it"))
    return sorted(missed.values())


def _outdated(before: Survey, tree: Tree) -> Iterator[tuple[Reference, str]]:
    codebase = codebase_of(tree)
    for name, old in before.usages.items():
        if not find_usage(codebase, split_qualified(name)[-1]).definitions:
            yield from ((Reference(match.path, match.line), f"{name} no longer exists") for match in old.matches)
        elif (signatures := find_usage(codebase, name).signatures) and not old.signatures <= signatures:
            calls = (match for match in old.matches if match.after.startswith("("))
            reason = f"the parameters of {name} changed, and this line did not"
            yield from ((Reference(match.path, match.line), reason) for match in calls)
    for place, references in before.references.items():
        if not files_in(place, tree):
            yield from ((reference, f"{place} is no longer there") for reference in references)


def describe_missed(heading: str, missed: list[Missed]) -> str:
    """Markdown for the change's explanation."""
    rows = [f"- `{each.path.replace('`', '')}:{each.line}`: {each.reason}" for each in missed[:MAX_LISTED]]
    more = [f"- and {len(missed) - MAX_LISTED} more"] * (len(missed) > MAX_LISTED)
    return "\n".join([f"**{heading}**", "", *rows, *more]) if missed else ""
