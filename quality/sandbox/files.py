"""File operations in a folder that a repository's code can write to. Symbolic links are never followed."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath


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


def move_files(paths: Iterable[str], source: Path, target: Path) -> None:
    for path in paths:
        if _is_direct((source / path).parent) and os.path.lexists(source / path):
            make_folder((target / path).parent)
            remove(target / path)
            (source / path).rename(target / path)


def move_into(source: Path, target: Path) -> None:
    """Merges one folder into another, and replaces whatever is in the way."""
    if source.is_dir() and target.is_dir() and not (source.is_symlink() or target.is_symlink()):
        for entry in source.iterdir():
            move_into(entry, target / entry.name)
    else:
        move_files([""], source, target)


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
