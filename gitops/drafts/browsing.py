"""A draft's folders and files, as the page shows them."""

from typing import Any

from django.conf import settings
from django.template.defaultfilters import filesizeformat

from gitops.changes.services import Base
from gitops.drafts.services import File, base_of, files_in, paths_of, read_file, renames_of
from gitops.drafts.text import describe_encoding, editor_text
from gitops.edits import decode_text
from gitops.git.lfs import Pointer
from gitops.git.trees import SUBMODULE, SYMLINK
from gitops.models import EditorDraft


def list_folder(draft: EditorDraft, folder: str) -> list[tuple[str, bool]]:
    """Each name, and whether it is a folder's. Folders come first."""
    prefix = f"{folder}/" if folder else ""
    inside = (path.removeprefix(prefix).partition("/") for path in paths_of(draft) if path.startswith(prefix))
    children = {name: bool(slash) for name, slash, _ in inside}
    return sorted(children.items(), key=lambda child: (not child[1], child[0].casefold(), child[0]))


def _too_large(size: int) -> str:
    if size <= settings.MAX_INDEXED_FILE_BYTES:
        return ""
    limit = filesizeformat(settings.MAX_INDEXED_FILE_BYTES)
    return f"This file is too large for the editor: it has {filesizeformat(size)}, and the limit is {limit}."


def _why_not_text(file: File) -> str:
    if file.mode == SYMLINK:
        return f"This is a symbolic link to {file.content.decode(errors='replace')}."
    if file.mode == SUBMODULE:
        return f"This is a submodule, at commit {file.content.decode()[:10]}."
    if pointer := Pointer.parse(file.content):
        return f"This file of {filesizeformat(pointer.size)} is stored with Git LFS, so it cannot be edited here."
    return _too_large(len(file.content))


def _original_text(draft: EditorDraft, path: str) -> str:
    """What the diff editor compares with. Under review that is the change's base, so that all of the change shows."""
    path = renames_of(draft).get(path, path)
    if draft.change:
        path = draft.change.files.filter(path=path).values_list("old_path", flat=True).first() or path
    file = files_in((Base.of(draft.change) if draft.change else base_of(draft)).tree(), [path])[path]
    decoded = None if _why_not_text(file) else decode_text(file.content)
    return editor_text(decoded) if decoded else ""


def show_file(draft: EditorDraft, path: str) -> dict[str, Any]:
    """With `text`, or else with `not_shown`, which says why. `original` is there only if it differs."""
    is_drafted = draft.files.filter(path=path).exists()
    entry = None if is_drafted else base_of(draft).tree().entries.get(path)
    if entry and (reason := _too_large(entry.size)):
        return {"not_shown": reason}
    file = read_file(draft, path)
    if not file.mode:
        return {"not_shown": "This file has been deleted." if is_drafted else "There is no such file.", "is_gone": True}
    if reason := _why_not_text(file):
        return {"not_shown": reason}
    if (decoded := decode_text(file.content)) is None:
        return {"not_shown": f"This is a binary file of {filesizeformat(len(file.content))}, so it cannot be edited."}
    shown = {"text": editor_text(decoded), "version": file.version, "form": describe_encoding(decoded)}
    if (is_drafted or draft.change) and (original := _original_text(draft, path)) != shown["text"]:
        shown["original"] = original
    return shown
