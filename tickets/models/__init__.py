"""The app's Django models, one module for each subject."""

from tickets.models.imports import IssueFeed, IssueMention, Origin, Upload
from tickets.models.tickets import Comment, Complexity, HistoryEntry, Priority, Status, Ticket, TicketType

__all__ = [
    "Comment",
    "Complexity",
    "HistoryEntry",
    "IssueFeed",
    "IssueMention",
    "Origin",
    "Priority",
    "Status",
    "Ticket",
    "TicketType",
    "Upload",
]
