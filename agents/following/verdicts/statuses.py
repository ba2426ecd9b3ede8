"""The verdict as a commit status, which branch protection can require."""

from agents.following.verdicts.standing import Standing
from gitops.forges import forge_for
from gitops.models import Outcome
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
