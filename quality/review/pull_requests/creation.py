"""Gathers a ticket's approved commits on one branch, and opens its pull request."""

from collections.abc import Sequence
from typing import Any

from gitops.changes.services import Base
from gitops.mirrors.mirror import Mirror
from gitops.models import Approval, Change, PullRequest
from gitops.pull_requests.services import gather_commits, open_pull_request
from gitops.repositories.branches import feature_branch, unused
from quad.core.absolute_urls import absolute_url
from quad.core.errors import Conflict
from quad.core.text import counted
from quad.jobs.models import Queue
from quad.jobs.running import RunningJob
from quality.evidence.services import evidence_for_trees, prove
from quality.review.bases import pending_changes, tickets_covered_by, unmerged_approvals
from quality.review.commit_messages import is_signed_off
from quality.review.descriptions import describe, title_of
from quality.review.pull_requests.checkboxes import with_ticks_of
from quality.review.pull_requests.editable_text import BOUNDARY, store_text
from quality.review.pull_requests.jobs import ticket_of
from quality.review.pull_requests.merge_state import approvals_in
from quality.review.pull_requests.notifications import notify_maintainers
from quality.review.session_logs import Session, commit_session_log, without_log_commits
from tickets.models import Ticket
from tickets.services import family_of, link_pull_request


def describe_pull_request(pull_request: PullRequest) -> dict[str, Any]:
    url = pull_request.forge_url or absolute_url(pull_request.get_absolute_url())
    return {"number": pull_request.number, "url": url, "state": pull_request.state}


def _keeping_ticks(body: str, earlier: str, *, is_edited: bool) -> str:
    """Whoever has just edited the text saw its ticks, and may have taken some out."""
    if not is_edited:
        return with_ticks_of(earlier, body)
    editable, boundary, rest = body.rpartition(BOUNDARY)
    return editable + boundary + with_ticks_of(earlier.rpartition(BOUNDARY)[2], rest)


def _open(
    job: RunningJob,
    branch: str,
    title: str,
    approvals: Sequence[Approval],
    tickets: list[Ticket],
    *,
    is_edited: bool = False,
) -> PullRequest:
    repository = approvals[0].change.repository
    mirror = Mirror(repository)
    head = mirror.branch_head(branch) or approvals[-1].commit_sha
    fork = Base(repository, repository.branch, mirror.merge_base(repository.head_commit, head))
    tree = mirror.tree(without_log_commits(mirror, head, fork.commit))
    evidence = evidence_for_trees(repository, fork.tree().sha, tree.sha)
    if evidence.pk is None:  # Gathered commits have not been tested as a whole yet.
        job.move_to(Queue.BATCH)
        evidence = prove(job, fork, tree, built_on=[approval.change.tree for approval in approvals])
    commit_session_log(job, branch, Session(fork, title, approvals, tickets, evidence))
    body = describe(fork, tree, approvals, tickets, evidence)
    if existing := repository.pull_requests.filter(head_branch=branch, state=PullRequest.State.OPEN).first():
        body = _keeping_ticks(body, existing.body, is_edited=is_edited)
    draft = any(approval.change.suggestion.is_automatic for approval in approvals)
    title = title_of([approval.change for approval in approvals], title)
    pull_request = open_pull_request(
        repository=repository, branch=branch, title=title, body=body, actor=job.actor, draft=draft
    )
    if existing and existing.is_external:  # A poll found it first, so nobody was told.
        notify_maintainers(pull_request=pull_request)
    link_pull_request(tickets=tickets, pull_request=pull_request, actor=job.actor)
    job.report(f"Pull request {pull_request.reference} is {pull_request.state}", url=pull_request.get_absolute_url())
    return pull_request


def open_for_change(job: RunningJob, change: Change) -> PullRequest:
    """A pull request that is open keeps its title, and tells of its earlier changes too."""
    branch, repository = change.approval.branch, change.repository
    existing = repository.pull_requests.filter(head_branch=branch, state=PullRequest.State.OPEN).first()
    approvals = list(approvals_in(repository, change.approval.commit_sha, repository.head_commit)) if existing else []
    return _open(job, branch, existing.title if existing else change.title, approvals or [change.approval], [])


def rewrite(job: RunningJob, pull_request: PullRequest, *, title: str | None, body: str | None) -> None:
    """Give one of QUAD's open pull requests the text that a person wrote. The caller has fetched."""
    repository, first = pull_request.repository, ticket_of(pull_request)
    approvals = list(approvals_in(repository, pull_request.head_commit, repository.head_commit))
    if pull_request.state != PullRequest.State.OPEN or not approvals:
        raise Conflict(f"{pull_request.reference} has been merged or closed, so its text stays as it is.")
    store_text([approval.change for approval in approvals], title=title, body=body)
    tickets = sorted(pull_request.tickets.all(), key=lambda ticket: ticket != first)
    _open(job, pull_request.head_branch, pull_request.title, approvals, tickets, is_edited=body is not None)


def _branch_for(ticket: Ticket, mirror: Mirror, commits: Sequence[str]) -> str:
    if not ticket.parent_id and (existing := ticket.pull_requests.filter(state=PullRequest.State.OPEN).first()):
        return existing.head_branch
    if own := unmerged_approvals([ticket]):
        return own[-1].branch
    # A branch of this name that holds the first commit is an earlier gathering. Any other is someone else's.
    taken = [
        name for name, head in mirror.branches().items() if ticket.key in name and not mirror.contains(head, commits[0])
    ]
    return unused(feature_branch(ticket.key, ticket.title), taken)


def _written_in(included: Sequence[Approval], family: Sequence[Ticket]) -> list[Ticket]:
    """A subtask that has a change of its own elsewhere is not finished by its parent's."""
    owners = {owner for approval in included for owner in approval.change.tickets.all()}
    covered = {pk for approval in included for pk in tickets_covered_by(approval.change)}

    def is_covered(ticket: Ticket) -> bool:
        is_left = ticket.pk in covered and not ticket.is_closed
        return is_left and not (unmerged_approvals([ticket]) or pending_changes([ticket]).exists())

    return [ticket for ticket in family if ticket in owners or is_covered(ticket)]


def open_for_ticket(
    job: RunningJob, ticket: Ticket, *, include_subtasks: bool, title: str | None = None, body: str | None = None
) -> PullRequest:
    """The caller has fetched."""
    mirror, family = Mirror(ticket.repository), family_of(ticket)
    wanted = unmerged_approvals(family if include_subtasks and not ticket.parent_id else [ticket])
    if not wanted:
        if merged := ticket.pull_requests.filter(state=PullRequest.State.MERGED).first():
            return merged
        raise Conflict(f"{ticket.key} has no approved change yet. Approve one first.", code="nothing_approved")
    # Branch heads, so that what people have added to a subtask's branch comes along.
    commits = [mirror.branch_head(approval.branch) or approval.commit_sha for approval in wanted]
    branch = _branch_for(ticket, mirror, [approval.commit_sha for approval in wanted])
    if commits != [mirror.branch_head(branch)]:
        job.report(f"Gathering {counted(len(commits), 'approved change')} on {branch}")
        sign_off = is_signed_off(wanted[-1].message)
        gather_commits(repository=ticket.repository, commits=commits, branch=branch, actor=job.actor, sign_off=sign_off)

    head = mirror.branch_head(branch)
    included = [approval for approval in unmerged_approvals(family) if mirror.contains(head, approval.commit_sha)]
    covered = [other for other in _written_in(included, family) if other != ticket]
    store_text([approval.change for approval in included or wanted], title=title, body=body)
    return _open(job, branch, f"{ticket.key}: {ticket.title}", included or wanted, [ticket, *covered])
