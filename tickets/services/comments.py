"""Comments on tickets."""

from django.db import transaction

from quad.core.errors import InvalidInput
from quad.core.text import require_within_text_limit, storable
from quad.models import Membership
from tickets.models import Comment, Ticket
from tickets.services.editing import user_of


@transaction.atomic
def add_comment(*, ticket: Ticket, actor: Membership | None, body: str) -> Comment:
    require_within_text_limit(body, "comment")
    if not body.strip():
        raise InvalidInput("Write something first.")
    Ticket.objects.filter(pk=ticket.pk).update(is_proposal=False)
    return Comment.objects.create(ticket=ticket, author=user_of(actor), body=storable(body).replace("\r\n", "\n"))
