"""The jobs in which a model works on a ticket or a change. They run in the batch queue if they may run tests."""

from typing import Any

from django.db import transaction

from agents.pipelines import analyze, implement, revise
from gitops.changes.comments import comments_up_to
from gitops.changes.services import require_open
from gitops.models import Change
from quad.core.errors import InvalidInput
from quad.core.text import require_within_text_limit
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.models import Membership
from quality.review.jobs import change_of, start_revision_job, start_ticket_job, ticket_of
from quality.review.results import describe_change
from tickets.models import Ticket
from tickets.services import start_work


def change_to_revise(job: RunningJob) -> Change:
    """A job that is tried again must not pay for a revision that could no longer be stored."""
    change = change_of(job)
    if not change.revisions.filter(suggestion__job=job.row).exists():
        require_open(change)
    return change


@job_kind("agents.analyze", Queue.INTERACTIVE)
def analyze_job(job: RunningJob) -> dict[str, Any]:
    options = {name: job.arguments[name] for name in ("create_subtasks", "estimate")}
    return analyze.analyze(job, ticket_of(job), **options)


def start_analysis(*, ticket: Ticket, actor: Membership, create_subtasks: bool = True, estimate: bool = True) -> Job:
    return start_ticket_job(analyze_job, "Analyse", ticket, actor, create_subtasks=create_subtasks, estimate=estimate)


@job_kind("agents.implement", Queue.BATCH, is_steerable=True)
def implement_job(job: RunningJob) -> dict[str, Any]:
    pipeline = implement.implement_all if job.arguments["all_subtasks"] else implement.implement
    return describe_change(pipeline(job, ticket_of(job)))


@transaction.atomic
def start_implementation(*, ticket: Ticket, actor: Membership, all_subtasks: bool = False) -> Job:
    if all_subtasks and not ticket.subtasks.exists():
        raise InvalidInput(f"{ticket.key} has no subtasks. Implement the ticket itself.")
    ticket.repository.require_active()
    start_work(ticket=ticket, actor=actor)
    verb = "Implement all of" if all_subtasks else "Implement"
    return start_ticket_job(implement_job, verb, ticket, actor, all_subtasks=all_subtasks)


@job_kind("agents.revise", Queue.BATCH, is_steerable=True)
def revise_job(job: RunningJob) -> dict[str, Any]:
    return describe_change(revise.revise(job, change_to_revise(job), job.arguments["message"]))


def request_changes(*, change: Change, actor: Membership, message: str) -> Job:
    require_within_text_limit(message, "request")
    if not message.strip() and not comments_up_to(change).filter(is_resolved=False).exists():
        raise InvalidInput("Say what should change, or comment on a line first.")
    return start_revision_job(revise_job, "Make the requested changes", change, actor, message=message.strip())


@job_kind("agents.regenerate", Queue.BATCH, is_steerable=True)
def regenerate_job(job: RunningJob) -> dict[str, Any]:
    return describe_change(revise.regenerate(job, change_to_revise(job)))


def start_regeneration(*, change: Change, actor: Membership) -> Job:
    return start_revision_job(regenerate_job, "Regenerate the change", change, actor)
