"""What people, and QUAD on their behalf, do to tickets. `actor=None` is QUAD itself."""

from tickets.services.attachments import attach_file, attach_uploads, delete_attachment
from tickets.services.board import move_card
from tickets.services.comments import add_comment, delete_comment, edit_comment
from tickets.services.deletion import delete_ticket, delete_tickets, plan_deletion
from tickets.services.editing import create_subtask, create_ticket, family_of, locked, update_ticket, update_tickets
from tickets.services.history import record_history, set_fields
from tickets.services.subtasks import PlannedStep, has_open_subtasks, reorder_subtask, replace_plan
from tickets.services.workflow import (
    close_merged_tickets,
    link_pull_request,
    reopen_abandoned_tickets,
    return_tickets_to_review,
    start_work,
)

__all__ = [
    "PlannedStep",
    "add_comment",
    "attach_file",
    "attach_uploads",
    "close_merged_tickets",
    "create_subtask",
    "create_ticket",
    "delete_attachment",
    "delete_comment",
    "delete_ticket",
    "delete_tickets",
    "edit_comment",
    "family_of",
    "has_open_subtasks",
    "link_pull_request",
    "locked",
    "move_card",
    "plan_deletion",
    "record_history",
    "reopen_abandoned_tickets",
    "reorder_subtask",
    "replace_plan",
    "return_tickets_to_review",
    "set_fields",
    "start_work",
    "update_ticket",
    "update_tickets",
]
