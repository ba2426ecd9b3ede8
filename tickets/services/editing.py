"""Creates tickets and changes their fields."""

import time
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from gitops.models import Repository
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import one_line, require_within_text_limit, storable
from quad.jobs.models import UNFINISHED, Job
from quad.models import Membership, Project, Role, User
from quad.notifications.services import notify
from tickets.models import HistoryEntry, Status, Ticket
from tickets.services.history import record_history, set_fields


def user_of(actor: Membership | None) -> User | None:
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


def lock(ticket: Ticket) -> None:
    ticket.refresh_from_db(from_queryset=Ticket.objects.select_for_update(no_key=True))


def unfinished_jobs(tickets: Iterable[Ticket]) -> QuerySet[Job]:
    return Job.objects.filter(subject__in=[ticket.job_subject for ticket in tickets], state__in=UNFINISHED)


def _create(actor: Membership | None, **fields: Any) -> Ticket:
    ticket = Ticket.objects.create(created_by=user_of(actor), **_tidy(fields))
    record_history(ticket, actor, "created this")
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


@transaction.atomic
def update_ticket(*, ticket: Ticket, actor: Membership | None, **fields: Any) -> Ticket:
    author = user_of(actor)
    lock(ticket)
    changed = {name: value for name, value in _tidy(fields).items() if getattr(ticket, name) != value}
    if "repository" in changed:
        changed["repository"].require_active()
        if ticket.parent_id or Ticket.changes.through.objects.filter(ticket__in=family_of(ticket)).exists():
            raise Conflict("A subtask, or a ticket that has changes, cannot move to another repository.")
        if unfinished_jobs(family_of(ticket)).exists():
            raise Conflict(f"QUAD is at work on {ticket.key}. Wait, or cancel that, before moving it.")
        ticket.subtasks.update(repository=changed["repository"])
    if "is_archived" in changed:
        if ticket.parent:
            raise InvalidInput(f"{ticket.key} is a subtask, so it is archived and restored with {ticket.parent.key}.")
        ticket.subtasks.update(is_archived=changed["is_archived"])
    if "status" in changed:
        ticket.position = time.time_ns()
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
