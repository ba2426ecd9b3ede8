"""Stores a plan, in a few statements for each thousand tickets."""

from collections.abc import Sequence

from django.db import connection, models, transaction
from django.db.models import Max

from gitops.models import Repository
from quad.models import Project, User
from tickets.importing.items import Item
from tickets.importing.models import Origin
from tickets.importing.plans import Entry, Plan
from tickets.models import HistoryEntry, Ticket

BATCH = 1000


def _upsert(rows: Sequence[models.Model]) -> None:
    """Many times faster than `bulk_update`. It writes every column, so rows that exist must be locked."""
    if rows:
        model = type(rows[0])
        columns = [field for field in model._meta.concrete_fields if not field.primary_key and not field.generated]
        names = [field.name for field in columns if field.name != "created_at"]
        model._default_manager.bulk_create(
            rows, BATCH, update_conflicts=True, unique_fields=["pk"], update_fields=names
        )


def _number_tickets(tickets: list[Ticket], repository: Repository) -> None:
    if tickets:
        project = Project.objects.select_for_update(no_key=True).get(pk=repository.project_id)
        for ticket in tickets:
            project.last_ticket_number += 1
            ticket.key = f"{project.key}-{project.last_ticket_number}"
        project.save(update_fields=["last_ticket_number"])


def _nest(entries: list[Entry]) -> list[Ticket]:
    """Put each last among its parent's subtasks, and return the parents. A ticket that has a key keeps it."""
    parents = {entry.nests_under.pk: entry.nests_under for entry in entries if entry.nests_under}
    siblings = Ticket.objects.filter(parent__in=list(parents)).order_by()
    last_order = dict(siblings.values_list("parent").annotate(Max("order")))
    for entry in entries:
        if parent := entry.nests_under:
            entry.ticket.parent = parent
            entry.ticket.order = last_order[parent.pk] = last_order.get(parent.pk, 0) + 1
            if entry.is_new:
                parent.last_subtask_number += 1
                entry.ticket.key = f"{parent.key}-{parent.last_subtask_number}"
    return list(parents.values())


def _history_of(entry: Entry, source: str, user: User | None) -> list[HistoryEntry]:
    if entry.is_new and entry.item:
        remarks = f", where it had {', '.join(entry.item.remarks)}" if entry.item.remarks else ""
        return [HistoryEntry(ticket_id=entry.ticket.pk, author=user, summary=f"imported this from {source}{remarks}")]
    for change in entry.history:
        change.author, change.summary = user, f"{change.summary}, following {source}"
    return entry.history


@transaction.atomic
def save_items(*, repository: Repository, items: Sequence[Item], source: str, user: User | None) -> Plan:
    """All or nothing. The caller holds `exclusive(import_lock(repository))`."""
    plan = Plan(repository, items, lock=True)
    entries = plan.entries
    new = [entry for entry in entries if entry.is_new]
    for entry in new:
        entry.ticket.created_by = user
    tops = [entry.ticket for entry in new if not entry.nests_under]
    _number_tickets(tops, repository)
    Ticket.objects.bulk_create(tops, BATCH)

    parents = _nest(entries)
    Ticket.objects.bulk_create([entry.ticket for entry in new if entry.nests_under], BATCH)
    for entry in entries:
        if entry.part_of:
            entry.ticket.part_of = entry.part_of
    _upsert(list({*parents, *(entry.ticket for entry in entries if entry.history or entry.part_of)}))

    for entry in new:
        entry.origin.ticket_id = entry.ticket.pk
    _upsert([entry.origin for entry in entries if entry.origin_changed])
    HistoryEntry.objects.bulk_create(
        [change for entry in entries for change in _history_of(entry, source, user)], BATCH
    )
    if len(new) > BATCH:
        _refresh_statistics()
    return plan


def _refresh_statistics() -> None:
    """Or, until autovacuum comes by, the board's queries would be planned for the small tables that were."""
    with connection.cursor() as cursor:
        for model in (Ticket, Origin, HistoryEntry):
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table}")


def import_lock(repository: Repository) -> str:
    return f"import {repository.job_subject}"
