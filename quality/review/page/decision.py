"""Whether this person may approve, and the text that they would approve with."""

from typing import Any

from gitops.models import Change, PullRequest
from quad.core.errors import QuadError
from quad.models import Membership
from quality.evidence.models import Verdict
from quality.evidence.services import evidence_for
from quality.gates.services import outcomes_of
from quality.review.approvals import needs_another_approver, sign_off_for, usual_destination
from quality.review.bases import ticket_of
from quality.review.commit_messages import plain_body
from quality.review.forms import ApprovalForm
from quality.review.removals import removals_in
from quality.review.suggested_text import suggested_text
from quality.review.unsent_text import REQUEST, SUGGESTED, Typed, unsent_text


def who_else_must_approve(change: Change, member: Membership) -> str:
    """Empty if this member may."""
    if not member.is_developer:
        return "A developer can approve this."
    if needs_another_approver(change, member):
        return "You asked for this change, and this repository requires another approver."
    if member.is_maintainer:
        return ""
    if evidence_for(change).verdict == Verdict.FAILED:
        return "Only a maintainer can approve a change that fails its tests."
    if any(gate.blocks and gate.name == "permissions" for gate in outcomes_of(change)):
        return "The Permissions gate blocks this change, so only a maintainer can approve it."
    return ""


def _what_comes_first(change: Change) -> str:
    if change.state == Change.State.STALE:
        return "Rebase or regenerate it first."
    if change.parent and change.parent.state != Change.State.APPROVED:
        return "Approve the change that it builds on first."
    return "" if evidence_for(change).pk else "You can approve it once its tests have run."


def suggestions_for(change: Change) -> dict[str, str]:
    """The page must open even when the repository cannot be read."""
    ticket = ticket_of(change)
    destination = usual_destination(change, ticket)
    try:
        return suggested_text(change, ticket, destination)
    except QuadError:
        commit = {"commit_subject": change.title, "commit_body": plain_body(change.explanation)}
        return dict.fromkeys(SUGGESTED, "") | commit | {"branch_name": destination.branch}


def _approval(change: Change, member: Membership, form: ApprovalForm | None, typed: dict[str, Typed]) -> dict[str, Any]:
    ticket, suggested = ticket_of(change), suggestions_for(change)
    edited = {name: one for name, one in typed.items() if name in suggested and one.text != suggested[name]}
    is_subtask = ticket is not None and ticket.parent_id is not None
    initial = suggested | {name: one.text for name, one in typed.items()} | {"create_pr": not is_subtask}
    pull_requests = change.repository.pull_requests.filter(state=PullRequest.State.OPEN)
    try:
        sign_off = sign_off_for(change, member)
    except QuadError:
        sign_off = ""
    is_doubted = evidence_for(change).verdict in (Verdict.FAILED, Verdict.TESTS_ALTERED)
    return {
        "form": form or ApprovalForm(initial=initial, removals=removals_in(change)),
        "needs_reason": is_doubted or any(gate.blocks for gate in outcomes_of(change)),
        "comes_first": _what_comes_first(change),
        "sign_off": sign_off,
        "open_pull_request": pull_requests.filter(head_branch=suggested["branch_name"]).first(),
        "edited_on": min((one.revision for one in edited.values()), default=None),
    }


def decision_context(change: Change, member: Membership, form: ApprovalForm | None, *, is_idle: bool) -> dict[str, Any]:
    is_undecided = change.is_open or change.state == Change.State.PUSHING
    other_approver = who_else_must_approve(change, member) if is_undecided else ""
    context: dict[str, Any] = {"other_approver": other_approver}
    if is_undecided and is_idle and member.is_developer:
        typed = unsent_text(change, member)
        context["message"] = typed[REQUEST].text if REQUEST in typed else ""
        if not other_approver:
            context |= _approval(change, member, form, typed)
    return context
