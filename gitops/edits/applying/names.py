"""Checks a change's paths against the rest of the tree, in one pass over its names."""

import unicodedata
from collections.abc import Collection, Iterable
from heapq import nsmallest

from gitops.edits.errors import EditRefused
from gitops.edits.paths import fold_path, folders_of


def refuse_links(path: str, links: Collection[str]) -> None:
    """`links` holds folded paths."""
    for part in [*folders_of(path), path]:
        if fold_path(part) in links:
            raise EditRefused(f"{path}: {part} is a symbolic link or submodule, and nothing is edited through one.")


def refuse_collisions(new_paths: Iterable[str], remaining: Iterable[str]) -> None:
    """Every checkout, on any system, must be able to hold the new paths beside the remaining ones."""
    claims: dict[str, tuple[str, str]] = {}  # By folded name: the spelling, and the new path that needs it.
    for path in new_paths:
        for part in [*folders_of(path), path]:
            spelling, owner = claims.setdefault(fold_path(part), (part, path))
            if owner != path and (spelling != part or part in (owner, path)):
                raise _collision(path, owner)
    if not claims:
        return

    spelled_alike, spelled_otherwise = set(), {}
    for path in remaining:
        end = path.find("/")
        while claim := claims.get(fold_path(part := path if end < 0 else path[:end])):
            spelling, owner = claim
            if end < 0 or spelling == owner:
                raise _collision(owner, path)
            if spelling == part:
                spelled_alike.add(claim)
            else:
                spelled_otherwise[claim] = part
            end = path.find("/", end + 1)
    # A tree that already has both spellings of a folder is made no worse.
    for claim, folder in spelled_otherwise.items():
        if claim not in spelled_alike:
            raise _collision(claim[1], f"{folder}/")


def other_normal_forms(path: str) -> list[str]:
    """An accented name looks the same composed or decomposed, and a model cannot tell which it saw."""
    return [unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)]


def missing(path: str, existing: Iterable[str]) -> EditRefused:
    name = fold_path(path.rpartition("/")[2])
    alike = nsmallest(3, (other for other in existing if fold_path(other.rpartition("/")[2]) == name))
    advice = f"Did you mean {' or '.join(alike)}?" if alike else "Check the path, or use CREATE for a new file."
    return EditRefused(f"{path}: there is no such file. {advice}")


def _collision(path: str, other: str) -> EditRefused:
    return EditRefused(
        f"{path} collides with {other}: a name cannot be both a file and a folder, or differ from another only in "
        "letter case. Use the existing spelling, or another name."
    )
