from contextlib import suppress
from typing import Any

from django.dispatch import receiver

from agents.following.subjects import pull_request_of, subject_of
from agents.following.verdicts.standing import Standing, standing_of
from agents.following.verdicts.statuses import post_status, status_of
from gitops.forges import ForgeError, RateLimited
from gitops.models import Approval, Change, Outcome, PullRequest
from gitops.signals import merge_requested, pull_request_moved, pull_request_opened, pull_request_reopened
from gitops.tasks import waiting_out_rate_limits
from quad import audit
from quad.errors import Conflict, QuadError
from quad.jobs.models import Job, Queue, State
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob, Stopped
from quad.jobs.services import start_job
from quad.models import Membership, Organization
from quality.evidence.proving import Docket, judge

_PUSHED = (Change.State.PUSHING, Change.State.APPROVED)  # A webhook can outrun the answer to the push.


def _give_up(standing: Standing, why: str) -> None:
    """Or the status would be pending for ever. An earlier verdict on this commit still stands."""
    unfinished = Outcome.CANCELLED, f"The tests {why}. Press Run the tests in QUAD."
    with suppress(QuadError):
        post_status(standing, *(status_of(standing) if standing.is_tested else unfinished))


def _test(job: RunningJob, standing: Standing) -> None:
    job.move_to(Queue.BATCH)
    try:
        post_status(standing, Outcome.PENDING, "Running the tests")
    except RateLimited:
        raise
    except ForgeError as error:  # The verdict is worth having even if the forge will not take it.
        job.report(f"Could not tell the forge that the tests have begun. {error.message}")
    renamed: dict[str, str] = {}
    for evidence in standing.fork.repository.evidence.filter(tree__in=[one.change.tree for one in standing.approvals]):
        renamed |= evidence.renamed
    docket = Docket(job, standing.fork, standing.head, afresh=job.arguments["is_asked"] and standing.is_tested)
    try:
        job.report(str(judge(docket, quick=False, renamed=renamed)))
    except Stopped:
        if Job.objects.filter(pk=job.id, state=State.CANCELLED).exists():  # Or another worker has taken it over.
            _give_up(standing, "were cancelled")
        raise
    except Exception:
        _give_up(standing, "could not be finished")
        raise


@job_kind("agents.pull_request_verdict", Queue.INTERACTIVE)
def verdict_job(job: RunningJob) -> dict[str, Any]:
    pull_request, is_asked = pull_request_of(job), job.arguments["is_asked"]
    if pull_request.head_commit != job.arguments["commit"]:
        job.report("The pull request has a newer commit")
        return {}
    standing = standing_of(pull_request)
    if not (is_asked or standing.is_tested or standing.is_quads_to_prove):
        return {}
    with waiting_out_rate_limits():
        # A job that comes back after a rate limit has only the status left to post.
        if not standing.is_tested or (is_asked and standing.evidence.judged_at < job.row.created_at):
            _test(job, standing)
            standing = standing_of(pull_request)
        post_status(standing, *status_of(standing))
    return {"evidence": standing.evidence.as_data()}


def start_verdict(*, pull_request: PullRequest, by: Membership | Organization) -> Job:
    """When a member asks, the tests run even if they have run before, or the pull request is someone else's."""
    subject, is_asked = subject_of(pull_request), isinstance(by, Membership)
    return start_job(
        verdict_job,
        by=by,
        title=f"Test #{pull_request.number}",
        subject=subject,
        unique_key=f"verdict {subject} {pull_request.head_commit} {is_asked}",
        pull_request_id=pull_request.pk,
        commit=pull_request.head_commit,
        is_asked=is_asked,
    )


@receiver([pull_request_opened, pull_request_moved, pull_request_reopened])
def judge_the_new_head(*, pull_request: PullRequest, **_: Any) -> None:
    repository = pull_request.repository
    pushed = Approval.objects.filter(change__repository=repository, change__state__in=_PUSHED)
    if not pull_request.is_external or pushed.filter(branch=pull_request.head_branch).exists():
        start_verdict(pull_request=pull_request, by=repository.organization)


@receiver(merge_requested)
def check_the_evidence(*, pull_request: PullRequest, actor: Membership, override_reason: str, **_: Any) -> None:
    """The head's own evidence counts, so a commit saved from the editor, or pushed by hand, needs it too."""
    standing = standing_of(pull_request)
    if not (objection := standing.objection):
        return
    if not override_reason.strip():
        remedy = "Follow it up" if standing.is_tested else "Wait for its tests or press Run the tests"
        raise Conflict(
            f"#{pull_request.number} was not merged. {objection} {remedy}, or merge it with a reason.",
            code=f"evidence_{standing.evidence.verdict}" if standing.is_tested else "not_tested",
        )
    audit.record(actor, "pull_request.evidence_overridden", pull_request, f"{objection} Reason: {override_reason}")
