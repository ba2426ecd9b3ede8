"""Finds the files that a command wrote, and writes a tree's files back. The folder's own .git is never trusted."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gitops.edits import EditRefused
from gitops.edits.paths import clean_path
from gitops.git.trees import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, Entry, Tree
from gitops.mirrors.checkouts.history import EMPTY_BLOB
from quad.core.text import storable
from quality.runners.suite import is_among
from quality.sandbox import files

MAX_FILE_BYTES = 20 * 1024 * 1024
ATTACHMENTS = ".quad-attachments"  # A ticket's files, which are in the work tree but never in the change.

Snapshot = dict[str, tuple[int, ...]]

_CACHES = (
    "__pycache__/ *.py[co] *.egg-info/ .eggs/ .*_cache/ .cache/ .hypothesis/ .tox/ .nox/ .coverage .coverage.* "
    "htmlcov/ node_modules/ .pnpm-store/ .eslintcache *.tsbuildinfo .nyc_output/ .turbo/ .vite/ .gradle/ .bundle/ "
    "*.class .rspec_status .phpunit.result.cache *.orig *.rej nohup.out "
    f"{ATTACHMENTS}/"
)
_CACHE_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG"}


def snapshot(work: Path, tree: Tree) -> Snapshot:
    """Each file's details, leaving out submodules, and caches in which the tree has nothing."""
    tracked = {str(folder) for path in tree.entries for folder in PurePosixPath(path).parents}
    skipped = {path for path, entry in tree.entries.items() if entry.mode == SUBMODULE}

    def walk(folder: str) -> Iterator[tuple[str, tuple[int, ...]]]:
        if not os.access(work / folder, os.R_OK | os.X_OK):  # Its files would seem to be deleted.
            (work / folder).chmod(0o755)
        entries = list(os.scandir(work / folder))
        if folder and folder not in tracked and _CACHE_MARKS & {entry.name for entry in entries}:
            return
        for entry in entries:
            path, details = f"{folder}/{entry.name}".lstrip("/"), entry.stat(follow_symlinks=False)
            if entry.name == ".git" or path in skipped:
                continue
            if stat.S_ISREG(details.st_mode) or stat.S_ISLNK(details.st_mode):
                yield path, (details.st_mode, details.st_size, details.st_mtime_ns, details.st_ctime_ns)
            elif stat.S_ISDIR(details.st_mode) and (path in tracked or not is_among(_CACHES, f"{path}/")):
                with suppress(OSError, RecursionError):  # Too deep for any checkout.
                    yield from walk(path)

    return dict(walk("")) if work.is_dir() and not work.is_symlink() else {}


def _is_portable(path: str) -> bool:
    with suppress(EditRefused):
        return storable(path) == clean_path(path) == path
    return False


def _content(file: Path, mode: int) -> tuple[str, bytes] | None:
    if stat.S_ISLNK(mode):
        return SYMLINK, os.fsencode(file.readlink())
    content = files.read(file, MAX_FILE_BYTES)
    return None if content is None else (EXECUTABLE if mode & stat.S_IXUSR else REGULAR, content)


def with_written_files(
    tree: Tree, work: Path, before: Snapshot, after: Snapshot, *, is_hidden: Callable[[str], bool], most: int
) -> tuple[Tree, dict[str, str]]:
    """The tree with what has changed on disk, and the reason for each changed file that cannot be in it."""
    touched = [path for path in sorted(before.keys() | after.keys()) if before.get(path) != after.get(path)]
    new = [path for path in touched if path not in tree.entries and path in after and not is_among(_CACHES, path)]
    refused = {path: "not every system allows its name" for path in new if not _is_portable(path)}
    new = [path for path in new if path not in refused]
    rules = {path: _content(work / path, after[path][0]) for path in touched if path in after and _is_rules(path)}
    candidates = tree.with_entries(dict.fromkeys(new, Entry(REGULAR, EMPTY_BLOB))).with_contents(rules)
    ignored = candidates.ignored(new)
    paths = [path for path in touched if path in tree.entries] + [path for path in new if path not in ignored]
    refused |= {path: "the team does not let models see or change it" for path in paths if is_hidden(path)}
    paths = [path for path in paths if path not in refused]
    if sum(path not in tree.entries or path not in after for path in paths) > 2 * most:
        return tree, dict.fromkeys(paths, f"a change may touch at most {most} files (QUAD_MAX_CHANGE_FILES)") | refused
    written = {path: _content(work / path, after[path][0]) if path in after else None for path in paths}
    unread = [path for path, file in written.items() if file is None and path in after]
    refused |= dict.fromkeys(unread, f"it cannot be read, or is over {MAX_FILE_BYTES // 2**20} MB")
    return tree.with_contents({path: file for path, file in written.items() if path not in refused}), refused


def rewritten_files(tree: Tree, work: Path, before: Snapshot) -> list[str]:
    """The tree's files that now hold something else."""
    after = snapshot(work, tree)
    touched = [path for path in after if path in tree and after[path] != before.get(path)]
    return [path for path, content in tree.read_many(touched) if files.read(work / path, MAX_FILE_BYTES) != content]


def _is_rules(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitignore" and _is_portable(path)


def write_files(work: Path, tree: Tree, paths: Iterable[str], is_hidden: Callable[[str], bool]) -> None:
    """Make these paths on disk what they are in the tree."""
    entries: Mapping[str, Entry | None] = {path: None if is_hidden(path) else tree.entries.get(path) for path in paths}
    files.remove_files(work, [path for path, entry in entries.items() if not entry or entry.mode != SUBMODULE])
    present = {path: entry.mode for path, entry in entries.items() if entry and entry.mode != SUBMODULE}
    for path, content in tree.read_many(present):
        if present[path] == SYMLINK:
            files.make_folder((work / path).parent)
            (work / path).symlink_to(os.fsdecode(content))
        else:
            files.write(work / path, content)
            (work / path).chmod(0o755 if present[path] == EXECUTABLE else 0o644)
