from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from agents.following.subjects import pull_request_of, subject_of
from agents.following.verdicts.standing import Standing, standing_of
from agents.following.verdicts.statuses import end_overtaken_status, post_status, status_of
from gitops.forges import ForgeError, RateLimited
from gitops.forges.base import Refused
from gitops.models import Approval, Change, Outcome, PullRequest
from gitops.signals import merge_requested, pull_request_moved, pull_request_opened, pull_request_reopened
from gitops.tasks import waiting_out_rate_limits
from quad import audit
from quad.errors import Conflict, NotFound, QuadError
from quad.jobs.models import WORKING, Job, Queue, State
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob, Stopped
from quad.jobs.services import start_job
from quad.models import Membership, Organization
from quality.evidence.proving import Docket, judge

_PUSHED = (Change.State.PUSHING, Change.State.APPROVED)  # A webhook can outrun the answer to the push.
_WHY: dict[str, str] = {State.CANCELLED: "were cancelled", State.FAILED: "could not be finished"}
SETTLE_WITHIN = timedelta(days=1)


def _post_last_status(standing: Standing, why: str) -> None:
    """Or the status would be pending for ever. An earlier verdict on this commit still stands."""
    unfinished = Outcome.CANCELLED, f"The tests {why}. Press Run the tests in QUAD."
    post_status(standing, *(status_of(standing) if standing.is_tested else unfinished))


def _give_up(job: RunningJob, standing: Standing, why: str) -> None:
    try:
        _post_last_status(standing, why)
    except QuadError:
        _start_settling(job.row, why)


def _test(job: RunningJob, standing: Standing) -> None:
    job.move_to(Queue.BATCH)
    try:
        post_status(standing, Outcome.PENDING, "Running the tests")
    except RateLimited:
        raise
    except ForgeError as error:  # The verdict is worth having even if the forge will not take it.
        job.report(f"Could not tell the forge that the tests have begun. {error.message}")
    renamed: dict[str, str] = {}
    approved = [one.change.tree for one in standing.approvals]
    for evidence in standing.fork.repository.evidence.filter(tree__in=approved):
        renamed |= evidence.renamed
    afresh = job.arguments["is_asked"] and standing.is_tested
    docket = Docket(job, standing.fork, standing.head, afresh=afresh, built_on=approved)
    try:
        job.report(str(judge(docket, quick=False, renamed=renamed)))
    except Stopped:
        if Job.objects.filter(pk=job.id, state=State.CANCELLED).exists():  # Or another worker has taken it over.
            _give_up(job, standing, _WHY[State.CANCELLED])
        raise
    except Exception:
        _give_up(job, standing, _WHY[State.FAILED])
        raise


@job_kind("agents.pull_request_verdict", Queue.INTERACTIVE)
def verdict_job(job: RunningJob) -> dict[str, Any]:
    pull_request, is_asked = pull_request_of(job), job.arguments["is_asked"]
    if pull_request.head_commit != job.arguments["commit"]:
        job.report("The pull request has a newer commit")
        if job.row.attempt > 1:  # It may have posted `pending` before it had to wait.
            with waiting_out_rate_limits():
                end_overtaken_status(pull_request, job.arguments["commit"])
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


@job_kind("agents.settle_status", Queue.INTERACTIVE)
def settle_job(job: RunningJob) -> None:
    """Post the last status for a verdict's job that could not. A refusal is final, unlike a rate limit or an outage."""
    commit = job.arguments["commit"]
    testing = Job.objects.filter(kind=verdict_job.name, subject=job.row.subject, state__in=WORKING)
    if testing.filter(arguments__commit=commit).exists():
        return
    with suppress(NotFound, Refused), waiting_out_rate_limits():
        pull_request = pull_request_of(job)
        if pull_request.head_commit != commit:
            end_overtaken_status(pull_request, commit)
        elif (standing := standing_of(pull_request)).is_quads_to_prove or job.arguments["is_asked"]:
            _post_last_status(standing, job.arguments["why"])


def _start_settling(verdict: Job, why: str) -> None:
    start_job(
        settle_job,
        by=verdict.organization,
        title=f"{verdict.title}: post the status",
        subject=verdict.subject,
        unique_key=f"settle {verdict.pk}",
        why=why,
        **verdict.arguments,
    )


@receiver(post_save, sender=Job)
def settle_on_cancelling(*, instance: Job, **_: Any) -> None:
    """A job that is cancelled while it waits has no worker to notice."""
    if instance.kind == verdict_job.name and instance.state == State.CANCELLED:
        _start_settling(instance, _WHY[State.CANCELLED])


@every(timedelta(minutes=5))
def settle_abandoned_statuses() -> None:
    """For a job whose worker died, or that met an outage of the forge."""
    recent = Job.objects.filter(finished_at__gt=timezone.now() - SETTLE_WITHIN)
    settled = recent.filter(kind=settle_job.name, state=State.DONE).order_by("created_at")
    settled_at = dict(settled.values_list("unique_key", "created_at"))
    for verdict in recent.filter(kind=verdict_job.name, state__in=_WHY).select_related("organization"):
        at = settled_at.get(f"settle {verdict.pk}")
        if at is None or (verdict.finished_at and at < verdict.finished_at):
            _start_settling(verdict, _WHY[verdict.state])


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
