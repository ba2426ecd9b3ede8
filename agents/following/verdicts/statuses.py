"""The verdict as a commit status, which branch protection can require."""

from agents.following.verdicts.standing import Standing
from gitops.forges import forge_for
from gitops.forges.base import OWN_STATUS
from gitops.models import Outcome, PullRequest
from quad.addresses import absolute_url
from quality.evidence.models import Verdict

LONGEST_DESCRIPTION = 140


def status_of(standing: Standing) -> tuple[Outcome, str]:
    evidence = standing.evidence
    label = evidence.get_verdict_display()
    if not standing.is_tested:
        return Outcome.PENDING, "Running the tests"
    if evidence.verdict == Verdict.NOT_RUN:
        return Outcome.SKIPPED, f"{label}: QUAD could not run the tests, so go by the other checks"
    if evidence.verdict == Verdict.TESTS_ALTERED and (accepted := standing.accepted_by):
        return Outcome.PASSED, f"{label}, which {accepted[-1].author_name} approved: {evidence.summary}"
    is_green = evidence.verdict in (Verdict.VERIFIED, Verdict.UNPROVEN)
    return Outcome.PASSED if is_green else Outcome.FAILED, f"{label}: {evidence.summary}"


def post_status(standing: Standing, outcome: Outcome, description: str) -> None:
    pull_request, description = standing.pull_request, description[:LONGEST_DESCRIPTION]
    commit, repository = pull_request.head_commit, pull_request.repository
    if repository.is_hosted:
        forge_for(repository).post_status(commit, outcome, description, absolute_url(pull_request.get_absolute_url()))


def end_overtaken_status(pull_request: PullRequest, commit: str) -> None:
    """For a commit that is no longer the head. A verdict that it has been given stays."""
    if not pull_request.repository.is_hosted:
        return
    forge = forge_for(pull_request.repository)
    if any(check.name == OWN_STATUS and check.outcome == Outcome.PENDING for check in forge.list_checks(commit)):
        url = absolute_url(pull_request.get_absolute_url())
        forge.post_status(commit, Outcome.CANCELLED, "The pull request has a newer commit", url)
