from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from quad.errors import NotFound
from quad.models import Membership
from tickets.models import Ticket

_on_show: ContextVar[Ticket | None] = ContextVar("ticket on show", default=None)


@contextmanager
def showing(ticket: Ticket) -> Iterator[None]:
    """While a ticket's page is rendered, its fragments share the ticket instead of each loading it again."""
    before = _on_show.set(ticket)
    try:
        yield
    finally:
        _on_show.reset(before)


def access_ticket(member: Membership, key_or_id: str | int) -> Ticket:
    """Another organization's ticket looks like a missing one."""
    name = str(key_or_id).strip().upper()
    if (shown := _on_show.get()) and (shown.organization_id, shown.key) == (member.organization_id, name):
        return shown
    lookup = {"pk": name} if name.isascii() and name.isdecimal() and len(name) < 19 else {"key": name}
    tickets = member.organization.tickets.select_related("repository", "project", "parent", "part_of", "assignee")
    ticket = tickets.filter(**lookup).first() if name.isprintable() else None
    if ticket is None:
        raise NotFound(f"Your organization has no ticket {name[:50]}.")
    return ticket
