"""Previews and imports a file. Both give the same report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from django.db import transaction

from gitops.models import Repository
from quad.accounts import audit
from quad.core.errors import InvalidInput, TooLarge
from quad.core.locks import exclusive
from quad.core.text import one_line
from quad.models import Membership, Role
from tickets.importing.columns import FIELDS, Columns
from tickets.importing.exports import Export, export_in
from tickets.importing.plans import Entry, Plan
from tickets.importing.sheets import Sheets
from tickets.importing.storage import import_lock, save_rows
from tickets.importing.tables import find_table
from tickets.importing.vocabulary import Meanings
from tickets.models import Import

SAMPLE_ROWS = 20
MAX_UNKNOWN_WORDS = 60


@dataclass(frozen=True)
class Choices:
    """What a person has said about a file."""

    columns: Columns = field(default_factory=dict)
    meanings: Meanings = field(default_factory=dict)
    is_same_list: bool | None = None  # As the earlier one that has the same keys.

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Choices":
        return cls(**{one.name: arguments[one.name] for one in fields(cls) if one.name in arguments})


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


def _report(export: Export, plan: Plan, sheets: Sheets) -> dict[str, Any]:
    # Updates come first, because they are what could overwrite something.
    rows = sorted(plan.rows, key=lambda entry: ("updated", "created", "unchanged").index(entry.outcome))
    unknown = export.unknown_words.most_common(MAX_UNKNOWN_WORDS)
    return plan.counts | {
        "rows": len(rows),
        "format": export.format,
        "unread_columns": export.unread_columns,
        "notes": export.notes + sheets.notes + plan.notes,
        "earlier_list": sheets.rival,
        "is_same_list": sheets.is_rival_the_same,
        "unknown_words": [{"field": name, "word": word, "rows": count} for (name, word), count in unknown],
        "sample": [_sample_row(entry) for entry in rows[:SAMPLE_ROWS]],
    }


def summarize(counts: dict[str, Any]) -> str:
    return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in ("created", "updated", "unchanged"))


def preview_export(
    *, repository: Repository, export: Export, name: str, is_same_list: bool | None = None
) -> dict[str, Any]:
    sheets = Sheets(repository, name, export.tracker, is_same_list)
    return _report(export, Plan(repository, export.items, sheets), sheets)


def preview_file(*, repository: Repository, name: str, content: bytes, choices: Choices) -> dict[str, Any]:
    """The file's columns, with either the report or a `problem`, which another choice of columns may cure."""
    table = find_table(content, choices.columns)
    columns = {
        "examples": list(table.examples().items()),
        "columns": {each: table.header.labels_for(each) for each in FIELDS},
    }
    try:
        export = export_in(table, choices.meanings)
        return columns | preview_export(
            repository=repository, export=export, name=name, is_same_list=choices.is_same_list
        )
    except (InvalidInput, TooLarge) as error:
        return columns | {"problem": error.message, **error.details}


def import_export(
    *,
    repository: Repository,
    export: Export,
    name: str,
    actor: Membership | None,
    is_same_list: bool | None = None,
    before_commit: Callable[[str], None] = lambda summary: None,
) -> dict[str, Any]:
    """`actor=None` is the command line. If `before_commit` raises, nothing is imported."""
    if actor:
        actor.require(Role.DEVELOPER)
    repository.require_active()
    name = one_line(name)[:200]
    record = Import(repository=repository, name=name, tracker=export.tracker, created_by=actor.user if actor else None)
    with exclusive(import_lock(repository)), transaction.atomic():
        sheets = Sheets(repository, name, export.tracker, is_same_list)
        plan = save_rows(record=record, items=export.items, sheets=sheets)
        summary = summarize(plan.counts)
        audit.record(actor or repository.organization, "tickets.imported", repository, f"{name}: {summary}")
        before_commit(summary)
    return _report(export, plan, sheets) | {"import_id": str(record.pk)}
