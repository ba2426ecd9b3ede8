"""Deletes tickets. Their keys are not given out again, since the counters never go back."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from gitops.changes.services import close_change
from gitops.models import Change, PullRequest
from quad.accounts import audit
from quad.core.errors import Conflict, NotFound
from quad.jobs.models import UNFINISHED, Job
from quad.jobs.services import cancel_job
from quad.models import Membership, Role
from tickets.models import Attachment, Comment, Status, Ticket
from tickets.services.editing import cancel_jobs, unfinished_jobs
from tickets.services.history import record_history


@dataclass(frozen=True)
class Deletion:
    """What deleting some tickets would do."""

    tickets: list[Ticket]
    subtasks: list[Ticket]
    comment_count: int
    attachments: list[Attachment]
    jobs: list[Job]  # These are cancelled.
    changes: list[Change]  # These are rejected.
    pull_requests: list[PullRequest]  # These stay open.
    obstacle: str  # Why it cannot be done now, if so.


def _is_in_the_stack(subtask: Ticket, parent: Ticket) -> bool:
    newest = subtask.changes.first()
    return bool(newest and newest.state != Change.State.REJECTED) or unfinished_jobs([parent]).exists()


def _obstacle(tickets: list[Ticket], changes: list[Change]) -> str:
    for change in changes:
        if change.state == Change.State.PUSHING:
            return f"The approved change “{change.title}” is being pushed. Wait until that has finished."
    for ticket in tickets:
        if ticket.parent and _is_in_the_stack(ticket, ticket.parent):
            cause = f"Work on {ticket.key} has begun, and the later subtasks of {ticket.parent.key} may build on it."
            return cause if ticket.status == Status.CANCELLED else f"{cause} Move it to Cancelled instead."
    return ""


def plan_deletion(tickets: Sequence[Ticket]) -> Deletion:
    ids = {ticket.pk for ticket in tickets}
    chosen = [ticket for ticket in tickets if ticket.parent_id not in ids]
    subtasks = list(Ticket.objects.filter(parent__in=ids).order_by("parent", "order", "id"))
    everything = [*chosen, *subtasks]
    changes = list(Change.objects.filter(tickets__in=everything).select_related("repository__organization").distinct())
    subjects = [ticket.job_subject for ticket in everything] + [one.job_subject for one in changes if one.is_open]
    pull_requests = PullRequest.objects.filter(tickets__in=everything, state=PullRequest.State.OPEN)
    return Deletion(
        tickets=chosen,
        subtasks=subtasks,
        comment_count=Comment.objects.filter(ticket__in=everything).count(),
        attachments=list(Attachment.objects.filter(ticket__in=everything)),
        jobs=list(Job.objects.filter(subject__in=subjects, state__in=UNFINISHED).select_related("organization")),
        changes=[change for change in changes if change.is_open],
        pull_requests=list(pull_requests.select_related("repository__organization").distinct()),
        obstacle=_obstacle(chosen, changes),
    )


@transaction.atomic
def delete_tickets(*, tickets: Sequence[Ticket], actor: Membership) -> Deletion:
    """All or none, each with its subtasks. Commits, pull requests and what was spent stay."""
    actor.require(Role.DEVELOPER)
    ids = [ticket.pk for ticket in tickets]
    families = Ticket.objects.filter(Q(pk__in=ids) | Q(parent__in=ids))
    cancel_jobs(unfinished_jobs(families.all()), actor)
    deletion = plan_deletion(list(families.select_for_update(no_key=True).order_by("pk")))
    if not deletion.tickets:
        raise NotFound("That has already been deleted.")
    if deletion.obstacle:
        raise Conflict(deletion.obstacle)
    for job in deletion.jobs:
        cancel_job(job=job, actor=actor)
    for change in deletion.changes:
        close_change(change, Change.State.REJECTED, f"{actor} deleted its ticket.")
    for ticket in deletion.tickets:
        audit.record(actor, "ticket.deleted", ticket, ticket.title)
        if ticket.parent:
            record_history(ticket.parent, actor, f"deleted the subtask {ticket.key}: {ticket.title}")
    families.delete()
    return deletion


def delete_ticket(*, ticket: Ticket, actor: Membership) -> Deletion:
    return delete_tickets(tickets=[ticket], actor=actor)
