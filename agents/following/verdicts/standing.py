"""What the tests say about a pull request as a whole, and whether that lets it be merged."""

from dataclasses import dataclass

from django.db.models import QuerySet

from agents.memory.session_logs import without_log_commits
from gitops.changes import Base
from gitops.mirror import Mirror
from gitops.models import Approval, Change, Outcome, PullRequest, Repository
from gitops.pull_heads import fork_point, head_tree
from gitops.trees import Tree
from quality.evidence.models import Evidence, Verdict
from quality.evidence.services import evidence_for, evidence_for_trees

MOST_COMMITS = 500


@dataclass(frozen=True)
class Standing:
    pull_request: PullRequest
    fork: Base
    head: Tree
    evidence: Evidence  # Unsaved while the head has not been tested.
    approvals: list[Approval]  # Of the commits that went through QUAD, oldest first.

    @property
    def is_tested(self) -> bool:
        return self.evidence.pk is not None

    @property
    def is_quads_to_prove(self) -> bool:
        """Other people's code is run only when a member asks."""
        return bool(self.approvals) or not self.pull_request.is_external

    @property
    def accepted_by(self) -> list[Approval]:
        """The approvals whose reasons already cover all that is wrong with the head; none if anything is left."""
        overrides = [one for one in self.approvals if one.override_reason]
        alike = {one: evidence_for(one.change) for one in overrides if one.verdict == self.evidence.verdict}
        if same := [one for one, theirs in alike.items() if theirs.tree == self.evidence.tree]:
            return same
        if self.evidence.verdict != Verdict.TESTS_ALTERED:
            return []
        accepted = [alteration for theirs in alike.values() for alteration in theirs.alterations]
        if not alike or any(alteration not in accepted for alteration in self.evidence.alterations):
            return []
        # An alteration is named by its test, so a later commit could hide another under the same name.
        approved = Mirror(self.fork.repository).tree(list(alike)[-1].commit_sha)
        touched_since = {row.path for row in approved.differences(self.head)}
        return [] if any(row["path"] in touched_since for row in self.evidence.alterations) else list(alike)

    @property
    def objection(self) -> str:
        """Why merging needs a reason, if it does."""
        verdict = self.evidence.verdict
        if not self.is_tested:
            return "Its latest commit has not been tested." if self.is_quads_to_prove else ""
        if verdict in (Verdict.FAILED, Verdict.TESTS_ALTERED) and not self.accepted_by:
            return "It fails its tests." if verdict == Verdict.FAILED else "It alters existing tests or how they run."
        if verdict == Verdict.NOT_RUN:
            red = self.pull_request.checks.filter(is_own=False, outcome=Outcome.FAILED).first()
            return f"QUAD could not run its tests, and the forge's check “{red}” fails." if red else ""
        return ""


def approvals_in(repository: Repository, head: str, since: str) -> QuerySet[Approval]:
    """Of the commits that `head` holds and `since` does not, oldest first."""
    commits = Mirror(repository).git("rev-list", f"--max-count={MOST_COMMITS}", head, f"^{since}", "--").stdout.decode()
    found = Approval.objects.filter(change__repository=repository, commit_sha__in=commits.split())
    return (
        found.filter(change__state=Change.State.APPROVED).select_related("change__repository").order_by("approved_at")
    )


def _evidence_of(fork: Base, head: str) -> Evidence:
    """A commit that only adds a session's log has its parent's verdict."""
    mirror, base_tree = Mirror(fork.repository), fork.tree().sha
    own = evidence_for_trees(fork.repository, base_tree, mirror.tree(head).sha)
    if own.pk:
        return own
    return evidence_for_trees(
        fork.repository, base_tree, mirror.tree(without_log_commits(mirror, head, fork.commit)).sha
    )


def standing_of(pull_request: PullRequest) -> Standing:
    repository, head = pull_request.repository, head_tree(pull_request)
    fork = Base(repository, pull_request.base_branch, fork_point(pull_request))
    approvals = list(approvals_in(repository, pull_request.head_commit, fork.commit))
    return Standing(pull_request, fork, head, _evidence_of(fork, pull_request.head_commit), approvals)
