"""What a pull request's page shows of QUAD's work on it."""

from typing import Any

from django.db.models import Q

from agents.gateway.billing.spending import spent_on
from agents.gateway.models import Operation
from agents.pull_requests.follow_ups.eligibility import offered_feedback, require_followable
from agents.pull_requests.follow_ups.prompts import words_of
from agents.pull_requests.follow_ups.tasks import automatic_follow_ups_left, follow_up_job
from agents.pull_requests.policies import policy_of
from agents.pull_requests.reviews.tasks import review_job
from gitops.models import Approval, PullRequest
from quad.core.errors import QuadError
from quad.jobs.models import Job, State
from quad.jobs.registry import JobKind
from quad.jobs.services import jobs_about
from quality.evidence.models import Verdict
from quality.evidence.services import evidence_for
from quality.evidence.views import VERDICT_STYLES
from quality.review.follow_ups import waiting_change
from quality.review.pull_requests.jobs import subject_of
from quality.review.pull_requests.merge_state import merge_state_of
from quality.review.pull_requests.tasks import verdict_job
from quality.review.replies import reply_job
from quality.review.usage import Spending

MAX_OFFERED = 50


def _job_to_show(pull_request: PullRequest, kind: JobKind) -> Job | None:
    """The latest, unless it is done: what it made is shown instead."""
    job = jobs_about(pull_request.repository.organization, subject_of(pull_request)).filter(kind=kind.name).first()
    return job if job and job.state != State.DONE else None


def _cost(pull_request: PullRequest, approvals: list[Approval]) -> Spending:
    """Its tickets, the changes on its branch, and its follow-ups and reviews, each call counted once."""
    scopes = [
        Q(ticket__in=pull_request.tickets.all()),
        Q(ticket__parent__in=pull_request.tickets.all()),
        Q(run__job__suggestions__change__in=[approval.change_id for approval in approvals]),
        Q(run__job__subject=subject_of(pull_request)),
    ]
    first, *others = (Operation.objects.filter(scope).order_by().values("pk") for scope in scopes)
    return spent_on(Operation.objects.filter(pk__in=first.union(*others)))


def evidence_card(pull_request: PullRequest) -> dict[str, Any]:
    shown = {"test_job": _job_to_show(pull_request, verdict_job)}
    try:
        merge_state = merge_state_of(pull_request)
    except QuadError as error:
        return shown | {"evidence_problem": error.message, "spent": _cost(pull_request, [])}
    evidence = merge_state.evidence
    is_left_to_the_forge = evidence.verdict == Verdict.NOT_RUN and not merge_state.is_stale
    tone, symbol = VERDICT_STYLES[Verdict(evidence.verdict)]
    return shown | {
        "merge_state": merge_state,
        "evidence": evidence,
        "tone": tone,
        "symbol": symbol,
        "steps": evidence.steps.select_related("run").defer("run__cases", "run__output") if evidence.pk else [],
        "forge_checks": pull_request.checks.filter(is_own=False) if is_left_to_the_forge else [],
        "spent": _cost(pull_request, merge_state.approvals),
    }


def follow_up_card(pull_request: PullRequest) -> dict[str, Any]:
    if pull_request.state != PullRequest.State.OPEN:
        return {}
    try:
        require_followable(pull_request)
    except QuadError as error:
        obstacle = error.message
    else:
        obstacle = ""
    waiting = waiting_change(pull_request)
    is_automatic = policy_of(pull_request.repository).prepares_follow_ups and not pull_request.is_external
    preparing, replying = _job_to_show(pull_request, follow_up_job), _job_to_show(pull_request, reply_job)
    return {
        "offered": [(one, words_of(one)) for one in offered_feedback(pull_request)[:MAX_OFFERED]],
        "obstacle": obstacle,
        "waiting": waiting,
        "waiting_evidence": waiting and evidence_for(waiting),
        "follow_up_jobs": [job for job in (preparing, replying) if job],
        "is_preparing": preparing and preparing.is_unfinished,
        "is_automatic": is_automatic,
        "automatic_left": automatic_follow_ups_left(pull_request) if is_automatic else 0,
    }


def review_card(pull_request: PullRequest) -> dict[str, Any]:
    latest = pull_request.quad_reviews.prefetch_related("findings").first()
    return {"review": latest, "review_job": _job_to_show(pull_request, review_job)}
