"""The app's Django models, one module for each subject."""

from tickets.models.attachments import Attachment
from tickets.models.imports import Import, ImportedRow, IssueFeed, IssueMention, Origin, Upload
from tickets.models.tickets import CLOSED, Comment, Complexity, HistoryEntry, Priority, Status, Ticket, TicketType

__all__ = [
    "CLOSED",
    "Attachment",
    "Comment",
    "Complexity",
    "HistoryEntry",
    "Import",
    "ImportedRow",
    "IssueFeed",
    "IssueMention",
    "Origin",
    "Priority",
    "Status",
    "Ticket",
    "TicketType",
    "Upload",
]
