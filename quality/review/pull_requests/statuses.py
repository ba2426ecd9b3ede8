"""The verdict in the description, and as a commit status, which branch protection can require."""

from contextlib import AbstractContextManager

from gitops.forges import forge_for
from gitops.forges.base import OWN_STATUS
from gitops.models import Outcome, PullRequest
from gitops.pull_requests.services import rewrite_section
from quad.core.absolute_urls import absolute_url
from quad.core.locks import exclusive
from quad.core.markdown import as_code
from quad.security.masking import mask
from quality.evidence.models import Verdict
from quality.review.pull_requests.jobs import subject_of
from quality.review.pull_requests.merge_state import MergeState, merge_state_of

MAX_DESCRIPTION_LENGTH = 140
TESTING = "Testing"  # The heading of the evidence in a description.


def status_of(merge_state: MergeState) -> tuple[Outcome, str]:
    evidence, branch = merge_state.evidence, merge_state.base.branch
    label = (
        evidence.get_verdict_display() + f" with {branch} at {merge_state.base.commit[:7]}" * merge_state.has_base_moved
    )
    if merge_state.result is None:
        return Outcome.SKIPPED, f"Not run: it conflicts with {branch}"
    if not merge_state.is_tested:
        return Outcome.PENDING, "Running the tests" + f" with the latest {branch}" * merge_state.has_base_moved
    if evidence.verdict == Verdict.NOT_RUN:
        return Outcome.SKIPPED, f"{label}: {evidence.reason}"
    if evidence.verdict == Verdict.TESTS_ALTERED and (accepted := merge_state.accepted_by):
        return Outcome.PASSED, f"{label}, which {accepted[-1].author_name} approved: {evidence.summary}"
    is_green = evidence.verdict in (Verdict.VERIFIED, Verdict.UNPROVEN)
    return Outcome.PASSED if is_green else Outcome.FAILED, f"{label}: {evidence.summary}"


def status_lock(pull_request: PullRequest) -> AbstractContextManager[None]:
    """Held from reading the merge state until it is posted, so that `pending` never replaces a later verdict."""
    return exclusive(f"status {subject_of(pull_request)}")


def update_description(merge_state: MergeState) -> None:
    if merge_state.is_tested:
        rewrite_section(merge_state.pull_request, TESTING, merge_state.evidence.as_markdown())
    elif merge_state.is_stale:
        text = f"**Not run.** It has not been tested with the latest {as_code(merge_state.base.branch)}."
        rewrite_section(merge_state.pull_request, TESTING, text)


def publish(pull_request: PullRequest) -> MergeState:
    """Have the status and the description say what is true now."""
    with status_lock(pull_request):
        merge_state = merge_state_of(pull_request)
        post_status(merge_state, *status_of(merge_state))
        update_description(merge_state)
    return merge_state


def post_status(merge_state: MergeState, outcome: Outcome, description: str) -> None:
    pull_request, description = merge_state.pull_request, mask(description)[:MAX_DESCRIPTION_LENGTH]
    commit, repository = pull_request.head_commit, pull_request.repository
    if repository.is_hosted:
        forge_for(repository).post_status(commit, outcome, description, absolute_url(pull_request.get_absolute_url()))


def close_superseded_status(pull_request: PullRequest, commit: str) -> None:
    """For a commit that is no longer the head. A verdict that it has been given stays."""
    if not pull_request.repository.is_hosted:
        return
    forge = forge_for(pull_request.repository)
    if any(check.name == OWN_STATUS and check.outcome == Outcome.PENDING for check in forge.list_checks(commit)):
        url = absolute_url(pull_request.get_absolute_url())
        forge.post_status(commit, Outcome.CANCELLED, "The pull request has a newer commit", url)
