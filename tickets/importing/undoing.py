"""Takes an import back, but for whatever has been built on it since."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import ForeignObjectRel, Q, QuerySet
from django.utils import timezone

from quad.accounts import audit
from quad.core.errors import Conflict
from quad.core.locks import exclusive
from quad.models import Job, Membership, Role
from tickets.importing import bulk
from tickets.importing.plans import can_hold, fixed_in_place
from tickets.importing.snapshots import PLACE, Changes
from tickets.importing.storage import import_lock
from tickets.models import HistoryEntry, Import, ImportedRow, Origin, Ticket

DELETED_AT_ONCE = 2000
NAMED_DELETIONS = 100
_WORDS = {"ticket_type": "type", "assignee_id": "assignee", "original_key": "original key", "original_url": "link"}
_SIGNS_OF_WORK = {"comments": "It has comments.", "attachments": "It has attachments."}


def require_undoable(record: Import) -> None:
    record.repository.require_active()
    if record.undone_at:
        raise Conflict(f"The import of {record.name} has been undone already.")
    if not record.can_be_undone:
        raise Conflict(f"An import can be undone for {Import.UNDO_WITHIN.days} days, and only if it changed something.")


def _relations_to_tickets() -> Iterator[ForeignObjectRel]:
    """Every table of every app that points at tickets, except those that an import itself fills."""
    for relation in Ticket._meta.get_fields(include_hidden=True):
        is_own = relation.related_model in (Ticket, Origin, HistoryEntry, ImportedRow)
        if isinstance(relation, ForeignObjectRel) and not relation.many_to_many and not is_own:
            yield relation


def _restored_statement(now: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """So that importing the file again changes the ticket again. What a later import has stated stays."""
    later = {name: value for name, value in now.items() if name not in after or after[name] != value}
    return before | later


class Undo:
    """Works out, in memory, what undoing would do. Its page shows that first."""

    def __init__(self, record: Import) -> None:
        self.record = record
        self.kept: dict[int, str] = {}  # Why each of the new tickets stays.
        self.kept_fields: dict[int, list[str]] = defaultdict(list)
        self.restored: dict[Ticket, list[str]] = defaultdict(list)
        self.origins: list[Origin] = []
        self._new = Ticket.objects.filter(pk__in=record.rows.filter(is_new=True).values("ticket"))
        self._restore(list(record.rows.filter(is_new=False).select_related("ticket__origin")))
        self._keep_what_was_worked_on()
        self.deleted = self._keep_families()

    # Tickets that the import updated

    def _restore(self, rows: list[ImportedRow]) -> None:
        members = {None, *self.record.repository.organization.memberships.values_list("user", flat=True)}
        moved = [row for row in rows if row.ticket_changes.keys() & PLACE]
        fixed = fixed_in_place([row.ticket for row in moved])
        old_parents = [row.ticket_changes[name][0] for row in moved for name in PLACE[:2] if name in row.ticket_changes]
        parents = Ticket.objects.in_bulk(list(filter(None, old_parents)))
        for row in rows:
            ticket, changes = row.ticket, row.ticket_changes
            for name in [name for name in changes if name not in PLACE]:
                is_possible = name != "assignee_id" or changes[name][0] in members
                self._put_back(ticket, _WORDS.get(name, name), {name: changes[name]}, is_possible)
            if place := {name: changes[name] for name in PLACE[:2] if name in changes}:
                is_possible = self._can_move_back(ticket, place, parents, fixed)
                if self._put_back(ticket, "parent", place, is_possible) and "order" in changes:
                    ticket.order = changes["order"][0]
            self._restore_origin(ticket.origin, row.origin_changes)

    def _can_move_back(self, ticket: Ticket, place: Changes, parents: dict[int, Ticket], fixed: set[int]) -> bool:
        if any(before and before not in parents for before, _ in place.values()):
            return False
        if "parent_id" not in place:
            return True
        parent = parents.get(place["parent_id"][0])
        return ticket.pk not in fixed and (parent is None or can_hold(parent, ticket))

    def _put_back(self, ticket: Ticket, word: str, changes: Changes, is_possible: bool) -> bool:
        if all(getattr(ticket, name) == before for name, (before, _) in changes.items()):
            return False
        if not is_possible or any(getattr(ticket, name) != after for name, (_, after) in changes.items()):
            self.kept_fields[ticket.pk].append(word)
            return False
        for name, (before, _) in changes.items():
            setattr(ticket, name, before)
        self.restored[ticket].append(word)
        return True

    def _restore_origin(self, origin: Origin, changes: Changes) -> None:
        for name, (before, after) in changes.items():
            if name == "stated":
                origin.stated = _restored_statement(origin.stated, before, after)
            elif getattr(origin, name) == after:
                setattr(origin, name, before)
        if changes:
            self.origins.append(origin)

    # Tickets that the import created

    def _later_history(self) -> QuerySet[HistoryEntry]:
        undone = self.record.repository.imports.exclude(undone_at=None).values_list("created_at", "undone_at")
        cancelled_out = [self.record.created_at, *(time for times in undone for time in times if time)]
        return HistoryEntry.objects.filter(ticket__in=self._new).exclude(created_at__in=cancelled_out)

    def _keep_what_was_worked_on(self) -> None:
        for entry in self._later_history().select_related("author").defer("old_value", "new_value"):
            self.kept[entry.ticket_id] = f"{entry.author or 'QUAD'} {entry.summary}."
        for relation in _relations_to_tickets():
            reason, name = _SIGNS_OF_WORK.get(relation.name, "Work on it has begun."), relation.field.name
            rows = relation.field.model._base_manager.filter(**{f"{name}__in": self._new})
            for pk in rows.order_by().values_list(name, flat=True).distinct():
                self.kept.setdefault(pk, reason)
        for pk in self._new.filter(origin__issue_number__isnull=False).values_list("pk", flat=True):
            self.kept.setdefault(pk, "It now follows an issue.")

    def _subjects_of_jobs(self) -> set[str]:
        jobs = Job.objects.filter(organization=self.record.repository.organization_id, subject__startswith="ticket:")
        since = Q(finished_at=None) | Q(finished_at__gte=self.record.created_at)
        return set(jobs.filter(since).values_list("subject", flat=True))

    def _keep_families(self) -> set[int]:
        """A ticket that stays keeps its subtasks, and every ticket above it. Return the rest."""
        new, subjects = {ticket.pk: ticket for ticket in self._new.only("key", *PLACE)}, self._subjects_of_jobs()
        for ticket in new.values():
            if ticket.job_subject in subjects:
                self.kept.setdefault(ticket.pk, "Work on it has begun.")
        for ticket in new.values():
            if ticket.parent_id in self.kept or Ticket(pk=ticket.parent_id).job_subject in subjects:
                self.kept.setdefault(ticket.pk, "It is a subtask of a ticket that has been changed or worked on.")
        children = Ticket.objects.filter(Q(parent__in=self._new) | Q(part_of__in=self._new)).exclude(pk__in=self._new)
        others = {ticket.pk: ticket for ticket in (*children.only("key", *PLACE), *self.restored)}
        staying = [*others.values(), *(new[pk] for pk in self.kept if pk in new)]
        while staying:
            child = staying.pop()
            for pk in (child.parent_id, child.part_of_id):
                if pk is not None and pk in new and pk not in self.kept:
                    self.kept[pk] = f"It is the parent of {child.key}, which stays."
                    staying.append(new[pk])
        return new.keys() - self.kept.keys()

    def report(self) -> dict[str, Any]:
        reasons = self.kept | {
            pk: f"Its {', '.join(words)} cannot be put back without undoing a later change."
            for pk, words in self.kept_fields.items()
        }
        kept = Ticket.objects.filter(pk__in=list(reasons)).order_by("pk").values_list("pk", "key", "title")
        first_deleted = Ticket.objects.filter(pk__in=sorted(self.deleted)[:NAMED_DELETIONS]).order_by("pk")
        return {
            "deleted": len(self.deleted),
            "first_deleted": list(first_deleted.values("key", "title")),
            "restored": len(self.restored),
            "kept": [{"key": key, "title": title, "reason": reasons[pk]} for pk, key, title in kept],
        }


def _store(undo: Undo, actor: Membership, now: datetime) -> None:
    history = []
    for ticket, words in undo.restored.items():
        ticket.updated_at = now
        summary = f"undid the import of {undo.record.name}, which put back the {', '.join(words)}"
        history.append(HistoryEntry(ticket_id=ticket.pk, author_id=actor.user_id, summary=summary, created_at=now))
    bulk.update(list(undo.restored))
    bulk.update(undo.origins)
    bulk.insert(history)
    undo.record.rows.all().delete()
    deleted = sorted(undo.deleted)
    for start in range(0, len(deleted), DELETED_AT_ONCE):
        Ticket.objects.filter(pk__in=deleted[start : start + DELETED_AT_ONCE]).only("pk").delete()


def undo_import(
    *, record: Import, actor: Membership, before_commit: Callable[[str], None] = lambda summary: None
) -> dict[str, Any]:
    """All or nothing. If `before_commit` raises, nothing is undone."""
    actor.require(Role.DEVELOPER)
    with exclusive(import_lock(record.repository)), transaction.atomic():
        record.refresh_from_db(fields=["undone_at"])
        require_undoable(record)
        # The full lock also holds back a comment or an attachment that is being added to one of them.
        tickets = Ticket.objects.filter(pk__in=record.rows.values("ticket"))
        list(tickets.select_for_update().order_by("pk").values_list("pk"))
        undo, now = Undo(record), timezone.now()
        report = undo.report()
        _store(undo, actor, now)
        record.undone_at, record.undone_by, record.undo_report = now, actor.user, report
        record.save()
        summary = f"{report['deleted']:,} deleted, {report['restored']:,} put back, {len(report['kept']):,} kept"
        audit.record(actor, "tickets.import_undone", record.repository, f"{record.name}: {summary}")
        before_commit(summary)
    return report
