"""A ticket's history: who changed what."""

from typing import Any

from quad.models import Membership, User
from tickets.models import HistoryEntry, Ticket


def record_history(ticket: Ticket, actor: Membership | None, summary: str, **change: str) -> None:
    HistoryEntry.objects.create(ticket=ticket, author=actor.user if actor else None, summary=summary, **change)


def _stored(ticket: Ticket, field: str) -> str:
    value = getattr(ticket, field)
    return ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _summarize(ticket: Ticket, field: str) -> str:
    name = "type" if field == "ticket_type" else field.replace("_", " ")
    shown = getattr(ticket, f"get_{field}_display", lambda: _stored(ticket, field))()
    if field == "status":
        return f"moved this to {shown}"
    if field == "is_archived":
        return "archived this" if ticket.is_archived else "restored this from the archive"
    if field == "description":
        return "edited the description"
    return f"set the {name} to {shown}" if shown else f"cleared the {name}"


def set_fields(ticket: Ticket, fields: dict[str, Any], author: User | None = None) -> list[HistoryEntry]:
    """Return the history of what that changed. Nothing is saved."""
    history = []
    for name, value in fields.items():
        if getattr(ticket, name) != value:
            old_value = _stored(ticket, name)
            setattr(ticket, name, value)
            values = {"field": name, "old_value": old_value, "new_value": _stored(ticket, name)}
            history.append(HistoryEntry(ticket=ticket, author=author, summary=_summarize(ticket, name), **values))
    return history
