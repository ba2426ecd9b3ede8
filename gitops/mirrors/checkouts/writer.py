"""Writes a work tree and its `.git`. git runs here with no hook or filter, and before any code has had the folder."""

import functools
import json
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

from gitops.git.commands import GitError, PathRefused, run_git
from gitops.git.trees import SUBMODULE, Entry, Tree
from gitops.mirrors.checkouts.history import EMPTY_BLOB, write_history
from gitops.mirrors.checkouts.lfs_files import LfsWriter, find_pointers
from gitops.mirrors.checkouts.submodules import Unavailable, mirror_with, read_submodules
from gitops.mirrors.mirror import QUAD_IDENTITY, Mirror
from gitops.mirrors.remote import is_local
from gitops.models import Repository
from quad.core.errors import TooLarge
from quad.core.text import storable

MAX_SUBMODULES = 300
# The folder is moved and mounted for another user, which changes all of a file's details but its size and time.
_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
[submodule]
\tactive = .
"""


@dataclass(frozen=True)
class Omission:
    path: str
    reason: str  # A short clause for people.


@dataclass(frozen=True)
class Checkout:
    omissions: list[Omission]  # Submodules, LFS files and withheld files that are not there.
    readable: list[Path]  # Object stores, which the sandbox must bind read-only at the same path.


def _git(folder: Path, *arguments: str, paths: Collection[str] = ()) -> bytes:
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    return run_git(folder / ".git", *arguments, stdin=stdin, work_tree=folder).stdout


def _mark(folder: Path, flag: str, paths: Collection[str]) -> None:
    if paths:
        _git(folder, "update-index", flag, "-z", "--stdin", paths=paths)


def _is_direct(path: Path) -> bool:
    return os.path.realpath(path) == str(path)


def _shared_path(path: str) -> PathRefused:
    return PathRefused(f"The files could not be written. The tree has another entry in the place of {storable(path)}.")


def _head(mirror: Mirror, commit: str, tree: Tree) -> str:
    own_tree, time = mirror.git("log", "-1", "--format=%T %ct", commit, "--").stdout.decode().partition(" ")[::2]
    if own_tree == tree.sha:
        return commit
    date = datetime.fromtimestamp(min(int(time.strip() or 0), 2**32), UTC)
    return mirror.commit(tree, [commit], "Proposed change\n", QUAD_IDENTITY, date)


def _refs(mirror: Mirror, until: str) -> dict[str, str]:
    """As a clone names them. A tag of a bare tree or blob is left out, because no path rule can speak for it."""
    form = "--format=%(objectname) %(refname) %(objecttype) %(*objecttype)"
    listed = mirror.git("for-each-ref", form, *[f"--merged={until}"] * bool(until), "refs/heads", "refs/tags")
    rows = (row.split() for row in listed.stdout.splitlines())
    refs = {os.fsdecode(name): sha.decode() for sha, name, *kinds in rows if kinds[-1] == b"commit"}
    return {
        f"refs/remotes/origin/{name.removeprefix('refs/heads/')}" if name.startswith("refs/heads/") else name: sha
        for name, sha in refs.items()
    }


def _write_metadata(mirror: Mirror, git_folder: Path, head: str, branch: str, refs: Mapping[str, str]) -> None:
    config, url = _CONFIG, mirror.repository.url
    if not is_local(url):
        config += f'[remote "origin"]\n\turl = {json.dumps(url, ensure_ascii=False)}\n'
        config += "\tfetch = +refs/heads/*:refs/remotes/origin/*\n"
    files = {
        "config": config,
        "HEAD": f"ref: refs/heads/{branch}\n" if branch else f"{head}\n",
        "packed-refs": "".join(f"{sha} {name}\n" for name, sha in sorted(refs.items())),
        "shallow": mirror.shallow_commits(),
    }
    if branch:
        files[f"refs/heads/{branch}"] = f"{head}\n"
    for name in ("refs/heads", "refs/tags", "hooks", "info"):
        (git_folder / name).mkdir(parents=True)
    for name, text in files.items():
        if text:
            (git_folder / name).parent.mkdir(parents=True, exist_ok=True)
            (git_folder / name).write_bytes(os.fsencode(text))


class _Writer:
    def __init__(self, root: Repository, folder: Path, withheld: Callable[[str], bool], is_past: bool) -> None:
        self.root, self.folder, self.withheld, self.is_past = root, folder, withheld, is_past
        self.omissions: list[Omission] = []
        self.stores: set[Path] = set()
        self.lfs = LfsWriter()
        self.file_count = self.submodule_count = 0

    def _omit(self, path: str, reason: str) -> None:
        self.omissions.append(Omission(storable(path), reason))

    def _is_withheld(self, source: Repository, prefix: str, path: str) -> bool:
        if self.withheld(prefix + path):
            return True
        # A connected submodule's own rules hold too. Where the root has the same rule, the caller has decided.
        own, outer = source.path_rules, self.root.path_rules
        if prefix and own.never_send(path):
            return not outer.never_send(prefix + path)
        return bool(prefix) and own.local_only(path) and not outer.restricts(prefix + path)

    def write(self, mirror: Mirror, commit: str, tree: Tree, accepted: Callable[[], Tree], prefix: str = "") -> None:
        """Addresses are taken only from the `accepted` tree. `prefix` is a submodule's path, with its slash."""
        head, until = _head(mirror, commit, tree), commit * self.is_past
        folder, entries, refs = self.folder / prefix, tree.all_entries, _refs(mirror, until)
        self.file_count += len(entries)
        if self.file_count > settings.MAX_REPOSITORY_FILES:
            raise TooLarge(
                f"With its submodules, {self.root} has more than {settings.MAX_REPOSITORY_FILES:,} files "
                "(QUAD_MAX_REPOSITORY_FILES)."
            )
        withheld = functools.cache(functools.partial(self._is_withheld, mirror.repository, prefix))
        shown = {path: entry for path, entry in entries.items() if not withheld(path)}
        tips = filter(None, [*refs.values(), until])
        history = write_history(
            mirror, folder / ".git/objects", tips=tips, head=head, files=shown, withheld=withheld, is_past=self.is_past
        )
        self.stores.add(history.store)
        # Withheld files read as empty, so that `git log -p` and `git archive` do not stop at them.
        refs |= {f"refs/replace/{blob}": EMPTY_BLOB for blob in history.absent}
        _write_metadata(mirror, folder / ".git", head, "" if prefix else self.root.branch, refs)
        _git(folder, "hash-object", "-w", "--stdin")
        try:
            _git(folder, "read-tree", head)
            _git(folder, "checkout-index", "--index", "-z", "--stdin", paths=shown)
        except GitError as error:
            raise PathRefused(f"The files could not be written. {error.message}") from error
        omitted = dict.fromkeys(entries.keys() - shown.keys(), "the repository's path rules withhold it")
        omitted |= self._write_lfs_files(mirror, tree, accepted, shown, folder)
        _mark(folder, "--skip-worktree", omitted)
        for path, reason in omitted.items():
            self._omit(prefix + path, reason)
        if links := {path: entry for path, entry in shown.items() if entry.mode == SUBMODULE}:
            self._write_submodules(mirror.repository, tree, accepted(), links, prefix)

    def _write_lfs_files(
        self, mirror: Mirror, tree: Tree, accepted: Callable[[], Tree], files: Mapping[str, Entry], folder: Path
    ) -> dict[str, str]:
        pointers = find_pointers(mirror, tree, files)
        for path in pointers:
            if not (_is_direct(folder / path) and (folder / path).is_file()):
                raise _shared_path(path)
        omitted = self.lfs.write(mirror, tree, accepted, pointers, folder)
        for path in omitted:
            (folder / path).unlink()  # A test that read the pointer would fail without naming the file.
        _mark(folder, "--assume-unchanged", pointers.keys() - omitted.keys())  # The run has no LFS filter.
        return omitted

    def _write_submodules(
        self, parent: Repository, tree: Tree, accepted: Tree, links: Mapping[str, Entry], prefix: str
    ) -> None:
        submodules = read_submodules(tree, parent.url)
        addresses = {submodule.url for submodule in read_submodules(accepted, parent.url).values()}
        for path, entry in links.items():
            submodule = submodules.get(path)
            if submodule is None:
                self._omit(prefix + path, ".gitmodules gives no address for it")
            elif submodule.url not in addresses:
                self._omit(prefix + path, "its address is new in this change")
            elif not submodule.is_skipped:
                try:
                    self._write_submodule(submodule.url, entry.sha, prefix + path)
                except Unavailable as cause:
                    self._omit(prefix + path, str(cause))

    def _write_submodule(self, url: str, commit: str, path: str) -> None:
        self.submodule_count += 1
        if self.submodule_count > MAX_SUBMODULES:
            raise Unavailable(f"a checkout holds at most {MAX_SUBMODULES} submodules")
        folder = self.folder / path
        if not (_is_direct(folder) and folder.is_dir()) or any(folder.iterdir()):
            raise _shared_path(path)
        mirror = mirror_with(self.root, url, commit)
        tree = mirror.tree(commit)
        self.write(mirror, commit, tree, lambda: tree, f"{path}/")


def check_out(
    repository: Repository,
    commit: str,
    tree: Tree,
    folder: Path,
    *,
    withheld: Callable[[str], bool],
    is_past: bool = False,
) -> Checkout:
    """Fill a new, empty folder with `tree`, as a clone whose HEAD is `commit` or a commit of `tree` on top of it.

    With `is_past`, the clone has only what `commit` descends from.
    """
    mirror, writer = Mirror(repository), _Writer(repository, folder.resolve(), withheld, is_past)
    mirror.tree(commit)  # Fetches it, if this machine has not seen it.

    @functools.cache
    def accepted() -> Tree:
        """Anyone can write a commit that is on no branch, such as the head of a fork's pull request."""
        return mirror.tree(commit if mirror.is_on_a_branch(commit) else repository.head_commit)

    writer.write(mirror, commit, tree, accepted)
    return Checkout(sorted(writer.omissions, key=lambda omission: omission.path), sorted(writer.stores))
