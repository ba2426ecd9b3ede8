"""What an import can change in a ticket that exists, so that it can be put back."""

from dataclasses import dataclass
from typing import Any

from tickets.models import Origin, Ticket

PLACE = ("parent_id", "part_of_id", "order")
_TICKET_FIELDS = (
    "title",
    "description",
    "ticket_type",
    "priority",
    "status",
    "labels",
    "assignee_id",
    "original_key",
    "original_url",
    *PLACE,
)
_ORIGIN_FIELDS = ("key", "source_id", "awaited_parent", "stated")

Changes = dict[str, list[Any]]  # {field: [before, after]}


@dataclass(frozen=True, slots=True)
class Snapshot:
    ticket: tuple[Any, ...]
    origin: tuple[Any, ...]

    @classmethod
    def of(cls, ticket: Ticket, origin: Origin) -> "Snapshot":
        return cls(
            tuple(getattr(ticket, name) for name in _TICKET_FIELDS),
            tuple(getattr(origin, name) for name in _ORIGIN_FIELDS),
        )

    def changes_to(self, later: "Snapshot") -> tuple[Changes, Changes]:
        """The ticket's, and the origin's."""
        return _changes(_TICKET_FIELDS, self.ticket, later.ticket), _changes(_ORIGIN_FIELDS, self.origin, later.origin)


def _changes(names: tuple[str, ...], before: tuple[Any, ...], after: tuple[Any, ...]) -> Changes:
    return {name: [old, new] for name, old, new in zip(names, before, after, strict=True) if old != new}
