"""A repository with no forge. QUAD keeps the pull request itself, and merges with git."""

from datetime import datetime
from typing import NoReturn

from django.db.models import Max
from django.utils import timezone

from gitops.forges.base import Unsupported
from gitops.forges.values import ForgePullRequest, Shortcoming
from gitops.merging import MergeConflict, merge_trees
from gitops.mirror import Identity, Mirror
from gitops.models import PullRequest, Repository
from quad.errors import Conflict

State = PullRequest.State


class PlainGit:
    """Callers fetch first, and hold the repository's lock while they store a new pull request's number."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.mirror = Mirror(repository)

    def check(self) -> None:
        """git cannot tell whether a push would be accepted without making one."""

    def shortcomings(self) -> list[Shortcoming]:
        return []

    def git_token(self) -> str:
        return self.repository.token.reveal()

    def list_pull_requests(self, changed_since: datetime | None = None) -> list[ForgePullRequest]:
        rows = self.repository.pull_requests.filter(state=State.OPEN)
        return [self._describe(row) for row in rows]

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        return [self._describe(row) for row in self.repository.pull_requests.filter(head_branch=head_branch)]

    def create_pull_request(self, head_branch: str, title: str, body: str, draft: bool = False) -> ForgePullRequest:
        last = self.repository.pull_requests.aggregate(last=Max("number", default=0))["last"]
        return ForgePullRequest(last + 1, "", State.OPEN, self.mirror.branch_head(head_branch) or "", is_draft=draft)

    def update_pull_request(self, number: int, title: str, body: str) -> None:
        """The stored row is the only copy."""

    def get_pull_request(self, number: int) -> ForgePullRequest:
        return self._describe(self.repository.pull_requests.get(number=number))

    def merge(self, number: int, head_commit: str, merged_by: Identity) -> ForgePullRequest:
        row = self.repository.pull_requests.get(number=number)
        target = self.mirror.branch_head(row.base_branch)
        if target is None:
            raise Conflict(f"The branch {row.base_branch} no longer exists.")
        if self.mirror.branch_head(row.head_branch) != head_commit:
            raise Conflict(f"{row.head_branch} has new commits since you looked. Read them, then merge again.")
        sides = (self.mirror.merge_base(target, head_commit), target, head_commit)
        try:
            merged = merge_trees(*map(self.mirror.tree, sides))
        except MergeConflict as conflict:
            advice = "Resolve that on the branch with git, or press Start over on the ticket and implement it again."
            raise Conflict(f"{conflict.message} {advice}", code=conflict.code, **conflict.details) from conflict
        message = f"Merge pull request #{number} from {row.head_branch}\n\n{row.title}\n"
        commit = self.mirror.commit(merged, [target, head_commit], message, merged_by, timezone.now())
        self.mirror.push(commit, row.base_branch)
        return ForgePullRequest(number, "", State.MERGED, head_commit, commit)

    def _describe(self, row: PullRequest) -> ForgePullRequest:
        if row.state != State.OPEN:
            return ForgePullRequest(row.number, "", State(row.state), row.head_commit, row.merge_commit)
        branches = self.mirror.branches()
        head, target = branches.get(row.head_branch), branches.get(row.base_branch)
        if target and self.mirror.contains(target, head or row.head_commit):  # Someone merged it with git.
            return ForgePullRequest(row.number, "", State.MERGED, head or row.head_commit, target)
        return ForgePullRequest(row.number, "", State.OPEN if head else State.CLOSED, head or row.head_commit)

    def _unsupported(self, *_: object, **__: object) -> NoReturn:
        raise Unsupported(
            f"{self.repository.name} is plain git, which has no comments, checks, issues or workflows. "
            "If it is on GitHub or Gitea, choose that forge in its settings."
        )

    own_account = can_write = list_feedback = comment = reply = post_review = _unsupported
    list_checks = check_log = post_status = list_issues = list_comments = _unsupported
    list_workflows = dispatch = recent_dispatches = get_run = run_log = _unsupported
