"""The jobs in which a model works on a ticket or a change. They run in the batch queue if they may run tests."""

from typing import Any

from django.db import transaction

from agents.pipelines import analyze, implement, revise
from agents.review.results import describe_change
from gitops.access import access_change
from gitops.changes import require_open
from gitops.models import Change, LineComment
from quad.errors import Conflict, InvalidInput
from quad.jobs.models import Job, Queue
from quad.jobs.registry import JobKind, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quad.text import require_within_text_limit, storable_json
from tickets.access import access_ticket
from tickets.models import Ticket
from tickets.services import start_work


def ticket_of(job: RunningJob) -> Ticket:
    return access_ticket(job.actor, job.arguments["ticket_id"])


def change_of(job: RunningJob) -> Change:
    return access_change(job.actor, job.arguments["change_id"])


def change_to_revise(job: RunningJob) -> Change:
    """A job that is tried again must not pay for a revision that could no longer be stored."""
    change = change_of(job)
    if not change.revisions.filter(suggestion__run__job=job.row).exists():
        require_open(change)
    return change


def start_or_join(kind: JobKind, actor: Membership, title: str, subject: str, key: str, **arguments: Any) -> Job:
    """The very same request joins the job that is at work, so a double click pays once."""
    job = start_job(kind, by=actor, title=title, subject=subject, unique_key=f"{key} {subject}", **arguments)
    if (job.kind, job.arguments) != (kind.name, storable_json(arguments)):
        raise Conflict(f"“{job.title}” is still at work here. Wait for it, or cancel it.", code="busy")
    return job


def start_ticket_job(kind: JobKind, verb: str, ticket: Ticket, actor: Membership, **arguments: Any) -> Job:
    return start_or_join(
        kind, actor, f"{verb} {ticket.key}", ticket.job_subject, kind.name, ticket_id=ticket.pk, **arguments
    )


def start_revision_job(kind: JobKind, title: str, change: Change, actor: Membership, **arguments: Any) -> Job:
    """For a job that ends in the change's next revision. Only one at a time can."""
    require_open(change)
    return start_or_join(kind, actor, title, change.job_subject, "revise", change_id=str(change.pk), **arguments)


@job_kind("agents.analyze", Queue.INTERACTIVE)
def analyze_job(job: RunningJob) -> dict[str, Any]:
    options = {name: job.arguments[name] for name in ("create_subtasks", "estimate")}
    return analyze.analyze(job, ticket_of(job), **options)


def start_analysis(*, ticket: Ticket, actor: Membership, create_subtasks: bool = True, estimate: bool = True) -> Job:
    return start_ticket_job(analyze_job, "Analyse", ticket, actor, create_subtasks=create_subtasks, estimate=estimate)


@job_kind("agents.implement", Queue.BATCH)
def implement_job(job: RunningJob) -> dict[str, Any]:
    pipeline = implement.implement_all if job.arguments["all_subtasks"] else implement.implement
    return describe_change(pipeline(job, ticket_of(job)))


@transaction.atomic
def start_implementation(*, ticket: Ticket, actor: Membership, all_subtasks: bool = False) -> Job:
    if all_subtasks and not ticket.subtasks.exists():
        raise InvalidInput(f"{ticket.key} has no subtasks. Implement the ticket itself.")
    start_work(ticket=ticket, actor=actor)
    verb = "Implement all of" if all_subtasks else "Implement"
    return start_ticket_job(implement_job, verb, ticket, actor, all_subtasks=all_subtasks)


@job_kind("agents.revise", Queue.BATCH)
def revise_job(job: RunningJob) -> dict[str, Any]:
    return describe_change(revise.revise(job, change_to_revise(job), job.arguments["message"]))


def request_changes(*, change: Change, actor: Membership, message: str) -> Job:
    require_within_text_limit(message, "request")
    if not message.strip() and not LineComment.objects.filter(file__change=change).exists():
        raise InvalidInput("Say what should change, or comment on a line first.")
    return start_revision_job(revise_job, "Make the requested changes", change, actor, message=message.strip())


@job_kind("agents.regenerate", Queue.BATCH)
def regenerate_job(job: RunningJob) -> dict[str, Any]:
    return describe_change(revise.regenerate(job, change_to_revise(job)))


def start_regeneration(*, change: Change, actor: Membership) -> Job:
    return start_revision_job(regenerate_job, "Write the change again", change, actor)
