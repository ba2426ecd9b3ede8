"""Applies a patch to a tree with `git apply`, whole or not at all."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gitops.edits import EditRefused
from gitops.edits.paths import clean_path
from gitops.git.commands import error_summary, run_git
from gitops.git.lfs import Pointer
from gitops.git.trees import SUBMODULE, Tree, read_blobs
from gitops.patches.parsing import USE_GIT, Commit, FilePatch, Hunk, Patch, PatchRefused


class PatchConflict(PatchRefused):
    """The patch is sound, but was made for other code."""

    code = "patch_conflict"
    status = 409


def _places(wanted: Sequence[str], lines: Sequence[str]) -> list[int]:
    starts = (number for number, line in enumerate(lines) if line == wanted[0])
    return [number + 1 for number in starts if lines[number : number + len(wanted)] == wanted] if wanted else []


def _without_returns(lines: Sequence[str]) -> list[str]:
    return [line.removesuffix("\r") for line in lines]


@dataclass
class _Target:
    """A file's patch, and the file that it is for."""

    patch: FilePatch
    tree: Tree
    old_path: str
    path: str

    @cached_property
    def lines(self) -> list[str]:
        entry = self.tree.entries.get(self.old_path)
        content = self.tree.read_blob(entry.sha) if entry and not self.patch.is_new else b""
        return content.decode(errors="surrogateescape").split("\n") if content else []

    @property
    def is_as_expected(self) -> bool:
        """Whether it is the very file that the patch was made from."""
        entry, blob = self.tree.entries.get(self.old_path), self.patch.blobs[0]
        return bool(entry and blob and entry.sha.startswith(blob))

    def is_ambiguous(self, hunk: Hunk) -> bool:
        if not hunk.old:
            return bool(self.lines)
        is_in_place = self.lines[hunk.start - 1 : hunk.start - 1 + len(hunk.old)] == hunk.old
        return not is_in_place and len(_places(hunk.old, self.lines)) > 1

    def conflicts(self) -> Iterator[str]:
        if self.path in self.tree.entries and (self.patch.is_new or self.path != self.old_path):
            yield f"{self.path} exists already."
        elif not self.patch.is_new and self.old_path not in self.tree.entries:
            yield f"There is no file {self.old_path}."
        elif self.patch.is_binary and not (self.patch.is_new or self.is_as_expected):
            yield f"{self.old_path} is not the file that the patch was made from."
        for hunk in (hunk for hunk in self.patch.hunks if hunk.old and not _places(hunk.old, self.lines)):
            where = f"{self.old_path}: the hunk at line {hunk.start}"
            if _places(_without_returns(hunk.old), _without_returns(self.lines)):
                yield f"{where} has other line endings (CRLF or LF) than the file."
            elif _places(hunk.new, self.lines):
                yield f"{where} seems to be applied already."
            else:
                yield f"{where} does not match the file."


def _path_in(tree: Tree, file: FilePatch, *options: str) -> str:
    """As git itself reads it, so that the path which is checked is the one that it goes on to use."""
    done = run_git(tree.folder, "apply", "--numstat", "-z", *options, stdin=file.text.encode(), check=False)
    if done.returncode or done.stdout.count(b"\0") != 1:
        raise PatchRefused(f"Git cannot read `{file.lines[0][:200]}`: {error_summary(done.stderr)}. {USE_GIT}")
    return done.stdout[:-1].split(b"\t", 2)[2].decode(errors="surrogateescape")


def _require_safe(path: str) -> None:
    try:
        clean_path(path.replace("\t", " "))
    except EditRefused as refusal:
        raise PatchRefused(str(refusal)) from None


def _target_of(tree: Tree, file: FilePatch, strip: str, require_editable: Callable[[str], None]) -> _Target:
    target = _Target(file, tree, _path_in(tree, file, strip, "--reverse"), _path_in(tree, file, strip))
    for path in (target.old_path, target.path):
        if path in tree.entries:
            require_editable(path)
        else:
            _require_safe(path)
    entry = tree.entries.get(target.old_path)
    if SUBMODULE in (entry and entry.mode, file.headers.get("new file mode"), file.headers.get("new mode")):
        raise PatchRefused(f"{target.path} is a submodule, which a patch cannot change. Push that with git instead.")
    if not target.is_as_expected:
        if file.is_deleted_unseen and (file.blobs[0] or entry is None):
            raise PatchConflict(f"{target.path} is missing, or is not the file that the patch deletes.")
        for hunk in filter(target.is_ambiguous, file.hunks):
            raise PatchConflict(f"{target.old_path}: the hunk at line {hunk.start} fits in more than one place.")
    return target


def _apply_commit(tree: Tree, commit: Commit, require_editable: Callable[[str], None]) -> Tree:
    strip = f"-p{int(commit.files[0].has_prefix)}"
    targets = [_target_of(tree, file, strip, require_editable) for file in commit.files]
    tree = tree.with_entries({target.path: None for target in targets if target.patch.is_deleted_unseen})
    if not (text := "".join(file.text for file in commit.files if not file.is_deleted_unseen)):
        return tree
    hunks = [hunk for target in targets if target.lines for hunk in target.patch.hunks]
    # Git takes a hunk with no context to be at the file's end, unless it is told that the diff was made with -U0.
    is_bare = any(not hunk.old for hunk in hunks) or not any(hunk.has_context for hunk in hunks)
    options = ["--cached", "--whitespace=nowarn", strip, *["--unidiff-zero"] * is_bare]
    with tempfile.TemporaryDirectory(dir=tree.folder) as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        run_git(tree.folder, "read-tree", tree.sha, env=env)
        done = run_git(tree.folder, "apply", *options, stdin=text.encode(), env=env, check=False)
        if done.returncode:
            conflicts = (conflict for target in targets for conflict in target.conflicts())
            raise PatchConflict(next(conflicts, f"Git says: {error_summary(done.stderr)}."))
        return Tree(tree.folder, run_git(tree.folder, "write-tree", env=env).stdout.decode().strip())


def _require_no_new_pointer(before: Tree, after: Tree) -> None:
    """Its content would be on no server, so nobody could test or check out the result."""
    known = {entry.sha for entry in before.entries.values()}
    added = {one.new.sha: one.path for one in before.differences(after) if one.new and one.new.sha not in known}
    for sha, blob in read_blobs(after.folder, added):
        if Pointer.parse(blob):
            raise PatchRefused(
                f"{added[sha]} is stored with Git LFS, and a patch holds only its pointer. Push that with git instead."
            )


def apply_patch(tree: Tree, patch: Patch, require_editable: Callable[[str], None] = lambda path: None) -> Tree:
    """A hunk's lines must match to the byte. They may have moved, if they stand in only one place.

    `require_editable` is called with each existing file that the patch reads or changes, before it is read.
    """
    patched = tree
    for commit in patch.commits:
        patched = _apply_commit(patched, commit, require_editable)
    if patched == tree:
        raise PatchRefused("The patch changes nothing.", code="no_change")
    _require_no_new_pointer(tree, patched)
    return patched
