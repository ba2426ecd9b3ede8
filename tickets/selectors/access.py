from collections.abc import Sequence
from uuid import UUID

from quad.core.errors import InvalidInput, NotFound
from quad.core.request_cache import cached_per_request
from quad.models import Membership
from tickets.models import Attachment, Comment, Ticket

MAX_SELECTED = 200


@cached_per_request
def access_ticket(member: Membership, key_or_id: str | int) -> Ticket:
    """Another organization's ticket looks like a missing one."""
    name = str(key_or_id).strip().upper()
    lookup = {"pk": name} if name.isascii() and name.isdecimal() and len(name) < 19 else {"key": name}
    tickets = member.organization.tickets.select_related("repository", "project", "parent", "part_of", "assignee")
    ticket = tickets.filter(**lookup).first() if name.isprintable() else None
    if ticket is None:
        raise NotFound(f"Your organization has no ticket {name[:50]}.")
    ticket.repository.organization = member.organization
    return ticket


def access_tickets(member: Membership, keys: Sequence[str]) -> list[Ticket]:
    wanted = {key.upper() for key in keys}
    if not 0 < len(wanted) <= MAX_SELECTED:
        raise InvalidInput(f"Select between 1 and {MAX_SELECTED} tickets.")
    tickets = list(member.organization.tickets.filter(key__in=wanted).order_by("pk"))
    if missing := sorted(wanted - {ticket.key for ticket in tickets}):
        raise NotFound(f"Your organization has no ticket {missing[0][:50]}, so nothing was changed.")
    return tickets


def access_comment(member: Membership, comment_id: int) -> Comment:
    comment = Comment.objects.filter(pk=comment_id, ticket__organization=member.organization).first()
    if comment is None:
        raise NotFound("Your organization has no such comment. It may have been deleted.")
    return comment


def access_attachment(member: Membership, attachment_id: UUID) -> Attachment:
    attachment = Attachment.objects.filter(pk=attachment_id, ticket__organization=member.organization).first()
    if attachment is None:
        raise NotFound("Your organization has no such attachment. It may have been deleted.")
    return attachment
