"""Moves tickets along as work on them starts, is reviewed and is merged."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from gitops.models import PullRequest
from quad.models import Membership
from tickets.models import Status, Ticket
from tickets.services.editing import update_ticket
from tickets.services.history import record_history
from tickets.services.subtasks import has_open_subtasks
from tickets.signals import pull_request_linked


def start_work(*, ticket: Ticket, actor: Membership) -> None:
    """Work on a ticket reopens it, and brings it back from the archive."""
    if ticket.is_archived:
        update_ticket(ticket=ticket.parent or ticket, actor=actor, is_archived=False)
    for begun in filter(None, (ticket, ticket.parent)):
        if begun.status in (Status.BACKLOG, Status.TODO) or (begun is ticket and begun.is_closed):
            update_ticket(ticket=begun, actor=actor, status=Status.IN_PROGRESS)


@transaction.atomic
def link_pull_request(*, tickets: Iterable[Ticket], pull_request: PullRequest, actor: Membership) -> None:
    for ticket in tickets:
        if not ticket.pull_requests.contains(pull_request):
            ticket.pull_requests.add(pull_request)
            record_history(ticket, actor, f"opened pull request {pull_request.reference}")
            pull_request_linked.send(Ticket, ticket=ticket, pull_request=pull_request)
        if pull_request.state == PullRequest.State.OPEN:
            update_ticket(ticket=ticket, actor=actor, status=Status.IN_REVIEW)
    if pull_request.state == PullRequest.State.MERGED:
        close_merged_tickets(pull_request=pull_request)


def close_merged_tickets(*, pull_request: PullRequest, **_: Any) -> None:
    """A pull request is linked to the subtasks that it holds. Any other stays open, and keeps its parent open."""
    linked = list(pull_request.tickets.all())
    for ticket in linked:
        if ticket.parent_id:
            update_ticket(ticket=ticket, actor=None, status=Status.DONE)
    for top in dict.fromkeys(ticket.parent or ticket for ticket in linked):
        is_under_review = top.pull_requests.filter(state=PullRequest.State.OPEN).exclude(pk=pull_request.pk).exists()
        if not has_open_subtasks(top) and (top in linked or not (is_under_review or top.is_closed)):
            update_ticket(ticket=top, actor=None, status=Status.DONE)
        elif top.status == Status.IN_REVIEW and not is_under_review:
            update_ticket(ticket=top, actor=None, status=Status.IN_PROGRESS)


def return_tickets_to_review(*, pull_request: PullRequest, **_: Any) -> None:
    for ticket in pull_request.tickets.filter(status=Status.IN_PROGRESS):
        update_ticket(ticket=ticket, actor=None, status=Status.IN_REVIEW)


def reopen_abandoned_tickets(*, pull_request: PullRequest, **_: Any) -> None:
    for ticket in pull_request.tickets.filter(status=Status.IN_REVIEW):
        if not ticket.pull_requests.filter(state=PullRequest.State.OPEN).exists():
            update_ticket(ticket=ticket, actor=None, status=Status.IN_PROGRESS)
