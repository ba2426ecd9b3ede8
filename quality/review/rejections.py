"""Undoing a rejection. Other work may have taken the change's place since."""

from django.db import transaction

from gitops.changes.services import lock_change, pending_chain
from gitops.models import Change
from quad.accounts import audit
from quad.core.errors import Conflict
from quad.core.links import Link
from quad.models import Membership, Role
from quality.review.bases import current_base, pending_changes, ticket_of
from quality.review.follow_ups import follow_ups_in, waiting_change
from tickets.models import Ticket
from tickets.services import family_of, record_history

State = Change.State


def replacement_of(change: Change) -> Change | None:
    """The change that awaits review in this one's place."""
    if follow_ups := follow_ups_in(change):
        return waiting_change(follow_ups[-1].pull_request)
    ticket = ticket_of(change)
    return ticket.changes.filter(state__in=[State.PROPOSED, State.STALE, State.PUSHING]).first() if ticket else None


def _fits(change: Change) -> bool:
    """Whether it is still built on what a new change would be, with nothing written beside it."""
    base, beneath, ticket = current_base(change), pending_chain(change.parent), ticket_of(change)
    if ticket and not set(pending_changes(family_of(ticket))) <= set(beneath):
        return False
    if beneath:
        return all(earlier.state in (State.PROPOSED, State.PUSHING) for earlier in beneath)
    branch = change.parent.approval.branch if change.parent else change.base_branch
    return base.parent is None and base.branch == branch


def _reopen(change: Change) -> None:
    """With whatever became stale for its sake."""
    fits = _fits(change)
    change.state = State.PROPOSED if fits else State.STALE
    change.state_reason = "" if fits else "The work that it builds on has moved on."
    change.save(update_fields=["state", "state_reason"])
    if fits:
        for child in change.children.filter(state=State.STALE):
            _reopen(child)


@transaction.atomic
def undo_rejection(*, change: Change, actor: Membership) -> None:
    actor.require(Role.DEVELOPER)
    change.repository.require_active()
    if ticket := ticket_of(change):
        Ticket.objects.select_for_update(no_key=True).get(pk=ticket.parent_id or ticket.pk)
    if lock_change(change).state != State.REJECTED:
        raise Conflict("This change is not rejected. Reload the page.", code=f"change_{change.state}")
    if other := replacement_of(change):
        raise Conflict(
            "A newer change awaits review in this one's place. Reject that one first.",
            code="change_replaced",
            link=Link(text="Open the newer change", url=other.get_absolute_url(), need=Role.VIEWER),
        )
    _reopen(change)
    audit.record(actor, "change.rejection_undone", change)
    if ticket:
        record_history(ticket, actor, "undid the change's rejection")
