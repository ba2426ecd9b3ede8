from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.dispatch import receiver

from agents.pull_requests.follow_ups.eligibility import offered_feedback, require_followable, untried_feedback
from agents.pull_requests.follow_ups.pipeline import prepare
from agents.pull_requests.policies import policy_of, sponsor_of
from gitops.changes.services import mark_stale
from gitops.forges import ForgeError
from gitops.models import Change, Feedback, PullRequest
from gitops.pull_requests.sync import refresh_pull_request
from gitops.repositories.jobs import postpone_on_rate_limit
from gitops.signals import feedback_received, pull_request_closed, pull_request_merged
from quad.core.errors import Conflict, InvalidInput, QuadError
from quad.jobs.models import UNFINISHED, Job, Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Role
from quality.review.follow_ups import waiting_change
from quality.review.models import FollowUp
from quality.review.pull_requests.jobs import pull_request_of, subject_of
from quality.review.results import describe_change


def _take_up_feedback(job: RunningJob, follow_up: FollowUp) -> None:
    """A review's comments arrive one by one, so an automatic follow-up takes all that have come when it begins."""
    if job.row.attempt == 1:
        if follow_up.pull_request.repository.is_hosted:  # Resolving a thread is no change that a poll would notice.
            with suppress(ForgeError):
                refresh_pull_request(follow_up.pull_request)
        with job.writing():
            if follow_up.is_automatic:
                follow_up.feedback.add(*untried_feedback(follow_up.pull_request))
            follow_up.feedback.set(offered_feedback(follow_up.pull_request).filter(follow_ups=follow_up))
    if not follow_up.feedback.exists():
        raise Conflict("That feedback has been withdrawn, resolved or dealt with in the meantime.", code="no_feedback")


@job_kind("agents.follow_up", Queue.BATCH, is_steerable=True)
def follow_up_job(job: RunningJob) -> dict[str, Any]:
    follow_up = pull_request_of(job).follow_ups.get(job=job.row)
    if follow_up.change:
        return describe_change(follow_up.change)
    require_followable(follow_up.pull_request)
    _take_up_feedback(job, follow_up)
    with postpone_on_rate_limit():
        return describe_change(prepare(job, follow_up))


def _start(pull_request: PullRequest, actor: Membership, feedback: list[Feedback], *, is_automatic: bool) -> Job:
    subject = subject_of(pull_request)
    job = start_job(
        follow_up_job,
        by=actor,
        title=f"Follow up on {pull_request.reference}{' automatically' * is_automatic}",
        subject=subject,
        unique_key=f"follow up {subject}",
        pull_request_id=pull_request.pk,
    )
    follow_up, is_new = pull_request.follow_ups.get_or_create(job=job, defaults={"is_automatic": is_automatic})
    if is_new:
        follow_up.feedback.set(feedback)
    elif not is_automatic and set(feedback) - set(follow_up.feedback.all()):
        raise Conflict("A follow-up is still being prepared. Wait for it, or cancel it.", code="busy")
    return job


@transaction.atomic
def start_follow_up(*, pull_request: PullRequest, actor: Membership, feedback_ids: list[int] | None = None) -> Job:
    """For this feedback, or else for all that is on offer."""
    actor.require(Role.DEVELOPER)
    pull_request.repository.require_active()
    require_followable(pull_request)
    if feedback_ids == []:
        raise InvalidInput("Choose the feedback to follow up on.")
    chosen = [one for one in offered_feedback(pull_request) if feedback_ids is None or one.pk in feedback_ids]
    if not chosen or set(feedback_ids or []) - {one.pk for one in chosen}:
        raise Conflict(
            "That is not waiting for a follow-up: it has been dealt with, or its author has no write access. "
            "Refresh the pull request.",
            code="no_feedback",
        )
    return _start(pull_request, actor, chosen, is_automatic=False)


def automatic_follow_ups_left(pull_request: PullRequest) -> int:
    return max(settings.MAX_AUTOMATIC_FOLLOW_UPS - pull_request.follow_ups.filter(is_automatic=True).count(), 0)


@receiver(feedback_received)
def start_automatic_follow_up(*, pull_request: PullRequest, **_: Any) -> None:
    """Only on QUAD's own pull requests: other people's are theirs to answer."""
    policy = policy_of(pull_request.repository)
    if not policy.prepares_follow_ups or pull_request.is_external or not automatic_follow_ups_left(pull_request):
        return
    sponsor, feedback = sponsor_of(pull_request, policy), list(untried_feedback(pull_request))
    try:
        require_followable(pull_request)
    except QuadError:
        return  # The pull request's page says why.
    if sponsor and feedback:
        with transaction.atomic():
            _start(pull_request, sponsor, feedback, is_automatic=True)


@every(timedelta(minutes=2))
def follow_up_on_what_came_meanwhile() -> None:
    """Feedback that arrives while a follow-up is being prepared has to wait for the next one."""
    followed = PullRequest.objects.filter(
        repository__archived_at=None,
        state=PullRequest.State.OPEN,
        is_external=False,
        repository__pull_request_policy__prepares_follow_ups=True,
    )
    for pull_request in followed.exclude(follow_ups__job__state__in=UNFINISHED).select_related("repository"):
        start_automatic_follow_up(pull_request=pull_request)


@receiver([pull_request_merged, pull_request_closed])
def mark_waiting_change_stale(*, pull_request: PullRequest, **_: Any) -> None:
    if waiting := waiting_change(pull_request):
        reason = f"Pull request {pull_request.reference} was {pull_request.state} before this was approved."
        mark_stale(Change.objects.filter(pk=waiting.pk), reason)
