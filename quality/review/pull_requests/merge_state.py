"""What the tests say about a pull request as a whole, and whether that lets it be merged."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.pull_commits import base_tip, clean_merge_result, fork_point, head_tree
from gitops.models import Approval, Change, Outcome, PullRequest, Repository
from quality.evidence.models import Evidence, Verdict
from quality.evidence.services import evidence_for, evidence_for_trees
from quality.review.models import JudgedMerge
from quality.review.session_logs import without_log_commits

MAX_COMMITS = 500


@dataclass(frozen=True)
class MergeBlocker:
    """Why merging needs a reason."""

    code: str
    text: str
    remedy: str = "Fix that"


@dataclass(frozen=True)
class MergeState:
    pull_request: PullRequest
    fork: Base
    head: Tree
    base: Base  # What the verdict is against: the base branch's head or, once it has ended, what was last tested.
    result: Tree | None  # Of merging the head into `base`. None if they conflict.
    evidence: Evidence  # Unsaved while the result has not been tested.
    own_evidence: Evidence  # Of the head alone, against `fork`.
    approvals: list[Approval]  # Of the commits that went through QUAD, oldest first.
    is_asked: bool

    @property
    def is_tested(self) -> bool:
        return self.evidence.pk is not None

    @property
    def has_base_moved(self) -> bool:
        return self.base.commit != self.fork.commit

    @property
    def is_stale(self) -> bool:
        """Whatever was said of it before was about another base."""
        return self.pull_request.state == PullRequest.State.OPEN and self.has_base_moved and not self.is_tested

    @property
    def is_quads_to_prove(self) -> bool:
        """Other people's code is run only once a member has asked."""
        return bool(self.approvals or self.own_evidence.pk) or self.is_asked or not self.pull_request.is_external

    @property
    def was_merged_untested(self) -> bool:
        """On the forge or with git, it can be merged into a later base than it was tested with."""
        commit = self.pull_request.merge_commit
        merged = Mirror(self.fork.repository).find_tree(commit) if commit and self.is_tested else None
        return merged is not None and merged != self.result

    def _shows_nothing_new(self, accepted: Evidence) -> bool:
        """Whether it is the same tree, or the same code failing in the same way on a later base."""
        failing = {failure.name for failure in self.evidence.failures}
        is_known = bool(failing) and failing <= {failure.name for failure in accepted.failures}
        return accepted.tree == self.evidence.tree or (is_known and accepted.tree == self.own_evidence.tree)

    @property
    def accepted_by(self) -> list[Approval]:
        """The approvals whose reasons already cover all that is wrong with the result; none if anything is left."""
        overrides = [one for one in self.approvals if one.override_reason]
        alike = {one: evidence_for(one.change) for one in overrides if one.verdict == self.evidence.verdict}
        if same := [one for one, theirs in alike.items() if self._shows_nothing_new(theirs)]:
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
    def _could_be_tested_before(self) -> bool:
        own = [self.own_evidence.verdict] if self.own_evidence.pk else [one.verdict for one in self.approvals[-1:]]
        return any(verdict not in ("", Verdict.NOT_RUN) for verdict in own)

    @property
    def blocker(self) -> MergeBlocker | None:
        verdict, code = self.evidence.verdict, f"evidence_{self.evidence.verdict}"
        with_base = f" when merged with the latest {self.base.branch}" * self.has_base_moved
        if not self.is_tested:
            if not (self.is_quads_to_prove or self.has_base_moved):
                return None
            remedy = "Wait for its tests or press Run tests"
            return MergeBlocker("not_tested", f"Its latest commit has not been tested{with_base}.", remedy)
        if verdict == Verdict.FAILED and not self.accepted_by:
            return MergeBlocker(code, f"It fails its tests{with_base}.")
        if not self.is_quads_to_prove:  # It was tested only because its base had moved.
            return None
        if verdict == Verdict.TESTS_ALTERED and not self.accepted_by:
            return MergeBlocker(code, "It alters existing tests or how they run.")
        if verdict == Verdict.NOT_RUN:
            if self.has_base_moved and self._could_be_tested_before:
                return MergeBlocker(code, f"Its tests ran before, but cannot run{with_base}.", "Fix that")
            if red := self.pull_request.checks.filter(is_own=False, outcome=Outcome.FAILED).first():
                return MergeBlocker(code, f"QUAD could not run its tests, and the Git host's check “{red}” fails.")
        return None


def approvals_in(repository: Repository, head: str, since: str) -> QuerySet[Approval]:
    """Of the commits that `head` holds and `since` does not, oldest first."""
    commits = Mirror(repository).git("rev-list", f"--max-count={MAX_COMMITS}", head, f"^{since}", "--").stdout.decode()
    found = Approval.objects.filter(change__repository=repository, commit_sha__in=commits.split())
    return (
        found.filter(change__state=Change.State.APPROVED).select_related("change__repository").order_by("approved_at")
    )


def _evidence_of(base: Base, results: Iterable[Tree | None]) -> Evidence:
    """The first that has been tested, or else the last."""
    base_tree = base.tree().sha
    for result in results:
        evidence = evidence_for_trees(base.repository, base_tree, result.sha if result is not None else "")
        if evidence.pk:
            break
    return evidence


def _base_of(pull_request: PullRequest, fork: Base, tested: JudgedMerge | None) -> Base:
    mirror, head = Mirror(fork.repository), pull_request.head_commit
    if pull_request.state == PullRequest.State.OPEN:
        tip = base_tip(pull_request)
        if tip and not mirror.contains(tip, head):
            return replace(fork, commit=tip)
    return replace(fork, commit=tested.base_commit) if tested and mirror.find_tree(tested.base_commit) else fork


def merge_state_of(pull_request: PullRequest) -> MergeState:
    repository, head, commit = pull_request.repository, head_tree(pull_request), pull_request.head_commit
    mirror, fork = Mirror(repository), Base(repository, pull_request.base_branch, fork_point(pull_request))
    # A commit that only adds a session's log has its parent's verdict.
    heads = list(dict.fromkeys([commit, without_log_commits(mirror, commit, fork.commit)]))
    tested = JudgedMerge.objects.filter(pull_request=pull_request, head_commit__in=heads).first()
    base, own = _base_of(pull_request, fork, tested), _evidence_of(fork, map(mirror.tree, heads))
    result: Tree | None
    if base == fork:
        result, evidence = head, own
    else:
        results = [clean_merge_result(mirror, base.commit, one) for one in heads]
        result, evidence = results[0], _evidence_of(base, results)
    approvals = list(approvals_in(repository, commit, fork.commit))
    return MergeState(
        pull_request, fork, head, base, result, evidence, own, approvals, bool(tested and tested.is_asked)
    )
