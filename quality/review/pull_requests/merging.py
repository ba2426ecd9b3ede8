"""Merges a pull request once the result of that very merge has been judged."""

from contextlib import suppress
from typing import Any

from gitops.forges import ForgeError, RateLimited
from gitops.forges.base import BaseMoved, MergeabilityUnknown
from gitops.git.merging import MergeConflict
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.pull_commits import base_tip, merge_result
from gitops.models import Outcome, PullRequest
from gitops.pull_requests.services import merge_pull_request, require_unmoved_head
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from quad.core.errors import Conflict
from quad.core.text import one_line, require_within_text_limit
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Role
from quality.evidence.models import Verdict
from quality.review.pull_requests.merge_state import MergeBlocker, MergeState, merge_state_of
from quality.review.pull_requests.statuses import post_status, status_lock, status_of, update_description
from quality.review.pull_requests.verification import judge_result, remember

MAX_ROUNDS = 5  # Of testing, while the base keeps moving.
MAX_ATTEMPTS = 20  # While the forge has not decided whether it can merge.
FORGE_WAIT_SECONDS = 10


def _require_mergeable(merge_state: MergeState) -> None:
    pull_request = merge_state.pull_request
    if base_tip(pull_request) is None:
        raise Conflict(f"The branch {pull_request.base_branch} no longer exists.")
    try:
        merge_result(Mirror(pull_request.repository), merge_state.base.commit, pull_request.head_commit)
    except MergeConflict as conflict:
        advice = "Resolve that on the branch with git, or press Start over on the ticket and implement it again."
        raise Conflict(f"{conflict.message} {advice}", code=conflict.code, **conflict.details) from conflict


def _refusal(merge_state: MergeState, blocker: MergeBlocker) -> Conflict:
    failing = [failure.name for failure in merge_state.evidence.failures]
    named = f" Failing: {', '.join(failing[:3])}{' and others' * (len(failing) > 3)}." if failing else ""
    return Conflict(
        f"{merge_state.pull_request.reference} was not merged. {blocker.text}{named} {blocker.remedy}, "
        "or merge it with a reason.",
        code=blocker.code,
    )


def _tell_the_forge(job: RunningJob, merge_state: MergeState, reason: str) -> None:
    """Branch protection may require QUAD's status, which would otherwise still be pending."""
    if not (merge_state.is_tested and merge_state.is_quads_to_prove):
        return
    outcome, description = status_of(merge_state)
    if reason and merge_state.evidence.verdict == Verdict.TESTS_ALTERED:
        outcome, description = (
            Outcome.PASSED,
            f"Tests altered, which {job.actor} accepted: {merge_state.evidence.summary}",
        )
    try:
        post_status(merge_state, outcome, description)
        update_description(merge_state)
    except RateLimited:
        raise
    except ForgeError as error:  # A token may be allowed to merge, and not to post a status.
        job.report(f"Could not tell the Git host the verdict. {error.message}")


def _merge(job: RunningJob, merge_state: MergeState, reason: str) -> None:
    pull_request, blocker = merge_state.pull_request, merge_state.blocker
    if merge_state.is_tested:
        remember(merge_state)
    _tell_the_forge(job, merge_state, reason)
    if blocker and not reason:
        raise _refusal(merge_state, blocker)
    job.report(f"Merging {pull_request.head_branch} into {pull_request.base_branch}")
    merge_pull_request(
        pull_request=pull_request,
        head_commit=pull_request.head_commit,
        onto=merge_state.base.commit,
        actor=job.actor,
        override_reason=reason,
        overridden=blocker.text if blocker else "",
    )


def _test_and_merge(job: RunningJob, pull_request: PullRequest) -> None:
    """Each round reads the remote afresh, so a result is merged only if its base is still the branch's head."""
    for rounds_left in range(MAX_ROUNDS, -1, -1):
        require_unmoved_head(pull_request, job.arguments["head_commit"])
        if pull_request.state == PullRequest.State.MERGED:
            return None
        merge_state = merge_state_of(pull_request)
        _require_mergeable(merge_state)
        reason = job.arguments.get("override_reason", "")
        if not merge_state.is_stale or (reason and not rounds_left):
            with suppress(BaseMoved), status_lock(pull_request):
                return _merge(job, merge_state, reason)
        elif rounds_left:
            job.move_to(Queue.BATCH)
            judge_result(job, merge_state)
    raise BaseMoved(pull_request.reference, pull_request.base_branch)


@job_kind("gitops.merge", Queue.INTERACTIVE, need=Role.MAINTAINER)
def merge_job(job: RunningJob) -> dict[str, Any]:
    pull_request = repository_of(job).pull_requests.get(number=job.arguments["number"])
    try:
        with postpone_on_rate_limit():
            _test_and_merge(job, pull_request)
    except MergeabilityUnknown:
        if job.row.attempt >= MAX_ATTEMPTS:
            raise
        forge = pull_request.repository.get_forge_display()
        raise Postponed(FORGE_WAIT_SECONDS, f"Waiting for {forge} to check whether it can be merged") from None
    return {"number": pull_request.number, "state": pull_request.state, "merge_commit": pull_request.merge_commit}


def start_merge(*, pull_request: PullRequest, head_commit: str, actor: Membership, override_reason: str = "") -> Job:
    pull_request.repository.require_active()
    require_within_text_limit(override_reason, "reason")
    reason = override_reason.strip()
    return start_job(
        merge_job,
        by=actor,
        title=f"Merge {pull_request.reference}",
        subject=pull_request.job_subject,
        unique_key=f"merge {pull_request.job_subject} {one_line(head_commit)[:64]} {bool(reason)}",
        repository_id=pull_request.repository_id,
        number=pull_request.number,
        head_commit=head_commit,
        override_reason=reason,
    )
