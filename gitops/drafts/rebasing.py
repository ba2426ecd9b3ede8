"""Carries a draft over to where its branch, or the change beneath it, has moved. No edit is ever dropped."""

import tempfile
from pathlib import Path

from django.db import transaction

from gitops.changes.services import Base
from gitops.drafts.services import (
    File,
    base_of,
    files_in,
    files_of,
    locked_draft,
    renames_in,
    require_free,
    store_files,
)
from gitops.drafts.text import editor_text, encode_like
from gitops.edits import decode_text
from gitops.git.commands import run_git
from gitops.git.trees import SUBMODULE, SYMLINK, Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, DraftFile, EditorDraft
from quad.core.errors import Conflict, InvalidInput


def newest_base(draft: EditorDraft) -> Base:
    """As of the last fetch. The draft of a branch that is gone goes on from the repository's own branch."""
    repository, branch, change = draft.repository, draft.branch, draft.change
    while change and (successor := change.revisions.first()):
        change = successor
    if change and change.state != Change.State.APPROVED:
        return Base.above(change)
    branch = change.approval.branch if change else branch
    return Base(repository, branch, Mirror(repository).branch_head(branch) or repository.head_commit)


def vacate(draft: EditorDraft, branch: str, change: Change | None = None) -> None:
    """Make way for the draft to move there."""
    own = draft.repository.editor_drafts.filter(user=draft.user_id, change=change).exclude(pk=draft.pk)
    others = own if change else own.filter(branch=branch)
    if others.filter(files__isnull=False).exists():
        place = f"revision {change.revision}" if change else branch
        raise Conflict(f"You have another draft on {place}. Save or discard that one first.", code="draft_exists")
    others.delete()


def move_draft(draft: EditorDraft, base: Base) -> None:
    """The caller holds the draft, and stores its files again in the same transaction."""
    vacate(draft, base.branch, base.parent)
    draft.branch, draft.base_commit, draft.change = base.branch, base.commit, base.parent
    draft.save(update_fields=["branch", "base_commit", "change"])


def _merge_texts(folder: Path, texts: list[str], their_name: str) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        files = [Path(scratch) / name for name in ("ours", "base", "theirs")]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text.encode())
        labels = [word for label in ("your draft", "before", their_name) for word in ("-L", label)]
        merged = run_git(folder, "merge-file", "--stdout", *labels, *map(str, files), check=False)
    if not 0 <= merged.returncode < 128:  # Up to there, it is the number of conflicts.
        return texts[0], True
    return merged.stdout.decode(), bool(merged.returncode)


def _merge(ours: File, before: File, theirs: File, onto: Base) -> tuple[File, bool]:
    """The file with both sides' edits, and whether a person must look at it."""
    if theirs in (before, ours):
        return ours, False
    if ours == before:
        return theirs, False
    decoded = [decode_text(side.content) for side in (ours, before, theirs)]
    texts = [editor_text(text) for text in decoded if text]
    if len(texts) < len(decoded) or {ours.mode, theirs.mode} & {"", SYMLINK, SUBMODULE}:
        return ours, True
    their_name = f"revision {onto.parent.revision}" if onto.parent else onto.branch
    text, has_conflict = _merge_texts(Mirror(onto.repository).folder, texts, their_name)
    try:
        content = encode_like(theirs.content, text)
    except InvalidInput:  # Their encoding lacks one of our letters.
        return ours, True
    return File(theirs.mode if ours.mode == before.mode else ours.mode, content), has_conflict


def _merge_all(rows: list[DraftFile], tree: Tree, onto: Base) -> dict[str, tuple[File, bool]]:
    """Their edits to a file that the draft has renamed go with it."""
    ours, before = files_of(rows), {row.path: File(row.old_mode, bytes(row.old_content)) for row in rows}
    theirs = files_in(tree, ours)
    for new, old in renames_in(rows).items():
        if theirs[old].mode and not (before[new].mode or theirs[new].mode):
            before[new], theirs[new], theirs[old] = before[old], theirs[old], before[old]
    return {path: _merge(ours[path], before[path], theirs[path], onto) for path in ours}


def catch_up(draft: EditorDraft) -> list[str]:
    """Return the files that conflict. Each has conflict markers, or else is as the draft had it."""
    with locked_draft(draft):
        if (onto := newest_base(draft)) == base_of(draft):
            return []
        tree, rows = onto.tree(), list(draft.files.all())
        merged = _merge_all(rows, tree, onto)
        files = {path: file for path, (file, _) in merged.items()}
        conflicts = [path for path, (_, has_conflict) in merged.items() if has_conflict]
        added = [path for path, file in files.items() if file.mode and path not in tree.entries]
        require_free(added, tree.entries.keys() - {path for path, file in files.items() if not file.mode})
        with transaction.atomic():
            move_draft(draft, onto)
            store_files(draft, files, conflicts=[*conflicts, *(row.path for row in rows if row.has_conflict)])
    return conflicts
