"""Previews and imports a file. Both give the same report."""

from collections.abc import Callable
from typing import Any

from django.db import transaction

from gitops.models import Repository
from quad.accounts import audit
from quad.core.locks import exclusive
from quad.core.text import one_line
from quad.models import Membership, Role
from tickets.importing.exports import Export
from tickets.importing.plans import Entry, Plan
from tickets.importing.storage import import_lock, save_items

SAMPLE_ROWS = 20
MAX_UNKNOWN_WORDS = 60


def _sample_row(entry: Entry) -> dict[str, Any]:
    ticket, parent = entry.ticket, entry.item and entry.item.parent
    return {
        "outcome": entry.outcome,
        "key": ticket.original_key,
        "title": ticket.title,
        "type": ticket.get_ticket_type_display(),
        "priority": ticket.get_priority_display(),
        "status": ticket.status,
        "status_name": ticket.get_status_display(),
        "labels": ticket.labels,
        "parent": parent.key or parent.fields["title"] if parent else "",
        "changes": [change.summary for change in entry.history],
    }


def _report(export: Export, plan: Plan) -> dict[str, Any]:
    # Updates come first, because they are what could overwrite something.
    rows = sorted(plan.rows, key=lambda entry: ("updated", "created", "unchanged").index(entry.outcome))
    unknown = export.unknown_words.most_common(MAX_UNKNOWN_WORDS)
    return plan.counts | {
        "rows": len(rows),
        "format": export.format,
        "unread_columns": export.unread_columns,
        "notes": export.notes + plan.notes,
        "unknown_words": [{"field": field, "word": word, "rows": count} for (field, word), count in unknown],
        "sample": [_sample_row(entry) for entry in rows[:SAMPLE_ROWS]],
    }


def summarize(counts: dict[str, Any]) -> str:
    return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in ("created", "updated", "unchanged"))


def preview_export(*, repository: Repository, export: Export) -> dict[str, Any]:
    return _report(export, Plan(repository, export.items))


def import_export(
    *,
    repository: Repository,
    export: Export,
    name: str,
    actor: Membership | None,
    before_commit: Callable[[str], None] = lambda summary: None,
) -> dict[str, Any]:
    """`actor=None` is the command line. If `before_commit` raises, nothing is imported."""
    if actor:
        actor.require(Role.DEVELOPER)
    name = one_line(name)[:200]
    with exclusive(import_lock(repository)), transaction.atomic():
        plan = save_items(repository=repository, items=export.items, source=name, user=actor.user if actor else None)
        summary = summarize(plan.counts)
        audit.record(actor or repository.organization, "tickets.imported", repository, f"{name}: {summary}")
        before_commit(summary)
    return _report(export, plan)
