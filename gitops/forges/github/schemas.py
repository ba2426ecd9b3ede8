"""The answers that only GitHub gives, or gives in its own way."""

from typing import Any

from pydantic import AliasPath, AwareDatetime, Field

from gitops.forges.github_like.schemas import Account, Head, IssueEvent, PullRequestAnswer, Remark, outcome_of
from gitops.forges.hosted.schemas import Answer, CommitId, Id, Identified, Number, Text, link
from gitops.forges.values import ForgeCheck, ForgeFeedback
from gitops.models import Feedback, LineComment

# GitHub lets an administrator's token merge past some of these, so QUAD refuses them itself.
_OBSTACLES = {
    "blocked": "branch protection is waiting for a review or a check",
    "behind": "branch protection needs the branch to be up to date with its base",
    "dirty": "it conflicts with its base branch",
    "draft": "it is a draft",
}


class Settings(Answer):
    private: bool
    archived: bool = False
    # GitHub leaves these out for some tokens. Trying a method is then the only way to know.
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True
    allow_rebase_merge: bool = True

    @property
    def merge_methods(self) -> list[str]:
        """A merge commit comes first, because only that keeps the very commits that were approved."""
        allowed = {
            "merge": self.allow_merge_commit,
            "squash": self.allow_squash_merge,
            "rebase": self.allow_rebase_merge,
        }
        return [method for method, is_allowed in allowed.items() if is_allowed]


class Side(Head):
    sha: CommitId = ""
    ref: Text = ""
    label: Text = ""  # As "owner:branch".
    repo: Identified | None = None  # None once a fork is deleted.


class GitHubPullRequest(PullRequestAnswer):
    head: Side
    base: Side = Side()
    mergeable: bool | None = None
    mergeable_state: Text = ""

    def particulars(self) -> dict[str, Any]:
        is_from_fork = self.head.repo != self.base.repo
        return {
            "head_branch": f"{self.head.label.partition(':')[0]}:{self.head.ref}" if is_from_fork else self.head.ref,
            "base_branch": self.base.ref,
            "base_commit": self.base.sha,
            "is_from_fork": is_from_fork,
            "mergeable": None if self.mergeable_state == "unknown" else self.mergeable,
            "obstacle": _OBSTACLES.get("draft" if self.draft else self.mergeable_state, ""),
        }


class LineCommentAnswer(Remark):
    created_at: AwareDatetime
    pull_request_review_id: Id | None = None
    in_reply_to_id: Id | None = None
    path: Text
    diff_hunk: Text = ""
    side: Text = ""
    commit_id: CommitId = ""
    line: Number | None = None  # None once the line has changed, or for a comment on the whole file.
    original_commit_id: CommitId = ""
    original_line: Number | None = None

    def describe(self) -> ForgeFeedback:
        return self.as_feedback(
            Feedback.Kind.LINE_COMMENT,
            self.created_at,
            commit=self.commit_id if self.line else self.original_commit_id,
            line=self.line or self.original_line,
            side=LineComment.Side.OLD if self.side == "LEFT" else LineComment.Side.NEW,
            thread=str(self.in_reply_to_id or self.id),
            path=self.path,
            diff_hunk=self.diff_hunk,
        )


THREADS_QUERY = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}
"""
_THREADS = ("repository", "pullRequest", "reviewThreads")


class Thread(Answer):
    is_resolved: bool = Field(validation_alias="isResolved")
    first_comment: Id = Field(0, validation_alias=AliasPath("comments", "nodes", 0, "fullDatabaseId"))


class ThreadsPage(Answer):
    threads: list[Thread] = Field(validation_alias=AliasPath(*_THREADS, "nodes"))
    has_more: bool = Field(validation_alias=AliasPath(*_THREADS, "pageInfo", "hasNextPage"))
    cursor: str | None = Field(validation_alias=AliasPath(*_THREADS, "pageInfo", "endCursor"))


class Output(Answer):
    title: Text = ""
    summary: Text = ""
    text: Text = ""


class Maker(Answer):
    slug: Text = ""


class CheckRunAnswer(Identified):
    name: Text
    conclusion: Text = ""
    html_url: Text = ""
    output: Output = Output()
    app: Maker | None = None
    check_suite: Identified | None = None

    @property
    def maker(self) -> str:
        return self.app.slug if self.app else ""

    @property
    def suite(self) -> int:
        return self.check_suite.id if self.check_suite else 0

    def describe(self) -> ForgeCheck:
        """A check that GitHub Actions made has the id of its job, which has a log."""
        kind = "job" if self.maker == "github-actions" else "check"
        summary = self.output.title or self.output.summary
        return ForgeCheck(f"{kind}:{self.id}", self.name, outcome_of(self.conclusion), summary, link(self.html_url))


class GitHubIssueEvent(IssueEvent):
    event: Text
    actor: Account | None = None

    @property
    def labelled_by(self) -> Account | None:
        return self.actor if self.event == "labeled" else None


LAST_EDIT_QUERY = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}
"""


class LastEdit(Answer):
    at: AwareDatetime | None = Field(validation_alias=AliasPath("repository", "issue", "lastEditedAt"))


class RenderedIssue(Answer):
    body: Text = ""
    body_html: Text = ""


class Dispatched(Answer):
    workflow_run_id: Id | None = None
