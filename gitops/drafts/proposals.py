"""Edits that wait beside a draft. Accepting stores all of their files, exactly as the diff showed them, or none."""

from collections.abc import Collection, Mapping
from uuid import UUID

from django.db import transaction

from gitops.drafts.services import (
    File,
    conflicts_in,
    files_in,
    files_of,
    locked_draft,
    renames_in,
    require_free,
    store_files,
    tree_of_draft,
    with_files,
)
from gitops.git.merging import merge_trees
from gitops.git.trees import Tree
from gitops.models import ChangeFile, EditorDraft, Proposal, ProposedFile
from quad.core.errors import Conflict, NotFound
from quad.core.text import storable
from quad.jobs.running import RunningJob


def access_proposal(draft: EditorDraft, proposal_id: UUID) -> Proposal:
    if (proposal := draft.proposals.filter(pk=proposal_id).first()) is None:
        raise NotFound("Your draft has no such edits waiting. Reload the editor.")
    return proposal


def _rows(before: Tree, after: Tree, renames: Mapping[str, str]) -> list[ProposedFile]:
    paths = [difference.path for difference in before.differences(after)]
    old, new = files_in(before, paths), files_in(after, paths)
    return [
        ProposedFile(
            path=path,
            mode=new[path].mode,
            content=new[path].content,
            old_mode=old[path].mode,
            old_content=old[path].content,
            moved_from=renames.get(path, ""),
        )
        for path in paths
    ]


def _replace_files(proposal: Proposal, rows: Collection[ProposedFile]) -> None:
    for row in rows:
        row.proposal = proposal
    with transaction.atomic():
        proposal.files.all().delete()
        ProposedFile.objects.bulk_create(rows)


def propose(
    job: RunningJob,
    draft: EditorDraft,
    before: Tree,
    after: Tree,
    *,
    title: str,
    summary: str = "",
    tone: str = "ok",
    moves: Mapping[str, str] | None = None,
) -> Proposal:
    """A job makes one, however often it runs. `moves`, old path to new, names renames that git might not detect."""
    detected = {one.old_path: one.path for one in before.differences(after, find_renames=True)}
    rows = _rows(before, after, {new: old for old, new in {**detected, **(moves or {})}.items() if new != old})
    fields = {"draft": draft, "title": storable(title), "summary": storable(summary), "tone": tone}
    with job.writing():
        proposal, is_new = Proposal.objects.get_or_create(job=job.row, defaults=fields)
        if is_new:
            _replace_files(proposal, rows)
    return proposal


def _before(rows: Collection[ProposedFile]) -> dict[str, File]:
    return {row.path: File(row.old_mode, bytes(row.old_content)) for row in rows}


def _edited_since(rows: Collection[ProposedFile], tree: Tree) -> list[str]:
    before = _before(rows)
    return [path for path, file in files_in(tree, before).items() if file != before[path]]


def merged_into(proposal: Proposal, tree: Tree) -> Tree:
    """The tree with the proposal's edits. Raises MergeConflict."""
    rows = list(proposal.files.all())
    return merge_trees(with_files(tree, _before(rows)), tree, with_files(tree, files_of(rows)))


def _require_pending(proposal: Proposal) -> None:
    """The caller holds the draft."""
    proposal.refresh_from_db(fields=["state"])
    if not proposal.is_pending:
        raise Conflict(f"These edits have already been {proposal.state}.", code="already_decided")


def rebase_proposal(proposal: Proposal) -> None:
    """Make it a diff against the draft as it now is, with what has been typed since. Raises MergeConflict."""
    with locked_draft(proposal.draft):
        _require_pending(proposal)
        rows, now = list(proposal.files.all()), tree_of_draft(proposal.draft)
        if _edited_since(rows, now):
            kept, paths = _rows(now, merged_into(proposal, now), renames_in(rows)), {row.path for row in rows}
            _replace_files(proposal, [row for row in kept if row.path in paths])


def as_change_files(proposal: Proposal) -> list[ChangeFile]:
    """Unsaved rows for the diff view, in which a renamed file is one."""
    rows = {row.path: row for row in proposal.files.all()}
    renames = renames_in(rows.values())
    pairs = [(rows[renames.get(path, path)], row) for path, row in rows.items() if path not in renames.values()]
    return [
        ChangeFile(
            path=new.path,
            mode=new.mode,
            content=new.content,
            old_path=old.path,
            old_mode=old.old_mode,
            old_content=old.old_content,
        )
        for old, new in pairs
    ]


def _end(proposal: Proposal, state: Proposal.State) -> None:
    proposal.state = state
    with transaction.atomic():
        proposal.save(update_fields=["state"])
        proposal.files.all().delete()


def accept_proposal(proposal: Proposal) -> dict[str, str]:
    """Return each moved file's new path, by its old one."""
    draft = proposal.draft
    with locked_draft(draft):
        _require_pending(proposal)
        rows, now = list(proposal.files.all()), tree_of_draft(draft)
        if edited := _edited_since(rows, now):
            raise Conflict(
                f"Nothing was changed, because you have edited {', '.join(edited)} since this diff was made.",
                code="edited_since",
            )
        added = [row.path for row in rows if row.mode and not row.old_mode]
        require_free(added, now.entries.keys() - {row.path for row in rows if not row.mode})
        moves = {old: new for new, old in renames_in(rows).items()}
        conflicts = {moves.get(path, path) for path in conflicts_in(draft)}
        with transaction.atomic():
            store_files(draft, files_of(rows), conflicts=conflicts, moves=moves)
            _end(proposal, Proposal.State.ACCEPTED)
    return moves


def reject_proposal(proposal: Proposal) -> None:
    with locked_draft(proposal.draft):
        _require_pending(proposal)
        _end(proposal, Proposal.State.REJECTED)


def mark_replaced(proposal: Proposal) -> None:
    """By a later one that includes it. If it has been accepted or rejected meanwhile, that stands."""
    with locked_draft(proposal.draft):
        proposal.refresh_from_db(fields=["state"])
        if proposal.is_pending:
            _end(proposal, Proposal.State.REPLACED)
