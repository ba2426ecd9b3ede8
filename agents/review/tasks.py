"""The jobs that follow a review."""

from dataclasses import asdict
from typing import Any

from agents.pipelines.tasks import change_of, start_revision_job, start_ticket_job, ticket_of
from agents.review.approving import ApprovalOptions, approve_change, require_may_approve
from agents.review.opening import describe_pull_request, open_for_ticket
from agents.review.results import describe_change
from agents.review.reviewing import rebase_change
from gitops.models import Change
from gitops.repositories import sync_repository
from gitops.tasks import waiting_out_rate_limits
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from tickets.models import Ticket


@job_kind("agents.approve", Queue.INTERACTIVE)
def approve_job(job: RunningJob) -> dict[str, Any]:
    with waiting_out_rate_limits():
        return approve_change(job, change_of(job), ApprovalOptions(**job.arguments["options"]))


def start_approval(*, change: Change, actor: Membership, options: ApprovalOptions) -> Job:
    require_may_approve(change, actor, options)
    subject = change.job_subject
    return start_job(
        approve_job,
        by=actor,
        title="Open a draft pull request" if options.is_automatic else "Approve and push",
        subject=subject,
        unique_key=f"approve {subject} {options.create_pr}",
        change_id=change.pk,
        options=asdict(options),
    )


@job_kind("agents.rebase", Queue.INTERACTIVE)
def rebase_job(job: RunningJob) -> dict[str, Any]:
    job.report("Fetching, and carrying the change over to its new base")
    return describe_change(rebase_change(change=change_of(job), actor=job.actor))


def start_rebase(*, change: Change, actor: Membership) -> Job:
    return start_revision_job(rebase_job, "Rebase", change, actor)


@job_kind("agents.open_pull_request", Queue.INTERACTIVE)
def pull_request_job(job: RunningJob) -> dict[str, Any]:
    ticket = ticket_of(job)
    sync_repository(ticket.repository)
    with waiting_out_rate_limits():
        pull_request = open_for_ticket(job, ticket, include_subtasks=job.arguments["include_subtasks"])
    return {
        "branch": pull_request.head_branch,
        "pull_request": describe_pull_request(pull_request),
        "ticket_status": ticket_of(job).status,
    }


def start_pull_request(*, ticket: Ticket, actor: Membership, include_subtasks: bool = True) -> Job:
    verb = "Open the pull request for"
    return start_ticket_job(pull_request_job, verb, ticket, actor, include_subtasks=include_subtasks)
