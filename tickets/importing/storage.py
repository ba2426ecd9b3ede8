"""Stores a plan, in the same few statements however many tickets it has."""

from collections.abc import Sequence
from datetime import datetime

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from gitops.models import Repository
from quad.models import Project
from tickets.importing import bulk
from tickets.importing.items import Item
from tickets.importing.plans import Entry, Plan
from tickets.importing.sheets import Sheets
from tickets.importing.snapshots import Snapshot
from tickets.models import HistoryEntry, Import, ImportedRow, Origin, Ticket

ENOUGH_TO_ANALYZE = 1000


def import_lock(repository: Repository) -> str:
    return f"import {repository.job_subject}"


def _number_tickets(tickets: list[Ticket], repository: Repository) -> None:
    if tickets:
        project = Project.objects.select_for_update(no_key=True).get(pk=repository.project_id)
        for ticket in tickets:
            project.last_ticket_number += 1
            ticket.key = f"{project.key}-{project.last_ticket_number}"
        project.save(update_fields=["last_ticket_number"])


def _link_to_parents(entries: list[Entry]) -> None:
    """A subtask goes last among its parent's. A ticket that has a key keeps it."""
    stored_parents = {
        entry.nests_under.ticket.pk for entry in entries if entry.nests_under and not entry.nests_under.is_new
    }
    siblings = Ticket.objects.filter(parent__in=stored_parents).order_by()
    last_order = dict(siblings.values_list("parent").annotate(Max("order")))
    for entry in entries:
        ticket = entry.ticket
        if entry.part_of:
            ticket.part_of_id = entry.part_of.ticket.pk
        if entry.nests_under:
            parent = entry.nests_under.ticket
            ticket.parent_id = parent.pk
            ticket.order = last_order[parent.pk] = last_order.get(parent.pk, 0) + 1
            if entry.is_new:
                parent.last_subtask_number += 1
                ticket.key = f"{parent.key}-{parent.last_subtask_number}"


def _history_of(entry: Entry, source: str) -> list[HistoryEntry]:
    if entry.is_new and entry.item:
        remarks = f", where it had {', '.join(entry.item.remarks)}" if entry.item.remarks else ""
        return [HistoryEntry(ticket_id=entry.ticket.pk, summary=f"imported this from {source}{remarks}")]
    for change in entry.history:
        change.summary += f", following {source}"
    return entry.history


def _refresh_statistics() -> None:
    """Or, until autovacuum comes by, queries would be planned for the small tables that were."""
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {Ticket._meta.db_table}, {Origin._meta.db_table}")


def _store(plan: Plan, source: str, user_id: int | None, now: datetime) -> None:
    entries = plan.entries
    new = [entry for entry in entries if entry.is_new]
    for entry, ticket_id in zip(new, bulk.reserve_ids(Ticket, len(new)), strict=True):
        entry.ticket.pk = entry.origin.ticket_id = ticket_id
        entry.ticket.created_by_id, entry.ticket.created_at = user_id, now
    _number_tickets([entry.ticket for entry in new if not entry.nests_under], plan.repository)
    _link_to_parents(entries)
    parents = {entry.nests_under for entry in entries}
    changed = [entry for entry in entries if not entry.is_new and (entry.history or entry in parents)]
    for entry in (*new, *changed):
        entry.ticket.updated_at = now
    history = [change for entry in entries for change in _history_of(entry, source)]
    for change in history:
        change.author_id, change.created_at = user_id, now

    bulk.insert([entry.ticket for entry in new])
    bulk.update([entry.ticket for entry in changed])
    bulk.insert([entry.origin for entry in new])
    bulk.update([entry.origin for entry in entries if entry.origin_changed and not entry.is_new])
    bulk.insert(history)
    if len(new) > ENOUGH_TO_ANALYZE:
        _refresh_statistics()


@transaction.atomic
def save_issues(*, repository: Repository, items: Sequence[Item]) -> Plan:
    """All or nothing. The caller holds `exclusive(import_lock(repository))`."""
    plan = Plan(repository, items, lock=True)
    _store(plan, repository.get_forge_display(), None, timezone.now())
    return plan


def _row_for_undo(entry: Entry, record: Import) -> ImportedRow:
    row = ImportedRow(source_id=record.pk, ticket_id=entry.ticket.pk, is_new=entry.is_new)
    if entry.before:
        row.ticket_changes, row.origin_changes = entry.before.changes_to(Snapshot.of(entry.ticket, entry.origin))
    return row


@transaction.atomic
def save_rows(*, record: Import, items: Sequence[Item], sheets: Sheets) -> Plan:
    """All or nothing, and so that it can be undone. The caller holds `exclusive(import_lock(repository))`."""
    plan = Plan(record.repository, items, sheets, lock=True)
    record.counts, record.created_at = plan.counts, timezone.now()
    record.save()
    for entry in plan.rows:
        if entry.is_new:
            entry.origin.sheet_id = sheets.own[0] if sheets.own else record.pk
    _store(plan, record.name, record.created_by_id, record.created_at)
    bulk.insert([_row_for_undo(entry, record) for entry in plan.entries if entry.history or entry.origin_changed])
    return plan
