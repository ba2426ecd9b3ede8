"""What people, and QUAD on their behalf, do to tickets. `actor=None` is QUAD itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from gitops.models import PullRequest, Repository
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import one_line, require_within_text_limit, storable
from quad.jobs.models import UNFINISHED, Job
from quad.models import Membership, Project, Role, User
from quad.notifications.services import notify
from tickets.models import Comment, HistoryEntry, Status, Ticket
from tickets.signals import pull_request_linked


def _user_of(actor: Membership | None) -> User | None:
    if actor:
        actor.require(Role.DEVELOPER)
    return actor.user if actor else None


def _tidy_list(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(one_line, values))))


def _tidy(fields: dict[str, Any]) -> dict[str, Any]:
    tidy: dict[str, Any] = fields | {
        name: _tidy_list(value) for name, value in fields.items() if isinstance(value, list)
    }
    if "title" in tidy:
        tidy["title"] = one_line(tidy["title"])[:250]
        if not tidy["title"]:
            raise InvalidInput("A ticket needs a title.", field="title")
    if "description" in tidy:
        require_within_text_limit(tidy["description"], "description")
        tidy["description"] = storable(tidy["description"]).replace("\r\n", "\n")
    return tidy


def _lock(ticket: Ticket) -> None:
    ticket.refresh_from_db(from_queryset=Ticket.objects.select_for_update(no_key=True))


def _is_being_worked_on(tickets: Iterable[Ticket]) -> bool:
    return Job.objects.filter(subject__in=[ticket.job_subject for ticket in tickets], state__in=UNFINISHED).exists()


def record_history(ticket: Ticket, actor: Membership | None, summary: str, **change: str) -> None:
    HistoryEntry.objects.create(ticket=ticket, author=actor.user if actor else None, summary=summary, **change)


def _create(actor: Membership | None, **fields: Any) -> Ticket:
    ticket = Ticket.objects.create(created_by=_user_of(actor), **_tidy(fields))
    record_history(ticket, actor, "created this")
    return ticket


@transaction.atomic
def create_ticket(*, repository: Repository, actor: Membership | None, **fields: Any) -> Ticket:
    project = Project.objects.select_for_update(no_key=True).get(pk=repository.project_id)
    project.last_ticket_number += 1
    project.save(update_fields=["last_ticket_number"])
    key = f"{project.key}-{project.last_ticket_number}"
    return _create(
        actor, organization=repository.organization, project=project, repository=repository, key=key, **fields
    )


@transaction.atomic
def create_subtask(*, parent: Ticket, actor: Membership | None, **fields: Any) -> Ticket:
    if parent.parent_id:
        raise InvalidInput(f"{parent.key} is itself a subtask. Add the step to its parent.")
    _lock(parent)
    parent.last_subtask_number += 1
    parent.save(update_fields=["last_subtask_number"])
    last = parent.subtasks.last()
    inherited = {"priority": parent.priority, "status": Status.TODO, "order": last.order + 1 if last else 1}
    place = {"organization": parent.organization, "project": parent.project, "repository": parent.repository}
    return _create(actor, parent=parent, key=f"{parent.key}-{parent.last_subtask_number}", **place | inherited | fields)


def _stored(ticket: Ticket, field: str) -> str:
    value = getattr(ticket, field)
    return ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _summarize(ticket: Ticket, field: str) -> str:
    name = "type" if field == "ticket_type" else field.replace("_", " ")
    shown = getattr(ticket, f"get_{field}_display", lambda: _stored(ticket, field))()
    if field == "status":
        return f"moved this to {shown}"
    if field == "description":
        return "edited the description"
    return f"set the {name} to {shown}" if shown else f"cleared the {name}"


def set_fields(ticket: Ticket, fields: dict[str, Any], author: User | None = None) -> list[HistoryEntry]:
    """Return the history of what that changed. Nothing is saved."""
    history = []
    for name, value in fields.items():
        if getattr(ticket, name) != value:
            old_value = _stored(ticket, name)
            setattr(ticket, name, value)
            values = {"field": name, "old_value": old_value, "new_value": _stored(ticket, name)}
            history.append(HistoryEntry(ticket=ticket, author=author, summary=_summarize(ticket, name), **values))
    return history


@transaction.atomic
def update_ticket(*, ticket: Ticket, actor: Membership | None, **fields: Any) -> Ticket:
    author = _user_of(actor)
    _lock(ticket)
    changed = {name: value for name, value in _tidy(fields).items() if getattr(ticket, name) != value}
    if "repository" in changed:
        if ticket.parent_id or Ticket.changes.through.objects.filter(ticket__in=family_of(ticket)).exists():
            raise Conflict("A subtask, or a ticket that has changes, cannot move to another repository.")
        if _is_being_worked_on(family_of(ticket)):
            raise Conflict(f"QUAD is at work on {ticket.key}. Wait, or cancel that, before moving it.")
        ticket.subtasks.update(repository=changed["repository"])
    HistoryEntry.objects.bulk_create(set_fields(ticket, changed, author))
    if changed:
        ticket.is_proposal = ticket.is_proposal and actor is None
        ticket.save()
    if actor and changed.get("assignee") not in (None, actor.user):
        assignee = ticket.organization.memberships.filter(user=changed["assignee"])
        notify(assignee, f"{actor} assigned {ticket.key} to you: {ticket.title}", ticket.get_absolute_url())
    return ticket


def family_of(ticket: Ticket) -> list[Ticket]:
    """The top ticket, then its subtasks in order."""
    top = ticket.parent or ticket
    return [top, *top.subtasks.all()]


@transaction.atomic
def add_comment(*, ticket: Ticket, actor: Membership | None, body: str) -> Comment:
    require_within_text_limit(body, "comment")
    if not body.strip():
        raise InvalidInput("Write something first.")
    Ticket.objects.filter(pk=ticket.pk).update(is_proposal=False)
    return Comment.objects.create(ticket=ticket, author=_user_of(actor), body=storable(body).replace("\r\n", "\n"))


@transaction.atomic
def reorder_subtask(*, subtask: Ticket, actor: Membership, by: int) -> None:
    _user_of(actor)
    siblings = family_of(subtask)[1:]
    if subtask not in siblings:
        raise InvalidInput(f"{subtask.key} is not a subtask.")
    place = siblings.index(subtask)
    siblings.insert(max(place + by, 0), siblings.pop(place))
    for order, sibling in enumerate(siblings, 1):
        sibling.order = order
    Ticket.objects.bulk_update(siblings, ["order"])


@transaction.atomic
def remove_subtask(*, subtask: Ticket, actor: Membership) -> None:
    _user_of(actor)
    if subtask.parent is None:
        raise InvalidInput(f"{subtask.key} is not a subtask.")
    if subtask.changes.exists() or _is_being_worked_on([subtask, subtask.parent]):
        raise Conflict(f"Work on {subtask.key} has begun, so it cannot be removed. Move it to Done to skip it.")
    record_history(subtask.parent, actor, f"removed the subtask {subtask.key}: {subtask.title}")
    subtask.delete()


@dataclass(frozen=True)
class PlannedStep:
    title: str
    description: str
    layers: list[str]
    suggested_files: list[str]


@transaction.atomic
def replace_plan(*, ticket: Ticket, steps: Sequence[PlannedStep]) -> list[Ticket]:
    """Make the subtasks match the steps, and return the new ones. What a person has touched stays as it is."""
    _lock(ticket)
    existing = list(ticket.subtasks.all())
    by_title: dict[str, Ticket] = {}
    for subtask in existing:
        earlier_titles = subtask.history.filter(field="title").values_list("old_value", flat=True)
        by_title |= {title.casefold(): subtask for title in (*earlier_titles, subtask.title)}
    matches = [by_title.get(one_line(step.title).casefold()) for step in steps]
    spare = [subtask for subtask in existing if subtask.is_proposal and subtask not in matches]
    planned, created = [], []
    for step, match in zip(steps, matches, strict=True):
        subtask_for_step = match or (spare.pop(0) if spare else None)
        if subtask_for_step is None:
            subtask_for_step = create_subtask(parent=ticket, actor=None, is_proposal=True, **vars(step))
            created.append(subtask_for_step)
        elif subtask_for_step.is_proposal:
            update_ticket(ticket=subtask_for_step, actor=None, **vars(step))
        planned.append(subtask_for_step)
    Ticket.objects.filter(pk__in=[subtask.pk for subtask in spare]).delete()
    kept = [subtask for subtask in existing if subtask not in planned and subtask not in spare]
    for order, subtask in enumerate(dict.fromkeys([*kept, *planned]), 1):
        Ticket.objects.filter(pk=subtask.pk).update(order=order)
    return created


def start_work(*, ticket: Ticket, actor: Membership) -> None:
    for begun in filter(None, (ticket, ticket.parent)):
        if begun.status in (Status.BACKLOG, Status.TODO) or (begun is ticket and begun.status == Status.DONE):
            update_ticket(ticket=begun, actor=actor, status=Status.IN_PROGRESS)


@transaction.atomic
def link_pull_request(*, tickets: Iterable[Ticket], pull_request: PullRequest, actor: Membership) -> None:
    for ticket in tickets:
        if not ticket.pull_requests.contains(pull_request):
            ticket.pull_requests.add(pull_request)
            record_history(ticket, actor, f"opened pull request #{pull_request.number}")
            pull_request_linked.send(Ticket, ticket=ticket, pull_request=pull_request)
        if pull_request.state == PullRequest.State.OPEN:
            update_ticket(ticket=ticket, actor=actor, status=Status.IN_REVIEW)
    if pull_request.state == PullRequest.State.MERGED:
        close_merged_tickets(pull_request=pull_request)


def has_open_subtasks(ticket: Ticket, *, besides: Iterable[Ticket] = ()) -> bool:
    return ticket.subtasks.exclude(status=Status.DONE).exclude(pk__in=[other.pk for other in besides]).exists()


def close_merged_tickets(*, pull_request: PullRequest, **_: Any) -> None:
    """A pull request is linked to the subtasks that it holds. Any other stays open, and keeps its parent open."""
    linked = list(pull_request.tickets.all())
    for ticket in linked:
        if ticket.parent_id:
            update_ticket(ticket=ticket, actor=None, status=Status.DONE)
    for top in dict.fromkeys(ticket.parent or ticket for ticket in linked):
        is_under_review = top.pull_requests.filter(state=PullRequest.State.OPEN).exclude(pk=pull_request.pk).exists()
        if not has_open_subtasks(top) and (top in linked or not is_under_review):
            update_ticket(ticket=top, actor=None, status=Status.DONE)
        elif top.status == Status.IN_REVIEW and not is_under_review:
            update_ticket(ticket=top, actor=None, status=Status.IN_PROGRESS)


def return_tickets_to_review(*, pull_request: PullRequest, **_: Any) -> None:
    for ticket in pull_request.tickets.filter(status=Status.IN_PROGRESS):
        update_ticket(ticket=ticket, actor=None, status=Status.IN_REVIEW)


def reopen_abandoned_tickets(*, pull_request: PullRequest, **_: Any) -> None:
    for ticket in pull_request.tickets.filter(status=Status.IN_REVIEW):
        if not ticket.pull_requests.filter(state=PullRequest.State.OPEN).exists():
            update_ticket(ticket=ticket, actor=None, status=Status.IN_PROGRESS)
