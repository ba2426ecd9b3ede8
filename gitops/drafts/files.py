"""Creating, renaming and deleting in a draft. A path may name a folder, which stands for all that is in it."""

from collections.abc import Collection

from django.conf import settings

from gitops.drafts.services import (
    File,
    conflicts_in,
    files_in,
    locked_draft,
    paths_of,
    require_free,
    require_intact_pointers,
    store_files,
    tree_of_draft,
    write_text,
)
from gitops.edits import EditRefused
from gitops.edits.paths import clean_path
from gitops.models import EditorDraft
from quad.core.errors import InvalidInput, NotFound, TooLarge


def _tidy(path: str) -> str:
    try:
        return clean_path(path)
    except EditRefused as refusal:
        raise InvalidInput(str(refusal), code="invalid_path") from None


def _covered(path: str, existing: Collection[str]) -> list[str]:
    paths = [path] if path in existing else [other for other in existing if other.startswith(f"{path}/")]
    if not paths:
        raise NotFound(f"There is no {path} in your draft.")
    if len(paths) > settings.MAX_CHANGE_FILES:
        raise TooLarge(
            f"{path} holds {len(paths):,} files, and a change holds at most {settings.MAX_CHANGE_FILES} "
            "(QUAD_MAX_CHANGE_FILES). Do it in parts."
        )
    return paths


def create_file(draft: EditorDraft, path: str, text: str = "") -> str:
    """Return the path as git spells it."""
    path = _tidy(path)
    with locked_draft(draft):
        require_free([path], paths_of(draft))
        write_text(draft, path, text)
    return path


def rename_path(draft: EditorDraft, path: str, new_path: str) -> dict[str, str]:
    """Return each moved file's new path, by its old one."""
    new_path = _tidy(new_path.rstrip("/"))
    if new_path == path:
        return {}
    with locked_draft(draft):
        existing = set(paths_of(draft))
        moves = {old: new_path + old.removeprefix(path) for old in _covered(path, existing)}
        require_free(moves.values(), existing - moves.keys())
        moved = {moves[old]: file for old, file in files_in(tree_of_draft(draft), moves).items()}
        require_intact_pointers(draft, moved)
        conflicts = {moves[old] for old in conflicts_in(draft) & moves.keys()}
        store_files(draft, dict.fromkeys(moves, File()) | moved, conflicts=conflicts, moves=moves)
    return moves


def delete_path(draft: EditorDraft, path: str) -> None:
    with locked_draft(draft):
        store_files(draft, dict.fromkeys(_covered(path, paths_of(draft)), File()))


def discard_all(draft: EditorDraft) -> None:
    with locked_draft(draft):
        draft.files.all().delete()
