from uuid import UUID

from quad.core.errors import NotFound
from quad.core.request_cache import cached_per_request
from quad.models import Membership
from tickets.models import Attachment, Ticket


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


def access_attachment(member: Membership, attachment_id: UUID) -> Attachment:
    attachment = Attachment.objects.filter(pk=attachment_id, ticket__organization=member.organization).first()
    if attachment is None:
        raise NotFound("Your organization has no such attachment. It may have been deleted.")
    return attachment
