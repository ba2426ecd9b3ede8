"""Which of a pull request's feedback calls for a follow-up."""

from django.db.models import Q, QuerySet

from gitops.models import Feedback, PullRequest
from gitops.repositories.branches import require_pushable
from quad.core.errors import Conflict
from quality.review.follow_ups import follow_ups_in, waiting_change

Kind, Stance = Feedback.Kind, Feedback.Stance


def require_followable(pull_request: PullRequest) -> None:
    if pull_request.state != PullRequest.State.OPEN:
        raise Conflict(f"{pull_request.reference} is {pull_request.state}, so there is nothing to follow up.")
    if pull_request.is_from_fork:
        raise Conflict(f"{pull_request.reference} comes from a fork, which QUAD cannot push to.", code="from_fork")
    require_pushable(pull_request.repository, pull_request.head_branch)


def _calling_for_work(pull_request: PullRequest) -> QuerySet[Feedback]:
    by_a_writer = Q(kind__in=Feedback.WRITTEN, author_can_write=True, body__regex=r"\S")
    found = pull_request.feedback.filter(by_a_writer | Q(kind__in=[Kind.FAILED_CHECK, Kind.CONFLICT]))
    return found.filter(is_current=True, is_own=False, is_resolved=False).exclude(stance=Stance.DISMISSED)


def offered_feedback(pull_request: PullRequest) -> QuerySet[Feedback]:
    """All that no follow-up has dealt with. One that failed or was rejected gives its feedback back."""
    waiting = waiting_change(pull_request)
    dealt_with = [*pull_request.follow_ups.exclude(pushed_as=""), *(follow_ups_in(waiting) if waiting else [])]
    return _calling_for_work(pull_request).exclude(follow_ups__in=dealt_with)


def untried_feedback(pull_request: PullRequest) -> QuerySet[Feedback]:
    """Feedback for an automatic follow-up: nothing twice, and not the text of an approval."""
    return _calling_for_work(pull_request).filter(follow_ups=None).exclude(stance=Stance.APPROVED)
