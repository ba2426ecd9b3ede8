"""Merges a pull request with its base as far as git can, and marks what is left."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gitops.edits import decode_text
from gitops.git.commands import run_git
from gitops.git.merging import MergeConflict, merge_trees
from gitops.git.trees import Entry, Tree
from indexing.languages.paths import PathKind, classify
from quad.core.errors import Conflict

SIDES = ("the pull request", "before both", "the base branch")
MAX_CONFLICTS = 127  # Above this, the exit status of `git merge-file` means an error.
_MARKER = re.compile(rb"^(?:<{7} |\|{7} |>{7} |={7}\r?$)", re.MULTILINE)


@dataclass(frozen=True)
class Merge:
    tree: Tree
    unresolved: dict[str, str]  # What is the matter with each path.
    lookalikes: dict[str, int]  # How many lines looked like markers already, as a heading's underline does.

    def still_marked(self, tree: Tree) -> list[str]:
        written = {*self.unresolved, *(row.path for row in self.tree.differences(tree) if not row.old)}
        return sorted(path for path in written if _count_markers(tree, path) > self.lookalikes.get(path, 0))


def _count_markers(tree: Tree, path: str) -> int:
    return len(_MARKER.findall(tree.get(path, b"")))


def _lookalikes(path: str, *sides: Tree) -> int:
    head, fork, base = (_count_markers(side, path) for side in sides)
    return max(head, base, head + base - fork)


def manual_merge_error(path: str, reason: str) -> Conflict:
    return Conflict(
        f"{path} conflicts, and {reason}. Merge the base branch by hand, and push.", code="conflict_needs_a_person"
    )


def _moved_as_in(mover: Tree, fork: Tree, other: Tree) -> tuple[Tree, Tree]:
    """The fork and the other side with one side's renames, so that edits follow their file."""
    moves: list[tuple[str, str]] = [
        (row.old_path, row.path)
        for row in fork.differences(mover, find_renames=True)
        if row.path != row.old_path and row.old_path in other and row.path not in other.entries
    ]

    def moved(tree: Tree) -> Tree:
        return tree.with_entries({old: None for old, _ in moves} | {new: tree.entries[old] for old, new in moves})

    return moved(fork), moved(other)


def _with_markers(path: str, head: Tree, fork: Tree, base: Tree) -> bytes:
    with tempfile.TemporaryDirectory(dir=head.folder) as scratch:
        files = [Path(scratch, str(number)) for number in range(3)]
        for file, tree in zip(files, (head, fork, base), strict=True):
            file.write_bytes(tree.get(path, b""))
        labels = [word for side in SIDES for word in ("-L", side)]
        merged = run_git(head.folder, "merge-file", "--stdout", "--diff3", *labels, *map(str, files), check=False)
    if merged.returncode > MAX_CONFLICTS:
        raise manual_merge_error(path, "git cannot compare its versions")
    return merged.stdout


def _require_mergeable_as_text(path: str, *sides: Tree) -> None:
    is_a_folder = any(other.startswith(f"{path}/") for side in sides for other in side.entries)
    if is_a_folder or any(path in side.links or decode_text(side.get(path, b"")) is None for side in sides):
        raise manual_merge_error(path, "it is not a text file on both sides")
    if classify(path) is PathKind.GENERATED:
        raise manual_merge_error(path, "it has to be generated again by its own tool")


def merge_with_markers(*, fork: Tree, head: Tree, base: Tree) -> Merge:
    fork, head = _moved_as_in(base, fork, head)
    fork, base = _moved_as_in(head, fork, base)
    try:
        return Merge(merge_trees(fork, base, head), {}, {})
    except MergeConflict as conflict:
        paths: list[str] = conflict.details["files"]
    unresolved: dict[str, str] = {}
    entries: dict[str, Entry | None] = {}
    for path in paths:
        _require_mergeable_as_text(path, head, base)
        if path in head and path in base:
            unresolved[path] = "both sides changed the lines between the markers"
            entries[path] = Entry(head.entries[path].mode, head.store_blob(_with_markers(path, head, fork, base)))
        else:
            deleter, keeper = (SIDES[2], SIDES[0]) if path in head else (SIDES[0], SIDES[2])
            unresolved[path] = f"{deleter} deleted it, and {keeper} changed it; the changed file is still there"
            entries[path] = head.entries.get(path) or base.entries[path]
    rest = merge_trees(fork, base, head.with_entries({path: fork.entries.get(path) for path in paths}))
    lookalikes = {path: _lookalikes(path, head, fork, base) for path in paths}
    return Merge(rest.with_entries(entries), unresolved, lookalikes)
