"""The jobs that follow a review."""

from dataclasses import asdict
from functools import partial
from typing import Any

from gitops.models import Change
from gitops.repositories.services import sync_repository
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.models import Membership
from quality.evidence.services import evidence_for
from quality.review.approvals import ApprovalOptions, approve_change, require_may_approve
from quality.review.jobs import change_of, start_or_join, start_revision_job, start_ticket_job, ticket_of
from quality.review.outages import finish_despite_outages
from quality.review.pull_requests.creation import describe_pull_request, open_for_ticket
from quality.review.pull_requests.editable_text import require_publishable
from quality.review.results import describe_change
from quality.review.services import rebase_change
from tickets.models import Ticket


@job_kind("agents.approve", Queue.INTERACTIVE)
def approve_job(job: RunningJob) -> dict[str, Any]:
    change, options = change_of(job), ApprovalOptions(**job.arguments["options"])
    return finish_despite_outages(job, change, partial(approve_change, job, change, options, job.arguments["verdict"]))


def start_approval(*, change: Change, actor: Membership, options: ApprovalOptions) -> Job:
    require_may_approve(change, actor, options)
    return start_or_join(
        approve_job,
        actor,
        "Open a draft pull request" if options.is_automatic else "Approve and push",
        change.job_subject,
        "approve",
        change_id=str(change.pk),
        options=asdict(options),
        verdict=str(evidence_for(change).verdict),
    )


@job_kind("agents.rebase", Queue.INTERACTIVE)
def rebase_job(job: RunningJob) -> dict[str, Any]:
    job.report("Fetching, and applying the change to the latest code")
    return describe_change(rebase_change(change=change_of(job), actor=job.actor))


def start_rebase(*, change: Change, actor: Membership) -> Job:
    return start_revision_job(rebase_job, "Rebase", change, actor)


def _open_pull_request(job: RunningJob, ticket: Ticket) -> dict[str, Any]:
    sync_repository(ticket.repository)
    text = {"title": job.arguments.get("pull_request_title"), "body": job.arguments.get("pull_request_body")}
    pull_request = open_for_ticket(job, ticket, include_subtasks=job.arguments["include_subtasks"], **text)
    return {
        "branch": pull_request.head_branch,
        "pull_request": describe_pull_request(pull_request),
        "ticket_status": ticket_of(job).status,
    }


@job_kind("agents.open_pull_request", Queue.INTERACTIVE)
def pull_request_job(job: RunningJob) -> dict[str, Any]:
    ticket = ticket_of(job)
    return finish_despite_outages(job, ticket, partial(_open_pull_request, job, ticket))


def start_pull_request(
    *,
    ticket: Ticket,
    actor: Membership,
    include_subtasks: bool = True,
    pull_request_title: str | None = None,
    pull_request_body: str | None = None,
) -> Job:
    require_publishable(pull_request_body or "")
    return start_ticket_job(
        pull_request_job,
        "Open the pull request for",
        ticket,
        actor,
        include_subtasks=include_subtasks,
        pull_request_title=pull_request_title,
        pull_request_body=pull_request_body,
    )
