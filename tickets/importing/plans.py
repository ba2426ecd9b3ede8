"""Works out, in memory, what an import would do. A preview shows the plan, and `storage` stores it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import Any

from django.db.models import Q

from gitops.models import Repository
from quad.jobs.models import UNFINISHED, Job
from quad.models import User
from tickets.importing.bulk import listed
from tickets.importing.items import Item, fitted_labels
from tickets.importing.matching import identity_of, match, statement_of
from tickets.importing.sheets import Sheets
from tickets.importing.snapshots import Snapshot
from tickets.importing.tables import quoted
from tickets.models import HistoryEntry, Origin, Status, Ticket
from tickets.services import set_fields


@dataclass(slots=True, eq=False)
class Entry:
    """One ticket that the import touches."""

    ticket: Ticket
    origin: Origin
    item: Item | None = None  # None for a ticket from an earlier import, whose parent or child has now arrived.
    is_new: bool = False
    history: list[HistoryEntry] = field(default_factory=list)  # What changes in a ticket that exists.
    origin_changed: bool = False
    # Its new parent, in one of two ways. They are entries, because a new ticket has no id yet.
    nests_under: "Entry | None" = None
    part_of: "Entry | None" = None
    before: Snapshot | None = field(init=False)  # None for a new ticket.

    def __post_init__(self) -> None:
        self.before = None if self.is_new else Snapshot.of(self.ticket, self.origin)

    @property
    def outcome(self) -> str:
        return "created" if self.is_new else "updated" if self.history else "unchanged"


def _people_by_name(repository: Repository) -> dict[str, User]:
    """A name that two members share means neither."""
    people = list(User.objects.filter(memberships__organization=repository.organization_id))
    uses = Counter(person.name.casefold() for person in people)
    by_name = {person.name.casefold(): person for person in people if person.name and uses[person.name.casefold()] == 1}
    return by_name | {person.email.casefold(): person for person in people}


def _closed_status(item: Item) -> Status:
    return Status.CANCELLED if item.is_cancelled else Status.DONE


def _changes(ticket: Ticket, item: Item, before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """Only what the source has changed since last time, so that work done in QUAD survives."""
    stated = {name: value for name, value in item.fields.items() if value or name in before}  # A new blank is no news.
    changed = {name: value for name, value in stated.items() if before.get(name) != now[name]}
    if "labels" in changed:
        was, is_now = ({label.casefold() for label in labels} for labels in (before.get("labels", []), now["labels"]))
        kept = [label for label in ticket.labels if label.casefold() not in was - is_now]
        changed["labels"] = fitted_labels(kept + [label for label in now["labels"] if label.casefold() not in was])
    if item.is_open is False and before.get("is_open", True) and not ticket.is_closed:
        changed["status"] = _closed_status(item)
    elif item.is_open and before.get("is_open") is False and ticket.is_closed:
        changed["status"] = Status.TODO
    return changed


class Plan:
    def __init__(
        self, repository: Repository, items: Sequence[Item], sheets: Sheets | None = None, *, lock: bool = False
    ) -> None:
        self.repository, self.sheets = repository, sheets
        self.notes: list[str] = []
        self._origins = Origin.objects.filter(repository=repository).select_related("ticket")
        if lock:
            self._origins = self._origins.select_for_update(no_key=True, of=["ticket"])
        self._people = _people_by_name(repository)
        self._people_by_id = {person.pk: person for person in self._people.values()}
        self._strangers: Counter[str] = Counter()
        self._to_place: list[Entry] = []
        matches = match(items, self._origins, sheets)
        self._by_item = {item: self._entry(item, matches.get(item)) for item in items}
        self._known = {entry.ticket.pk: entry for entry in self._by_item.values() if not entry.is_new}
        self._place(self._find_parents() | self._find_orphans())
        if self._strangers:
            names = ", ".join(name for name, _ in self._strangers.most_common(3))
            total = self._strangers.total()
            self.notes.append(f"Rows whose assignee is no member's name or email: {total:,}, such as {names}.")

    @property
    def rows(self) -> list[Entry]:
        return list(self._by_item.values())

    @property
    def entries(self) -> list[Entry]:
        return self.rows + [entry for entry in self._known.values() if entry.item is None]

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(entry.outcome for entry in self.rows)
        return {outcome: counted[outcome] for outcome in ("created", "updated", "unchanged")}

    def _assignee(self, item: Item) -> User | None:
        given = (item.assignee or "").casefold()
        person = self._people.get(given)
        if person is None and "<" in given:  # Azure DevOps writes "Name <email>".
            name, address = parseaddr(given)
            person = self._people.get(address) or self._people.get(name)
        if item.assignee and person is None:
            self._strangers[item.assignee[:100]] += 1
        return person

    def _entry(self, item: Item, origin: Origin | None) -> Entry:
        repository, now, assignee = self.repository, statement_of(item), self._assignee(item)
        if item.assignee is not None:
            now["assignee"] = assignee and assignee.pk
        if origin is None:
            ticket = Ticket(
                organization_id=repository.organization_id,
                project_id=repository.project_id,
                repository_id=repository.pk,
                assignee_id=assignee.pk if assignee else None,
                original_key=item.key,
                **item.fields | ({"status": _closed_status(item)} if item.is_open is False else {}),
            )
            entry = Entry(ticket, Origin(repository_id=repository.pk), item, is_new=True)
        else:
            entry = Entry(origin.ticket, origin, item)
            changed = _changes(origin.ticket, item, origin.stated, now) | {"original_key": item.key}
            if "assignee" in now and now["assignee"] != origin.stated.get("assignee"):
                changed["assignee"] = assignee
                if present := self._people_by_id.get(origin.ticket.assignee_id or 0):
                    origin.ticket.assignee = present  # Spares a query for the history's old value.
            entry.history = set_fields(origin.ticket, changed)
        if "parent" in now and now["parent"] != entry.origin.stated.get("parent", ""):
            self._to_place.append(entry)
        self._remember(
            entry,
            key=identity_of(item),
            stated=entry.origin.stated | now,
            issue_number=item.issue_number or entry.origin.issue_number,
            source_id=item.source_id if item.issue_number else entry.origin.source_id or item.source_id.upper(),
        )
        return entry

    def _remember(self, entry: Entry, **fields: Any) -> None:
        for name, value in fields.items():
            entry.origin_changed |= getattr(entry.origin, name) != value
            setattr(entry.origin, name, value)

    def _earlier(self, condition: Q) -> list[Entry]:
        """The likeliest last."""
        found = list(self._origins.filter(condition).order_by("pk"))
        if self.sheets:
            found = self.sheets.of_related_lists(found)
        return [self._known.setdefault(origin.pk, Entry(origin.ticket, origin)) for origin in found]

    def _find_parents(self) -> dict[Entry, Entry | None]:
        names = {entry: entry.origin.stated["parent"] for entry in self._to_place}
        elsewhere = {name for entry, name in names.items() if name and entry.item and not entry.item.parent}
        earlier = _by_name(self._earlier(Q(key__in=elsewhere) | Q(source_id__in=elsewhere)))
        parents, missing = {}, []
        for entry, name in names.items():
            assert entry.item
            parents[entry] = self._by_item[entry.item.parent] if entry.item.parent else earlier.get(name)
            self._remember(entry, awaited_parent="" if parents[entry] else name)
            if name and not parents[entry]:
                missing.append(entry.item)
        if missing:
            self.notes.append(
                f"Rows whose parent is not in the file: {len(missing):,}, from {missing[0].place.lower()} "
                f"({quoted(missing[0].parent_name or '')}). Each will join its parent when that is imported."
            )
        return parents

    def _find_orphans(self) -> dict[Entry, Entry | None]:
        """Jira exports in parts, so a child may come in before its parent."""
        arrived = _by_name([entry for entry in self.rows if entry.origin_changed])
        parents: dict[Entry, Entry | None] = {}
        for orphan in self._earlier(~Q(awaited_parent="") & Q(awaited_parent__in=listed(arrived))):
            if parent := arrived.get(orphan.origin.awaited_parent):
                parents[orphan] = parent
                self._remember(orphan, awaited_parent="")
        return parents

    def _place(self, parents: dict[Entry, Entry | None]) -> None:
        """Subtasks are one level deep. A ticket that cannot be one stays where it is, and links to its parent."""
        have_children = set(parents.values())
        fixed = fixed_in_place([entry.ticket for entry in parents if not entry.is_new])
        linked = 0
        for entry, parent in parents.items():
            ticket = entry.ticket
            if parent is entry or (parent and not parent.is_new and parent.ticket.pk == _parent_id(ticket)):
                continue
            if parent is None and _parent_id(ticket) is None:
                continue
            ticket.part_of = None
            if ticket.pk not in fixed:
                ticket.parent = None
            if parent and can_hold(parent.ticket, ticket) and entry not in have_children and ticket.pk not in fixed:
                entry.nests_under = parent
            elif parent:
                entry.part_of = parent
                linked += 1
            if not entry.is_new:
                summary = f"set the parent to {quoted(parent.ticket.title)}" if parent else "cleared the parent"
                entry.history.append(HistoryEntry(ticket=ticket, field="parent", summary=summary))
        if linked:
            self.notes.append(
                f"Tickets that link to their parent instead of becoming its subtask: {linked:,}. "
                "Subtasks are one level deep, and a ticket that has been worked on is not moved."
            )


def _by_name(entries: list[Entry]) -> dict[str, Entry]:
    by_id = {entry.origin.source_id: entry for entry in entries if entry.origin.source_id}
    return by_id | {entry.origin.key: entry for entry in entries}


def _parent_id(ticket: Ticket) -> int | None:
    return ticket.part_of_id or ticket.parent_id


def can_hold(parent: Ticket, child: Ticket) -> bool:
    is_beside = (parent.repository_id, parent.is_archived) == (child.repository_id, child.is_archived)
    return is_beside and parent.parent_id is None


def fixed_in_place(tickets: list[Ticket]) -> set[int]:
    """Those with subtasks, and those on which work has begun."""
    by_subject = {ticket.job_subject: ticket.pk for ticket in tickets}
    busy = Job.objects.filter(state__in=UNFINISHED, subject__in=list(by_subject)).values_list("subject", flat=True)
    begun = Q(subtasks__isnull=False) | Q(changes__isnull=False) | Q(pull_requests__isnull=False)
    settled = Ticket.objects.filter(begun, pk__in=list(by_subject.values())).values_list("pk", flat=True)
    return {*settled, *(by_subject[subject] for subject in busy)}
