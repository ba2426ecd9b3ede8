"""What static/js/editor/proposals.js calls: a proposal's diff, Accept and Reject."""

from uuid import UUID

from django.http import HttpRequest, QueryDict
from django.template.loader import render_to_string

from agents.editor.draft_status import draft_status
from agents.editor.endpoints import Answer, writes
from gitops.changes.diff_view import diff_context
from gitops.changes.diffs import FileDiff
from gitops.drafts.proposals import accept_proposal, access_proposal, as_change_files, rebase_proposal, reject_proposal
from gitops.git.merging import MergeConflict
from gitops.models import ChangeFile, EditorDraft
from quad.models import Membership


@writes
def diff(draft: EditorDraft, member: Membership, data: QueryDict, proposal_id: UUID) -> Answer:
    """A POST, because the proposal first takes in what has been typed since it was written."""
    proposal, conflict = access_proposal(draft, proposal_id), ""
    try:
        rebase_proposal(proposal)
    except MergeConflict as error:
        conflict = error.summary
    context = {"proposal": proposal, "conflict": conflict, **diff_context(HttpRequest(), as_change_files(proposal))}
    html = render_to_string("agents/editor/proposal.html", context)
    return {"title": proposal.title, "html": html, "can_accept": not conflict}


def _main_changed_line(file: ChangeFile) -> int:
    spans = [span.new for hunk in FileDiff(file).hunks for span in hunk.spans if span.is_changed]
    return max(spans, key=len).start + 1 if spans else 1


@writes
def accept(draft: EditorDraft, member: Membership, data: QueryDict, proposal_id: UUID) -> Answer:
    """`lines` has the place to show in each file that was written."""
    proposal = access_proposal(draft, proposal_id)
    lines = {file.path: _main_changed_line(file) for file in as_change_files(proposal) if file.mode}
    return {"lines": lines, "moves": accept_proposal(proposal), "state": draft_status(draft)}


@writes
def reject(draft: EditorDraft, member: Membership, data: QueryDict, proposal_id: UUID) -> Answer:
    reject_proposal(access_proposal(draft, proposal_id))
    return {"state": draft_status(draft)}
