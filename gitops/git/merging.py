"""Three-way merges of trees, for rebasing a change, gathering branches and merging a pull request."""

import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from gitops.git.commands import run_git
from gitops.git.trees import Entry, Tree
from quad.core.errors import Conflict


class MergeConflict(Conflict):
    code = "merge_conflict"

    def __init__(self, reasons: Mapping[str, str]) -> None:
        self.summary = "; ".join(f"{path} ({reason})" for path, reason in sorted(reasons.items()))
        super().__init__(f"These files conflict: {self.summary}.", files=sorted(reasons))


def _merge_contents(tree: Tree, path: str, base: Entry, ours: Entry, theirs: Entry) -> str | None:
    if ours.sha in (base.sha, theirs.sha):
        return theirs.sha
    if theirs.sha == base.sha:
        return ours.sha
    if not all(entry.is_file for entry in (base, ours, theirs)):
        return None
    driver = tree.attributes([path])[path].get("merge")
    if driver in ("unset", "binary", "lfs"):
        return None
    with tempfile.TemporaryDirectory(dir=tree.folder) as scratch:
        sides = {f"{scratch}/ours": ours, f"{scratch}/base": base, f"{scratch}/theirs": theirs}
        for file, entry in sides.items():
            Path(file).write_bytes(tree.read_blob(entry.sha))
        merged = run_git(
            tree.folder, "merge-file", "--stdout", *(["--union"] if driver == "union" else []), *sides, check=False
        )
    return None if merged.returncode else tree.store_blob(merged.stdout)


def _files_in_the_way(ours: Tree, updates: Mapping[str, Entry | None]) -> set[str]:
    """Paths that one side made a file and the other a folder."""
    paths = {path for path, entry in {**ours.entries, **updates}.items() if entry}
    return paths & {str(folder) for path in paths for folder in PurePosixPath(path).parents}


def merge_trees(base: Tree, ours: Tree, theirs: Tree) -> Tree:
    """Carry what `theirs` changed since `base` over to `ours`, or raise MergeConflict."""
    on_our_side = {difference.path: difference.new for difference in base.differences(ours)}
    updates: dict[str, Entry | None] = {}
    conflicts: dict[str, str] = {}
    for path, _, before, their in base.differences(theirs):
        our = on_our_side.get(path, before)
        if our in (before, their):
            updates[path] = their
        elif not (before and our and their):
            conflicts[path] = "added on both sides" if not before else "changed on one side, deleted on the other"
        elif blob := _merge_contents(ours, path, before, our, their):
            updates[path] = Entry(their.mode if our.mode == before.mode else our.mode, blob)
        else:
            conflicts[path] = "the same lines changed on both sides"
    if conflicts:
        for moved in base.differences(ours, find_renames=True):
            if moved.path != moved.old_path and moved.old_path in conflicts:
                conflicts[moved.old_path] = f"moved to {moved.path}"
    conflicts |= dict.fromkeys(_files_in_the_way(ours, updates), "a file on one side, a folder on the other")
    if conflicts:
        raise MergeConflict(conflicts)
    return ours.with_entries(updates)
