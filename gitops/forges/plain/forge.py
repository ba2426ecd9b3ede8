"""A repository with no forge. QUAD keeps the pull request itself, and merges with git."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from typing import NoReturn

from django.db.models import Max
from django.utils import timezone

from gitops.forges.base import BaseMoved, Unsupported, head_moved
from gitops.forges.github_like.webhooks import GitHubWebhooks
from gitops.forges.values import ForgePullRequest, MissingPermission
from gitops.git.commands import GitError
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Identity, Mirror
from gitops.mirrors.pull_commits import clean_merge_result, landing_commit, merge_result
from gitops.models import PullRequest, Repository
from quad.core.errors import Conflict

State = PullRequest.State


class PlainGit:
    """Callers fetch first, and hold the repository's lock while they store a new pull request's number."""

    pull_request_sign = "#"
    pull_request_ref = workflow_help = ""
    status_joins_pipeline = False
    pull_request_templates = (
        ".github/pull_request_template.md",
        ".gitea/pull_request_template.md",
        ".gitlab/merge_request_templates/default.md",
        "pull_request_template.md",
        "docs/pull_request_template.md",
    )
    merge_message = re.compile(r"\AMerge pull request #(\d{1,9})")
    webhooks = GitHubWebhooks("Have the host send a push event here, signed as GitHub signs one.")

    @classmethod
    def startable_workflows(cls, tree: Tree) -> list[str]:
        return []

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.mirror = Mirror(repository)

    def check(self) -> None:
        """git cannot tell whether a push would be accepted without making one."""

    def shortcomings(self) -> list[MissingPermission]:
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

    def close_pull_request(self, number: int) -> ForgePullRequest:
        found = self.get_pull_request(number)
        return replace(found, state=State.CLOSED) if found.state == State.OPEN else found

    def reopen_pull_request(self, number: int) -> ForgePullRequest:
        row = self.repository.pull_requests.get(number=number)
        row.state = State.OPEN
        return self._describe(row)

    def merge(self, number: int, head_commit: str, merged_by: Identity, *, onto: str) -> ForgePullRequest:
        row = self.repository.pull_requests.get(number=number)
        if self.mirror.branch_head(row.head_branch) != head_commit:
            raise head_moved(row.reference)
        message = f"Merge pull request #{number} from {row.head_branch}\n\n{row.title}\n"
        merged = merge_result(self.mirror, onto, head_commit)
        commit = self.mirror.commit(merged, [onto, head_commit], message, merged_by, timezone.now())
        if self.mirror.branch_head(row.base_branch) != onto:
            raise BaseMoved(row.reference, row.base_branch)
        try:
            self.mirror.push(commit, row.base_branch)  # The remote refuses it if the base has moved since the fetch.
        except GitError:
            self.mirror.fetch()
            if self.mirror.branch_head(row.base_branch) != onto:
                raise BaseMoved(row.reference, row.base_branch) from None
            raise
        return ForgePullRequest(number, "", State.MERGED, head_commit, commit)

    def _merged_as(self, target: str, head: str) -> str | None:
        """The commit with which someone merged it with git. A squash or a rebase leaves a merge nothing to add."""
        mirror = self.mirror
        if mirror.contains(target, head):
            return landing_commit(mirror, target, head)

        def has_it_all(commit: str) -> bool:
            return clean_merge_result(mirror, commit, head) == mirror.tree(commit)

        with suppress(Conflict):  # They share no history.
            if has_it_all(target) and not has_it_all(mirror.merge_base(target, head)):
                line = mirror.git("rev-list", "--first-parent", f"{head}..{target}", "--").stdout.decode().split()
                return list(takewhile(has_it_all, line))[-1]
        return None

    def _describe(self, row: PullRequest) -> ForgePullRequest:
        if row.state != State.OPEN:
            return ForgePullRequest(row.number, "", State(row.state), row.head_commit, row.merge_commit)
        branches = self.mirror.branches()
        head, target = branches.get(row.head_branch), branches.get(row.base_branch)
        if target and (commit := self._merged_as(target, head or row.head_commit)):
            return ForgePullRequest(row.number, "", State.MERGED, head or row.head_commit, commit)
        return ForgePullRequest(row.number, "", State.OPEN if head else State.CLOSED, head or row.head_commit)

    def _unsupported(self, *_: object, **__: object) -> NoReturn:
        raise Unsupported(
            f"{self.repository.name} is plain git, which has no comments, checks, issues or workflows. "
            "Choose its Git host in its settings."
        )

    own_account = can_write = list_feedback = comment = reply = post_review = _unsupported
    list_checks = check_log = post_status = list_issues = get_issue = list_comments = _unsupported
    comment_on_issue = last_edited = list_label_events = list_images = download_image = _unsupported
    list_workflows = dispatch = recent_dispatches = lists_queued_runs = get_run = run_log = _unsupported
