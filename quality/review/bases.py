"""Where a ticket's next change starts.

The live changes of a ticket and its subtasks form one chain: approved ones first, then those awaiting review, the
ticket's own before its subtasks'. `quality.review.submission` keeps that true by marking whatever falls out of the
chain as stale.
"""

from collections.abc import Iterable

from django.db.models import F, QuerySet

from gitops.changes.services import Base, pending_chain
from gitops.mirrors.mirror import Mirror
from gitops.models import Approval, Change, PullRequest
from quad.core.request_cache import cached_per_request
from quality.gates.trail import Trail
from quality.review.follow_ups import follow_up_base
from tickets.models import Ticket
from tickets.services import family_of


def _is_in(pull_request: PullRequest, approval: Approval) -> bool:
    if pull_request.head_commit == approval.commit_sha:
        return True
    mirror = Mirror(pull_request.repository)
    if mirror.folder.exists() and mirror.find_tree(pull_request.head_commit) is not None:
        return mirror.contains(pull_request.head_commit, approval.commit_sha)
    # The branch was squashed and deleted before this machine saw it, so only the dates are left to go by.
    return pull_request.closed_at is not None and approval.approved_at < pull_request.closed_at


@cached_per_request
def _unmerged_approvals(tickets: tuple[Ticket, ...]) -> list[Approval]:
    approvals = Approval.objects.filter(change__tickets__in=tickets, change__state=Change.State.APPROVED)
    found = list(approvals.annotate(ticket_id=F("change__tickets")).order_by("approved_at"))
    merged = PullRequest.objects.filter(tickets__in=tickets, state=PullRequest.State.MERGED)
    merged = merged.annotate(ticket_id=F("tickets")).select_related("repository")
    return [
        approval
        for approval in found
        if not any(one.ticket_id == approval.ticket_id and _is_in(one, approval) for one in merged)
    ]


def unmerged_approvals(tickets: Iterable[Ticket]) -> list[Approval]:
    """Oldest first."""
    return _unmerged_approvals(tuple(tickets))


def pending_changes(tickets: Iterable[Ticket]) -> QuerySet[Change]:
    """Newest first, which is also the top of the chain first."""
    return Change.objects.filter(tickets__in=tickets, state__in=[Change.State.PROPOSED, Change.State.PUSHING])


def base_for(ticket: Ticket) -> Base:
    """The caller has fetched."""
    repository, family = ticket.repository, family_of(ticket)
    if earlier := pending_changes(family[: family.index(ticket)]).first():
        return Base.above(earlier)
    mirror = Mirror(repository)
    for approval in reversed(unmerged_approvals(family)):
        head = mirror.branch_head(approval.branch)
        if head and not mirror.contains(repository.head_commit, head):
            return Base(repository, approval.branch, head)
    return Base.head_of(repository)


@cached_per_request
def ticket_of(change: Change) -> Ticket | None:
    return change.tickets.first()


def _planned_with(change: Change) -> list[int]:
    covered = change.suggestion.covered_ticket_ids
    return _planned_with(change.previous) if covered is None and change.previous else covered or []


def tickets_covered_by(change: Change) -> set[int]:
    """Its own, and the subtasks that it was written for, but for any whose files have all been dropped from it."""
    paths = {path for both in change.files.values_list("path", "old_path") for path in both}
    outputs = Trail(**change.suggestion.trail).outputs
    dropped = {one.ticket_key for one in outputs} - {one.ticket_key for one in outputs if paths & set(one.paths)}
    subtasks = Ticket.objects.filter(pk__in=_planned_with(change)).exclude(key__in=dropped)
    return {*change.tickets.values_list("pk", flat=True), *subtasks.values_list("pk", flat=True)}


def current_base(change: Change) -> Base:
    """Where the change would start if it were made now."""
    if base := follow_up_base(change):
        return base
    if ticket := ticket_of(change):
        ticket.repository = change.repository
        return base_for(ticket)
    is_on_a_feature = change.base_branch != change.repository.branch
    head = Mirror(change.repository).branch_head(change.base_branch) if is_on_a_feature else None
    return Base(change.repository, change.base_branch, head) if head else Base.head_of(change.repository)


def base_has_moved(change: Change) -> bool:
    if not change.is_open or pending_chain(change.parent):
        return False
    built_on, now = change.parent.approval.commit_sha if change.parent else change.base_commit, current_base(change)
    return now.parent is not None or now.commit != built_on
