"""Files in a folder that a repository's code has had, or will have, the run of. No link in it is ever followed."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gitops.trees import EXECUTABLE, SUBMODULE, SYMLINK, Tree, read_blobs


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and not folder.is_symlink():  # Overlays and Go's module cache leave folders that are locked.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True, check=False)
        shutil.rmtree(folder, ignore_errors=True)


def _is_direct(path: Path) -> bool:
    return os.path.realpath(path) == str(path)


def remove(path: Path) -> None:
    if _is_direct(path.parent):
        if path.is_dir() and not path.is_symlink():
            remove_folder(path)
        with suppress(OSError):
            path.unlink()


def make_folder(folder: Path) -> None:
    """Whatever else is in the way is removed."""
    if not (_is_direct(folder) and folder.is_dir()):
        make_folder(folder.parent)
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()


def write(path: Path, content: bytes) -> None:
    make_folder(path.parent)
    remove(path)
    path.write_bytes(content)


def read(path: Path, most: int) -> bytes | None:
    """None for anything but a regular file of at most this size."""
    with suppress(OSError):
        details = path.lstat()
        if _is_direct(path) and stat.S_ISREG(details.st_mode) and details.st_size <= most:
            return path.read_bytes()
    return None


def _exportable(tree: Tree) -> list[str]:
    """git stores names that it would refuse to check out."""
    return [
        path
        for path, entry in tree.entries.items()
        if entry.mode != SUBMODULE and not {"..", ".", "", ".git"} & set(path.split("/"))
    ]


def export(tree: Tree, folder: Path) -> None:
    """The exact bytes: unlike a checkout or an archive, this heeds no .gitattributes."""
    paths, made = _exportable(tree), set()
    make_folder(folder)
    blobs = read_blobs(tree.folder, (tree.entries[path].sha for path in paths))
    for path, (_, content) in zip(paths, blobs, strict=True):
        file, mode = folder / path, tree.entries[path].mode
        if file.parent not in made:
            make_folder(file.parent)
            made.add(file.parent)
        if os.path.lexists(file):
            remove(file)
            made.clear()
        if mode == SYMLINK:
            file.symlink_to(os.fsdecode(content.partition(b"\0")[0]) or ".")
        else:
            file.write_bytes(content)
            file.chmod(0o755 if mode == EXECUTABLE else 0o644)


def remove_files(folder: Path, paths: Iterable[str]) -> None:
    """Also removes the folders that this leaves empty."""
    parents: set[PurePosixPath] = set()
    for path in paths:
        if ".." not in PurePosixPath(path).parts and not path.startswith("/"):
            remove(folder / path)
            parents.update(PurePosixPath(path).parents[:-1])
    for parent in sorted(parents, reverse=True):
        if _is_direct(folder / parent):
            with suppress(OSError):
                (folder / parent).rmdir()
