"""The order of the cards in a column. See `Ticket.position`."""

import time

from django.db import transaction
from django.db.models import F, Q

from quad.core.errors import Conflict
from quad.models import Membership, Organization
from tickets.models import Ticket
from tickets.services.editing import update_ticket

GAP = 2**20  # A millisecond, which can be halved twenty times.


def _position_after(above: Ticket, card: Ticket) -> int:
    cards = Ticket.objects.filter(organization=card.organization_id, parent=None, is_archived=False)
    column = cards.filter(status=card.status).exclude(pk=card.pk)
    is_lower = Q(position__lt=above.position) | Q(position=above.position, pk__lt=above.pk)
    below = column.filter(is_lower).order_by("-position").values_list("position", flat=True).first()
    if below is None:
        return above.position - GAP
    if above.position - below < 2:
        column.exclude(is_lower).update(position=F("position") + GAP)
        return below + GAP // 2
    return (above.position + below) // 2


@transaction.atomic
def move_card(*, ticket: Ticket, actor: Membership, status: str, after: Ticket | None) -> None:
    """Put the card right after another or, with none, at the top of the column."""
    Organization.objects.select_for_update(no_key=True).get(pk=ticket.organization_id)  # One move at a time.
    update_ticket(ticket=ticket, actor=actor, status=status)
    if after:
        after.refresh_from_db(fields=["status", "position"])
        if after.status != status:
            raise Conflict(f"{after.key} has moved to {after.get_status_display()}. Reload the board.")
    ticket.position = _position_after(after, ticket) if after else time.time_ns()
    ticket.save(update_fields=["position"])
