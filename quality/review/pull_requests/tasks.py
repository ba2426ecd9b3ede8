from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from gitops.forges import ForgeError, RateLimited
from gitops.forges.base import Refused
from gitops.models import Approval, Change, Outcome, PullRequest
from gitops.repositories.jobs import postpone_on_rate_limit
from gitops.signals import (
    pipeline_started,
    pull_request_base_moved,
    pull_request_moved,
    pull_request_opened,
    pull_request_reopened,
)
from quad.core.errors import NotFound, QuadError
from quad.jobs.models import WORKING, Job, Queue, State
from quad.jobs.registry import every, job_kind
from quad.jobs.running import Postponed, RunningJob, Stopped
from quad.jobs.services import start_job
from quad.models import Membership, Organization
from quality.review.models import JudgedMerge
from quality.review.pull_requests.jobs import pull_request_of, subject_of
from quality.review.pull_requests.merge_state import MergeState, merge_state_of
from quality.review.pull_requests.statuses import close_superseded_status, post_status, publish, status_lock, status_of
from quality.review.pull_requests.verification import judge_result, remember

_PUSHED = (Change.State.PUSHING, Change.State.APPROVED)  # A webhook can outrun the answer to the push.
_WHY: dict[str, str] = {State.CANCELLED: "were cancelled", State.FAILED: "could not be finished"}
SETTLE_WITHIN = timedelta(days=1)
RETEST_WAIT_SECONDS = 10


def _post_last_status(merge_state: MergeState, why: str) -> None:
    """Or the status would be pending for ever. An earlier verdict on this commit still stands."""
    unfinished = Outcome.CANCELLED, f"The tests {why}. Press Run tests in QUAD."
    post_status(
        merge_state, *(status_of(merge_state) if merge_state.is_tested or merge_state.result is None else unfinished)
    )


def _give_up(job: RunningJob, merge_state: MergeState, why: str) -> None:
    try:
        _post_last_status(merge_state, why)
    except QuadError:
        _start_settling(job.row, why)


def _announce(job: RunningJob, merge_state: MergeState) -> None:
    try:
        if merge_state.is_tested:
            post_status(merge_state, Outcome.PENDING, "Running the tests")
        else:
            publish(merge_state.pull_request)
    except RateLimited:
        raise
    except ForgeError as error:  # The verdict is worth having even if the forge will not take it.
        job.report(f"Could not tell the Git host that the tests have begun. {error.message}")


def _wait_for_its_turn(job: RunningJob) -> None:
    """One push to the base outdates every pull request. Those take one worker, and leave the rest to people's work."""
    retests = Job.objects.filter(kind=verdict_job.name, state__in=WORKING, queue=Queue.BATCH, arguments__is_retest=True)
    if retests.filter(organization=job.organization, created_at__lt=job.row.created_at).exists():
        raise Postponed(RETEST_WAIT_SECONDS)


def _test(job: RunningJob, merge_state: MergeState) -> None:
    is_retest = job.arguments.get("is_retest")
    if is_retest and job.row.queue != Queue.BATCH:  # The old verdict must not stand for as long as this one queues.
        _announce(job, merge_state)
    job.move_to(Queue.BATCH)
    if is_retest:
        _wait_for_its_turn(job)
    else:
        _announce(job, merge_state)
    try:
        judge_result(job, merge_state, is_asked=job.arguments["is_asked"])
    except Stopped:
        if Job.objects.filter(pk=job.id, state=State.CANCELLED).exists():  # Or another worker has taken it over.
            _give_up(job, merge_state, _WHY[State.CANCELLED])
        raise
    except Exception:
        _give_up(job, merge_state, _WHY[State.FAILED])
        raise


@job_kind("agents.pull_request_verdict", Queue.INTERACTIVE)
def verdict_job(job: RunningJob) -> dict[str, Any]:
    pull_request, is_asked = pull_request_of(job), job.arguments["is_asked"]
    if pull_request.head_commit != job.arguments["commit"]:
        job.report("The pull request has a newer commit")
        if job.row.attempt > 1:  # It may have posted `pending` before it had to wait.
            with postpone_on_rate_limit():
                close_superseded_status(pull_request, job.arguments["commit"])
        return {}
    merge_state = merge_state_of(pull_request)
    if not (is_asked or merge_state.is_quads_to_prove):
        return {}
    if job.arguments.get("is_retest") and merge_state.result == merge_state.base.tree():
        return {}  # It has been squashed into the base, which QUAD can see before the forge says so.
    with postpone_on_rate_limit():
        # A job that comes back after a rate limit has only the status left to post.
        if not merge_state.is_tested or (is_asked and merge_state.evidence.judged_at < job.row.created_at):
            if merge_state.result is not None:
                _test(job, merge_state)
        else:
            remember(merge_state, is_asked=is_asked)
        pull_request.refresh_from_db(fields=["state", "merge_commit"])
        merge_state = publish(pull_request)
    if merge_state.is_stale and merge_state.result is not None:  # The base has moved again meanwhile.
        raise Postponed(0)
    return {"evidence": merge_state.evidence.as_data()}


def start_verdict(*, pull_request: PullRequest, by: Membership | Organization, is_retest: bool = False) -> Job:
    """When a member asks, the tests run even if they have run before, or the pull request is someone else's."""
    subject, is_asked = subject_of(pull_request), isinstance(by, Membership)
    if is_asked:
        pull_request.repository.require_active()
    commits = pull_request.conflicts_checked if is_retest else pull_request.head_commit
    return start_job(
        verdict_job,
        by=by,
        title=f"Run tests on {pull_request.reference}",
        subject=subject,
        unique_key=f"verdict {subject} {commits} {is_asked}",
        pull_request_id=pull_request.pk,
        commit=pull_request.head_commit,
        is_asked=is_asked,
        is_retest=is_retest,
    )


@job_kind("agents.settle_status", Queue.INTERACTIVE)
def settle_job(job: RunningJob) -> None:
    """Post the last status for a verdict's job that could not. A refusal is final, unlike a rate limit or an outage."""
    commit = job.arguments["commit"]
    testing = Job.objects.filter(kind=verdict_job.name, subject=job.row.subject, state__in=WORKING)
    if testing.filter(arguments__commit=commit).exists():
        return
    with suppress(NotFound, Refused), postpone_on_rate_limit():
        pull_request = pull_request_of(job)
        if pull_request.head_commit != commit:
            close_superseded_status(pull_request, commit)
        elif (merge_state := merge_state_of(pull_request)).is_quads_to_prove or job.arguments["is_asked"]:
            _post_last_status(merge_state, job.arguments["why"])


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


@job_kind("quality.repeat_status", Queue.INTERACTIVE)
def repeat_job(job: RunningJob) -> None:
    """Give a new pipeline the status. No test runs for that."""
    testing = Job.objects.filter(kind=verdict_job.name, subject=job.row.subject, state__in=WORKING)
    with suppress(NotFound, Refused), postpone_on_rate_limit():
        pull_request = pull_request_of(job)
        with status_lock(pull_request):
            is_being_tested, merge_state = testing.exists(), merge_state_of(pull_request)
            if pull_request.state != PullRequest.State.OPEN or not merge_state.is_quads_to_prove:
                return
            if is_being_tested:
                post_status(merge_state, *status_of(merge_state))
            else:
                _post_last_status(merge_state, _WHY[State.FAILED])


@receiver(pipeline_started)
def repeat_status(*, pull_request: PullRequest, **_: Any) -> None:
    was_tested = JudgedMerge.objects.filter(pull_request=pull_request, head_commit=pull_request.head_commit).exists()
    if was_tested or _has_quads_commits(pull_request):
        start_job(
            repeat_job,
            by=pull_request.repository.organization,
            title=f"Post the status of {pull_request.reference}",
            subject=subject_of(pull_request),
            pull_request_id=pull_request.pk,
        )


def _has_quads_commits(pull_request: PullRequest) -> bool:
    pushed = Approval.objects.filter(change__repository=pull_request.repository, change__state__in=_PUSHED)
    return not pull_request.is_external or pushed.filter(branch=pull_request.head_branch).exists()


@receiver([pull_request_opened, pull_request_moved, pull_request_reopened])
def verify_new_head(*, pull_request: PullRequest, **_: Any) -> None:
    if _has_quads_commits(pull_request):
        start_verdict(pull_request=pull_request, by=pull_request.repository.organization)


@receiver(pull_request_base_moved)
def verify_on_new_base(*, pull_request: PullRequest, **_: Any) -> None:
    has_status = pull_request.checks.filter(is_own=True).exists()
    was_tested = JudgedMerge.objects.filter(pull_request=pull_request, head_commit=pull_request.head_commit).exists()
    if has_status or was_tested or _has_quads_commits(pull_request):
        start_verdict(pull_request=pull_request, by=pull_request.repository.organization, is_retest=True)
