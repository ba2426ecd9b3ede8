"""Brings what an action wrote into the draft, which may have been edited in the meantime."""

from typing import Any

from agents.editor.actions.models import ActionFile, DraftAction
from gitops.changes.diffs import find_hunks
from gitops.drafts.services import File, discard_file, files_in, locked_draft, store_files, tree_of_draft, with_files
from gitops.git.merging import MergeConflict, merge_trees
from gitops.git.trees import Tree
from quad.core.errors import Conflict
from quad.jobs.models import State
from quad.jobs.running import RunningJob


def pending_action(job: RunningJob) -> DraftAction:
    found = DraftAction.objects.select_related("draft__repository__organization").filter(job=job.row).first()
    if found is None or found.draft.user_id != job.row.started_by_id:
        raise Conflict("The editor no longer waits for this action. Start it again from there.")
    return found


def keep_for_the_draft(job: RunningJob, before: Tree, after: Tree) -> None:
    paths = [difference.path for difference in before.differences(after)]
    old, new = files_in(before, paths), files_in(after, paths)
    with job.writing():
        action = pending_action(job)
        action.files.all().delete()
        ActionFile.objects.bulk_create(
            ActionFile(
                action=action,
                path=path,
                mode=new[path].mode,
                content=new[path].content,
                old_mode=old[path].mode,
                old_content=old[path].content,
            )
            for path in paths
        )


def _main_changed_line(file: ActionFile) -> int:
    old, new = (bytes(side).decode(errors="replace").split("\n") for side in (file.old_content, file.content))
    spans = [span.new for hunk in find_hunks(old, new) for span in hunk.spans if span.is_changed]
    return max(spans, key=len).start + 1 if spans and file.old_mode else 1


def _merge_into_the_draft(action: DraftAction, files: list[ActionFile]) -> None:
    draft = action.draft
    with locked_draft(draft):
        now = tree_of_draft(draft)
        before = with_files(now, {file.path: File(file.old_mode, bytes(file.old_content)) for file in files})
        after = with_files(now, {file.path: File(file.mode, bytes(file.content)) for file in files})
        conflicts = set(draft.files.filter(has_conflict=True).values_list("path", flat=True))
        store_files(
            draft, files_in(merge_trees(before, now, after), [file.path for file in files]), conflicts=conflicts
        )


def settle(action: DraftAction) -> dict[str, Any]:
    """End an action whose job has ended. The answer's `files` are those that the editor must load again."""
    job, files = action.job, list(action.files.all())
    if job.is_unfinished:
        raise Conflict("This action has not ended yet.")
    empty = action.draft.files.filter(path=action.preview_path, old_mode="", content=b"")
    if was_left_empty := action.made_an_empty_file and empty.exists():
        discard_file(action.draft, action.preview_path)
    answer: dict[str, Any]
    if job.state == State.DONE:
        answer = job.result | {"files": {file.path: _main_changed_line(file) for file in files}}
        try:
            _merge_into_the_draft(action, files)
        except MergeConflict as conflict:
            summary = f"Nothing was written, because you have edited the same place since: {conflict.summary}."
            answer = {"summary": summary, "tone": "warn", "is_unplaced": True, "files": {}}
    else:
        summary = job.error["message"] if job.error else "Stopped. Nothing was changed."
        answer = {"summary": summary, "tone": "bad" if job.error else "info", "files": {}}
    if was_left_empty and action.preview_path not in answer["files"]:
        answer["discarded"] = action.preview_path
    action.delete()
    return answer
