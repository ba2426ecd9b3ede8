"""What the jobs about a ticket or a change share."""

from typing import Any

from gitops.changes.services import require_open
from gitops.models import Change
from gitops.repositories.access import access_change
from quad.core.errors import Conflict
from quad.core.text import storable_json
from quad.jobs.models import Job
from quad.jobs.registry import JobKind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from tickets.models import Ticket
from tickets.selectors.access import access_ticket


def ticket_of(job: RunningJob) -> Ticket:
    return access_ticket(job.actor, job.arguments["ticket_id"])


def change_of(job: RunningJob) -> Change:
    return access_change(job.actor, job.arguments["change_id"])


def start_or_join(kind: JobKind, actor: Membership, title: str, subject: str, key: str, **arguments: Any) -> Job:
    """The very same request joins the job that is at work, so a double click pays once."""
    job = start_job(kind, by=actor, title=title, subject=subject, unique_key=f"{key} {subject}", **arguments)
    if (job.kind, job.arguments) != (kind.name, storable_json(arguments)):
        raise Conflict(f"“{job.title}” is still running. Wait for it, or cancel it.", code="busy")
    return job


def start_ticket_job(kind: JobKind, verb: str, ticket: Ticket, actor: Membership, **arguments: Any) -> Job:
    ticket.repository.require_active()
    return start_or_join(
        kind, actor, f"{verb} {ticket.key}", ticket.job_subject, kind.name, ticket_id=ticket.pk, **arguments
    )


def start_revision_job(kind: JobKind, title: str, change: Change, actor: Membership, **arguments: Any) -> Job:
    """For a job that ends in the change's next revision. Only one at a time can."""
    change.repository.require_active()
    require_open(change)
    return start_or_join(kind, actor, title, change.job_subject, "revise", change_id=str(change.pk), **arguments)
