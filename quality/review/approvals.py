"""Approval: the one way in which a change reaches the remote."""

from dataclasses import dataclass, field
from typing import Any

from gitops.changes import approvals
from gitops.changes.approvals import Destination, commit_and_push, identity_of
from gitops.changes.services import Base
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, PullRequest
from gitops.repositories.branches import feature_branch, require_pushable
from gitops.repositories.jobs import start_sync
from gitops.repositories.services import sync_repository
from quad.accounts import audit
from quad.core.errors import Conflict, Forbidden, InvalidInput
from quad.jobs.running import RunningJob
from quad.models import Membership, Role
from quality.evidence import services as evidence_services
from quality.gates.removals import require_acknowledged
from quality.gates.services import require_gates_cleared, rules_for
from quality.review.bases import unmerged_approvals
from quality.review.commit_messages import commit_message, uses_sign_off
from quality.review.descriptions import authors_of
from quality.review.follow_ups import follow_up_destination, follow_ups_in, require_resolution_current
from quality.review.pull_requests.creation import describe_pull_request, open_for_change, open_for_ticket
from quality.review.pull_requests.editable_text import require_publishable, store_text
from quality.review.removals import removals_in
from quality.review.replies import answer_feedback
from quality.review.services import tree_on
from quality.review.session_logs import pushed_log
from quality.review.suggested_text import changes_up_to, suggested_subject
from tickets.models import Ticket
from tickets.services import record_history


@dataclass(frozen=True)
class ApprovalOptions:
    create_branch: bool = True
    branch_name: str = ""
    create_pr: bool = False
    override_reason: str = ""
    acknowledge: list[str] = field(default_factory=list)  # The files that a model may delete or empty.
    commit_subject: str = ""
    # For each of these, None stands for QUAD's own text.
    commit_body: str | None = None
    pull_request_title: str | None = None
    pull_request_body: str | None = None
    is_automatic: bool = False  # Nobody has approved: the repository lets this change open a draft pull request.


def usual_destination(change: Change, ticket: Ticket | None) -> Destination:
    """A ticket's further changes go on the branch that it already has."""
    if destination := follow_up_destination(change):
        return destination
    if ticket and (earlier := unmerged_approvals([ticket])):
        # With newer commits on a subtask's branch in between, the change gets a branch of its own, to be gathered.
        is_above_a_subtask = change.base_branch not in (earlier[-1].branch, change.repository.branch)
        return Destination(earlier[-1].branch, may_exist=not is_above_a_subtask)
    return Destination(feature_branch(ticket.key if ticket else "", change.title))


def _destination(change: Change, ticket: Ticket | None, options: ApprovalOptions) -> Destination:
    usual = usual_destination(change, ticket)
    if options.branch_name in ("", usual.branch) and (options.create_branch or usual.merged_head):
        return usual
    branch = options.branch_name or usual.branch
    if not options.create_branch and Mirror(change.repository).branch_head(branch) is None:
        raise InvalidInput(f"There is no branch {branch}. Have QUAD create it, or name one that exists.")
    return Destination(branch, is_chosen=True, may_exist=not options.create_branch)


def sign_off_for(change: Change, approver: Membership) -> str:
    """Whom the commit's Signed-off-by will name. Empty where the repository's history does not use one."""
    return _signature(approver) if uses_sign_off(change.repository, change.base_commit) else ""


def _signature(member: Membership) -> str:
    identity = identity_of(member.user)
    return f"{identity.name} <{identity.email}>"


def _message(change: Change, ticket: Ticket | None, actor: Membership, options: ApprovalOptions) -> str:
    trailers = {
        "Ticket": ticket.key if ticket else "",
        "Requested-by" if options.is_automatic else "Approved-by": _signature(actor),
        "Generated-by": authors_of([change]),
        "Signed-off-by": "" if options.is_automatic else sign_off_for(change, actor),
    }
    subject = options.commit_subject or suggested_subject(change, ticket)
    if options.commit_body is None:
        return commit_message(subject, change.explanation, trailers)
    return commit_message(subject, options.commit_body, trailers, as_typed=True)


def needs_another_approver(change: Change, actor: Membership) -> bool:
    is_requester = actor.user_id in change.suggestion.trail.get("requesters", [change.created_by_id])
    return is_requester and rules_for(change.repository).second_approver


def require_may_approve(change: Change, actor: Membership, options: ApprovalOptions) -> None:
    actor.require(Role.DEVELOPER)
    change.repository.require_active()
    require_publishable(options.pull_request_body or "")
    if change.state == Change.State.APPROVED:
        return
    approvals.require_approvable(change)
    if needs_another_approver(change, actor):
        raise Forbidden(
            f"You asked for this change, and {change.repository} requires another approver. Ask a colleague.",
            code="needs_another_approver",
        )
    if options.branch_name:
        require_pushable(change.repository, options.branch_name)
    evidence = evidence_services.evidence_for(change)
    if evidence.pk is None:
        raise Conflict("This revision has not been tested yet. Wait, or press Run tests.", code="not_tested")
    evidence_services.require_approvable(evidence, actor, options.override_reason)
    require_gates_cleared(change, actor, options.override_reason)
    if not options.override_reason.strip():
        require_acknowledged(removals_in(change), options.acknowledge)


def _require_no_conflict(change: Change) -> None:
    """A base that has merely moved is no obstacle: the commit goes where it was reviewed, and the forge merges."""
    repository = change.repository
    if change.parent is None and change.base_branch == repository.branch and not hasattr(change, "approval"):
        tree_on(change, Base.head_of(repository))


def _store_pull_request_text(change: Change, options: ApprovalOptions) -> None:
    approval, built_on = change.approval, change.parent.approval.branch if change.parent else change.base_branch
    is_continued = follow_ups_in(change) or approval.branch == built_on
    earlier = changes_up_to(change.repository, approval.commit_sha) if is_continued else []
    store_text([*earlier, change], title=options.pull_request_title, body=options.pull_request_body)
    change.suggestion.refresh_from_db()


def _may_have_opened_it(change: Change, options: ApprovalOptions) -> bool:
    """If the host's answer to an earlier try was lost, a poll has taken QUAD's pull request for someone else's."""
    return options.create_pr and change.approval.branch != change.base_branch and not follow_ups_in(change)


def approve_change(job: RunningJob, change: Change, options: ApprovalOptions, verdict: str) -> dict[str, Any]:
    """`verdict` is the one that stood when the person approved."""
    actor, ticket = job.actor, change.tickets.first()
    require_may_approve(change, actor, options)
    sync_repository(change.repository)
    if change.state != Change.State.APPROVED:
        require_resolution_current(change)
        _require_no_conflict(change)
        destination, message = _destination(change, ticket, options), _message(change, ticket, actor, options)
        acknowledged = [removal.path for removal in removals_in(change) if removal.path in options.acknowledge]
        change.suggestion.is_automatic = options.is_automatic
        change.suggestion.save(update_fields=["is_automatic"])
        job.report("Committing the reviewed tree, and pushing it")
        approval = commit_and_push(
            change=change,
            actor=actor,
            destination=destination,
            message=message,
            override_reason=options.override_reason,
            verdict=verdict,
            is_automatic=options.is_automatic,
        )
        if acknowledged:
            audit.record(actor, "change.removals_acknowledged", change, ", ".join(acknowledged))
        if ticket and options.is_automatic:
            record_history(ticket, None, f"pushed the change for a draft pull request, as {approval}")
        elif ticket:
            record_history(ticket, actor, f"approved the change, as {approval}")
        job.report(f"Pushed {approval}")
    _store_pull_request_text(change, options)
    answer_feedback(change, actor)
    pull_request = change.repository.pull_requests.filter(head_branch=change.approval.branch).first()
    # An open one is rewritten too, or it would go on showing the verdict of an older tree.
    is_open = pull_request is not None and pull_request.state == PullRequest.State.OPEN
    needs_describing = options.create_pr or is_open
    if pull_request and pull_request.is_external and is_open and not _may_have_opened_it(change, options):
        start_sync(change.repository, actor.organization)  # Its description is its author's.
    elif needs_describing and ticket is None:
        pull_request = open_for_change(job, change)
    elif needs_describing and ticket and change.approval in unmerged_approvals([ticket]):
        # Subtasks that an open one lacks may have been left out on purpose.
        pull_request = open_for_ticket(job, ticket, include_subtasks=not is_open)
    return {
        "action": "approved_and_committed",
        "branch": change.approval.branch,
        "commit_sha": change.approval.commit_sha,
        "log_commit_sha": log.sha if (log := pushed_log(change.approval)) else None,
        "pull_request": pull_request and describe_pull_request(pull_request),
        "ticket_status": ticket and Ticket.objects.get(pk=ticket.pk).status,
    }
