"""Creates tickets and changes their fields."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.http import urlencode

from gitops.changes.services import OPEN, close_change
from gitops.models import Change, PullRequest, Repository
from quad.core.errors import Conflict, InvalidInput, NotFound
from quad.core.text import one_line, require_within_text_limit, storable
from quad.jobs.models import UNFINISHED, Job
from quad.jobs.services import cancel_job
from quad.models import Membership, Project, Role, User
from quad.notifications.services import notify
from tickets.models import HistoryEntry, Status, Ticket
from tickets.services.history import record_history, set_fields
from tickets.services.labels import merged, spelled
from tickets.services.mentions import notify_mentioned


def user_of(actor: Membership | None) -> User | None:
    if actor:
        actor.require(Role.DEVELOPER)
    return actor.user if actor else None


def lock(ticket: Ticket) -> None:
    try:
        ticket.refresh_from_db(from_queryset=Ticket.objects.select_for_update(no_key=True))
    except Ticket.DoesNotExist:
        raise NotFound(f"{ticket.key} has been deleted.") from None


@contextmanager
def locked(ticket: Ticket) -> Iterator[None]:
    """A transaction in which the ticket is up to date, and nobody else can change it."""
    with transaction.atomic():
        list(_jobs_on_them_and_their_changes(family_of(ticket)).select_for_update(no_key=True))
        lock(ticket)  # After the jobs, as `cancel_jobs` asks.
        yield


def family_of(ticket: Ticket) -> list[Ticket]:
    """The top ticket, then its subtasks in order."""
    top = ticket.parent or ticket
    return [top, *top.subtasks.all()]


def unfinished_jobs(tickets: Iterable[Ticket]) -> QuerySet[Job]:
    return Job.objects.filter(subject__in=[ticket.job_subject for ticket in tickets], state__in=UNFINISHED)


def _jobs_on_them_and_their_changes(tickets: Sequence[Ticket]) -> QuerySet[Job]:
    """A change that has been approved is left to be pushed."""
    changes = Change.objects.filter(tickets__in=tickets, state__in=OPEN).only("pk")
    subjects = [change.job_subject for change in changes]
    return unfinished_jobs(tickets) | Job.objects.filter(subject__in=subjects, state__in=UNFINISHED)


def cancel_jobs(jobs: QuerySet[Job], actor: Membership) -> None:
    """Call it before locking their tickets, since a job locks its own row first."""
    for job in jobs.select_for_update(no_key=True):
        cancel_job(job=job, actor=actor)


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


def _notify_assignee(tickets: Sequence[Ticket], actor: Membership | None, assignee: User | None) -> None:
    if not (tickets and actor and assignee) or assignee == actor.user:
        return
    text, url = f"{actor} assigned {tickets[0].key} to you: {tickets[0].title}", tickets[0].get_absolute_url()
    if len(tickets) > 1:
        text = f"{actor} assigned {len(tickets)} tickets to you: {', '.join(ticket.key for ticket in tickets)}"
        url = f"{reverse('tickets:list', args=[actor.organization.slug])}?{urlencode({'assignee': assignee.email})}"
    notify(actor.organization.memberships.filter(user=assignee), text, url)


def _notify(ticket: Ticket, actor: Membership | None, changed: dict[str, Any], earlier_description: str) -> None:
    assignee = changed.get("assignee")
    _notify_assignee([ticket], actor, assignee)
    if text := changed.get("description"):
        url, told = f"{ticket.get_absolute_url()}#description", [assignee] if assignee else []
        notify_mentioned(ticket=ticket, actor=actor, text=text, url=url, earlier=earlier_description, besides=told)


def _create(actor: Membership | None, **fields: Any) -> Ticket:
    fields = _tidy(fields) | {"labels": spelled(fields.get("labels", []), fields["organization"])}
    ticket = Ticket.objects.create(created_by=user_of(actor), **fields)
    record_history(ticket, actor, "created this")
    _notify(ticket, actor, fields, "")
    return ticket


@transaction.atomic
def create_ticket(*, repository: Repository, actor: Membership | None, **fields: Any) -> Ticket:
    repository.require_active()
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
    lock(parent)
    parent.last_subtask_number += 1
    parent.save(update_fields=["last_subtask_number"])
    last = parent.subtasks.last()
    inherited = {"priority": parent.priority, "status": Status.TODO, "order": last.order + 1 if last else 1}
    shared = {name: getattr(parent, name) for name in ("organization", "project", "repository", "is_archived")}
    key = f"{parent.key}-{parent.last_subtask_number}"
    return _create(actor, parent=parent, key=key, **inherited | fields | shared)


def _move_to_repository(ticket: Ticket, repository: Repository) -> None:
    repository.require_active()
    if ticket.parent_id or Ticket.changes.through.objects.filter(ticket__in=family_of(ticket)).exists():
        raise Conflict("A subtask, or a ticket that has changes, cannot move to another repository.")
    if unfinished_jobs(family_of(ticket)).exists():
        raise Conflict(f"QUAD is at work on {ticket.key}. Wait, or cancel that, before moving it.")
    ticket.subtasks.update(repository=repository)


def _leave_out_of_stack(subtask: Ticket, actor: Membership) -> None:
    """Later subtasks would build on a cancelled one's change. A rejection can be undone, unlike a push."""
    for change in subtask.changes.filter(state__in=OPEN):
        close_change(change, Change.State.REJECTED, f"{actor} cancelled {subtask.key}.")
        record_history(subtask, actor, "rejected the change by cancelling this subtask")
    is_pushed = subtask.changes.filter(state__in=[Change.State.PUSHING, Change.State.APPROVED]).exists()
    if is_pushed and not subtask.pull_requests.filter(state=PullRequest.State.MERGED).exists():
        advice = f"To leave it out, press Start over on {subtask.parent}"
        record_history(subtask, None, f"kept the approved change, since it is already pushed. {advice}")


def _save(ticket: Ticket, actor: Membership | None, fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that changed. The ticket is locked."""
    changed = {name: value for name, value in fields.items() if getattr(ticket, name) != value}
    if "repository" in changed:
        _move_to_repository(ticket, changed["repository"])
    if "is_archived" in changed:
        if ticket.parent:
            raise InvalidInput(f"{ticket.key} is a subtask, so it is archived and restored with {ticket.parent.key}.")
        ticket.subtasks.update(is_archived=changed["is_archived"])
    if "status" in changed:
        ticket.position = time.time_ns()
    if changed:
        HistoryEntry.objects.bulk_create(set_fields(ticket, changed, user_of(actor)))
        ticket.is_proposal = ticket.is_proposal and actor is None
        ticket.save()
    if actor and ticket.parent_id and changed.get("status") == Status.CANCELLED:
        _leave_out_of_stack(ticket, actor)
    return changed


def _stop_work_if_cancelled(tickets: Sequence[Ticket], actor: Membership | None, fields: dict[str, Any]) -> None:
    if actor and fields.get("status") == Status.CANCELLED:
        # The parent's job would hand over what it has of a subtask that is under way. It skips one that is not.
        parents = [one.parent for one in tickets if one.parent and one.status == Status.IN_PROGRESS]
        cancelled = [*tickets, *Ticket.objects.filter(parent__in=tickets)]
        cancel_jobs(_jobs_on_them_and_their_changes(cancelled) | unfinished_jobs(parents), actor)


@transaction.atomic
def update_ticket(*, ticket: Ticket, actor: Membership | None, **fields: Any) -> Ticket:
    """Only the given fields are written."""
    if actor:
        actor.require(Role.DEVELOPER)
    fields = _tidy(fields)
    _stop_work_if_cancelled([ticket], actor, fields)
    lock(ticket)
    if "labels" in fields:
        fields["labels"] = spelled(fields["labels"], ticket.organization, ticket.labels)
    earlier_description = ticket.description
    _notify(ticket, actor, _save(ticket, actor, fields), earlier_description)
    return ticket


@transaction.atomic
def update_tickets(
    *,
    tickets: Sequence[Ticket],
    actor: Membership,
    add_labels: Sequence[str] = (),
    remove_labels: Sequence[str] = (),
    **fields: Any,
) -> list[Ticket]:
    """All or none. Return those that changed."""
    actor.require(Role.DEVELOPER)
    fields, add_labels = _tidy(fields), spelled(add_labels, actor.organization)
    _stop_work_if_cancelled(tickets, actor, fields)
    ids = [ticket.pk for ticket in tickets]
    rows = actor.organization.tickets.filter(pk__in=ids).select_for_update(no_key=True).order_by("pk")
    changed: dict[Ticket, dict[str, Any]] = {}
    for ticket in sorted(rows, key=lambda ticket: ticket.position):  # Cards that move together keep their order.
        own = fields | {"labels": merged(ticket.labels, add=add_labels, remove=remove_labels)}
        if ticket.parent_id in ids:
            own.pop("is_archived", None)
        changed[ticket] = _save(ticket, actor, own)
    in_order = sorted(changed, key=lambda ticket: ticket.pk)
    _notify_assignee([ticket for ticket in in_order if "assignee" in changed[ticket]], actor, fields.get("assignee"))
    return [ticket for ticket in in_order if changed[ticket]]
