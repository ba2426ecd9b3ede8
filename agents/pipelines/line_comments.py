"""Reviewers' line comments, as the model reads them."""

from collections.abc import Iterable

from agents.context.parts import masked_lines
from agents.gateway.prompt import Part
from agents.prompts import render_prompt
from gitops.changes.comments import PlacedComment, placed_comments
from gitops.changes.services import OPEN
from gitops.models import Change
from tickets.models import Ticket


def unresolved_comments(change: Change) -> list[PlacedComment]:
    return [placed for placed in placed_comments(change) if not placed.comment.is_resolved]


def comment_parts(comments: Iterable[PlacedComment]) -> list[Part]:
    parts = []
    for placed in comments:
        comment, path = placed.comment, placed.comment.file.path
        quoted = "".join(masked_lines(path, placed.written_on)[comment.line - 1 : comment.line]).strip()
        parts += [
            Part(render_prompt("line_comment", placed=placed), "review", path),
            Part(f"That line {'read' if placed.is_outdated else 'reads'}: {quoted}", "thread", path),
        ]
    return parts


def earlier_comment_parts(change: Change) -> list[Part]:
    """For a model that writes the change afresh."""
    parts = comment_parts(unresolved_comments(change))
    return [Part(render_prompt("earlier_comments"), "instructions"), *parts] if parts else []


def waiting_comment_parts(ticket: Ticket) -> list[Part]:
    """Those on the change that implementing the ticket again will replace."""
    change = ticket.changes.filter(state__in=OPEN).first()
    return earlier_comment_parts(change) if change else []
