"""Where a ticket's next change starts.

The live changes of a ticket and its subtasks form one chain: approved ones first, then those awaiting review, in the
subtasks' order. `agents.review.submitting` keeps that true by marking whatever falls out of the chain as stale.
"""

from collections.abc import Iterable

from django.db.models import QuerySet

from gitops.changes import Base
from gitops.mirror import Mirror
from gitops.models import Approval, Change, PullRequest
from tickets.models import Ticket
from tickets.services import family_of


def unmerged_approvals(tickets: Iterable[Ticket]) -> list[Approval]:
    """Oldest first."""
    found: list[Approval] = []
    for ticket in tickets:
        approvals = Approval.objects.filter(change__tickets=ticket, change__state=Change.State.APPROVED)
        merged = PullRequest.objects.filter(tickets=ticket, state=PullRequest.State.MERGED).order_by("closed_at").last()
        found += approvals.filter(approved_at__gt=merged.closed_at) if merged else approvals
    return sorted(found, key=lambda approval: approval.approved_at)


def pending_changes(tickets: Iterable[Ticket]) -> QuerySet[Change]:
    """Newest first, which is also the top of the chain first."""
    return Change.objects.filter(tickets__in=tickets, state__in=[Change.State.PROPOSED, Change.State.PUSHING])


def base_for(ticket: Ticket) -> Base:
    """The caller has fetched."""
    repository, family = ticket.repository, family_of(ticket)
    if earlier_sibling := pending_changes(family[1 : family.index(ticket)]).first():
        return Base.above(earlier_sibling)
    mirror = Mirror(repository)
    for approval in reversed(unmerged_approvals(family)):
        head = mirror.branch_head(approval.branch)
        if head and not mirror.contains(repository.head_commit, head):
            return Base(repository, approval.branch, head)
    return Base.head_of(repository)


def base_beneath(change: Change) -> Base:
    """The base of the lowest change in this one's chain that still awaits review."""
    while change.parent and change.parent.state != Change.State.APPROVED:
        change = change.parent
    return Base.of(change)


def current_base(change: Change) -> Base:
    """Where the change would start if it were made now."""
    if ticket := change.tickets.first():
        ticket.repository = change.repository
        return base_for(ticket)
    head = Mirror(change.repository).branch_head(change.base_branch)
    return Base(change.repository, change.base_branch, head) if head else Base.head_of(change.repository)
