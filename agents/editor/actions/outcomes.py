"""An action that was begun in the editor, from its job to its outcome."""

from typing import Any

from agents.editor.actions.models import DraftAction
from quad.core.errors import Conflict
from quad.jobs.models import State
from quad.jobs.running import RunningJob


def pending_action(job: RunningJob) -> DraftAction:
    found = DraftAction.objects.select_related("draft__repository__organization").filter(job=job.row).first()
    if found is None or found.draft.user_id != job.row.started_by_id:
        raise Conflict("The editor no longer waits for this action. Start it again from there.")
    return found


def settle(action: DraftAction) -> dict[str, Any]:
    """End an action whose job has ended. What it wrote lives on as its `proposal`."""
    job = action.job
    if job.is_unfinished:
        raise Conflict("This action has not ended yet.")
    proposal = action.draft.proposals.filter(job=job).first()
    action.delete()
    if job.state == State.DONE or proposal:
        return {**(job.result or {}), "proposal": proposal and proposal.pk}
    if job.error:
        return {"summary": job.error["message"], "tone": "bad", "link": job.error.get("link")}
    return {"summary": "Stopped. Nothing was changed.", "tone": "info"}
