"""The answers that GitHub and Gitea give in the same shape."""

from datetime import datetime
from typing import Any

from pydantic import AwareDatetime

from gitops.forges.hosted.schemas import Answer, CommitId, Id, Named, Number, Text, WebAddress, link
from gitops.forges.values import ForgeCheck, ForgeFeedback, ForgeIssue, ForgeLabelEvent, ForgePullRequest, ForgeRun
from gitops.models import Feedback, Outcome, Progress, PullRequest
from quad.core.text import one_line

State = PullRequest.State

_OUTCOMES = {
    **dict.fromkeys(("success", "warning"), Outcome.PASSED),
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), Outcome.FAILED),
    **dict.fromkeys(("cancelled", "stale"), Outcome.CANCELLED),
    **dict.fromkeys(("skipped", "neutral"), Outcome.SKIPPED),
    "action_required": Outcome.BLOCKED,
}


def outcome_of(word: str) -> Outcome:
    return _OUTCOMES.get(word, Outcome.PENDING)


class Account(Answer):
    login: Text


class Permission(Answer):
    permission: str


class Written(Answer):
    user: Account | None = None  # None once the account is deleted.
    body: Text = ""

    @property
    def author(self) -> str:
        return one_line(self.user.login)[:200] if self.user else ""


class Head(Answer):
    sha: CommitId


class PullRequestAnswer(Written):
    number: Number
    html_url: WebAddress
    state: str
    head: Head
    title: Text = ""
    draft: bool = False
    merged_at: AwareDatetime | None = None
    merge_commit_sha: CommitId = ""
    created_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    closed_at: AwareDatetime | None = None

    def particulars(self) -> dict[str, Any]:
        """The fields of a ForgePullRequest that each forge gives in its own way."""
        raise NotImplementedError

    def describe(self) -> ForgePullRequest:
        common = {
            "title": self.title,
            "body": self.body,
            "author": self.author,
            "is_draft": self.draft,
            "created_at": self.created_at,
            "changed_at": self.updated_at,
            "closed_at": self.merged_at or self.closed_at,
        }
        state = State.MERGED if self.merged_at else State.OPEN if self.state == "open" else State.CLOSED
        merge_commit = self.merge_commit_sha if self.merged_at else ""  # Until then it is only GitHub's test merge.
        fields: dict[str, Any] = common | self.particulars()
        return ForgePullRequest(self.number, self.html_url, state, self.head.sha, merge_commit, **fields)


class Remark(Written):
    id: Id
    html_url: Text = ""

    def as_feedback(self, kind: Feedback.Kind, written_at: datetime, **more: Any) -> ForgeFeedback:
        return ForgeFeedback(kind, str(self.id), self.author, self.body, written_at, link(self.html_url), **more)


class CommentAnswer(Remark):
    created_at: AwareDatetime

    def describe(self) -> ForgeFeedback:
        return self.as_feedback(Feedback.Kind.COMMENT, self.created_at)


class ReviewAnswer(Remark):
    state: str
    commit_id: CommitId = ""
    submitted_at: AwareDatetime | None = None
    dismissed: bool = False
    comments_count: int = 0

    @property
    def stance(self) -> Feedback.Stance | None:
        """None for one that is only asked for, or that its writer has not sent."""
        stance = {
            "APPROVED": Feedback.Stance.APPROVED,
            "DISMISSED": Feedback.Stance.DISMISSED,
            **dict.fromkeys(("CHANGES_REQUESTED", "REQUEST_CHANGES"), Feedback.Stance.CHANGES_REQUESTED),
            **dict.fromkeys(("COMMENTED", "COMMENT"), Feedback.Stance.COMMENTED),
        }.get(self.state)
        return Feedback.Stance.DISMISSED if stance and self.dismissed else stance

    def describe(self) -> list[ForgeFeedback]:
        """Nothing for the empty review that a forge wraps around line comments."""
        is_wrapper = self.stance == Feedback.Stance.COMMENTED and not self.body.strip()
        if is_wrapper or not (self.stance and self.submitted_at):
            return []
        return [self.as_feedback(Feedback.Kind.REVIEW, self.submitted_at, stance=self.stance, commit=self.commit_id)]


class StatusAnswer(Answer):
    id: Id
    context: Text
    state: Text = ""
    status: Text = ""  # Gitea's name for it.
    description: Text = ""
    target_url: Text = ""

    def describe(self, commit: str, site: str) -> ForgeCheck:
        """Gitea numbers each commit's statuses from 1."""
        forge_id, outcome = f"status:{commit[:20]}:{self.id}", outcome_of(self.state or self.status)
        return ForgeCheck(forge_id, self.context, outcome, self.description, link(self.target_url, site))


class IssueAnswer(Written):
    number: Number
    html_url: WebAddress
    title: Text
    state: str
    labels: list[Named | Text] | None = None
    created_at: AwareDatetime
    updated_at: AwareDatetime
    type: Named | None = None
    state_reason: Text = ""
    pull_request: Any = None

    def describe(self) -> ForgeIssue:
        return ForgeIssue(
            number=self.number,
            url=self.html_url,
            title=self.title,
            body=self.body,
            is_open=self.state == "open",
            labels=tuple(label if isinstance(label, str) else label.name for label in self.labels or ()),
            author=self.author,
            created_at=self.created_at,
            changed_at=self.updated_at,
            issue_type=self.type.name if self.type else "",
            state_reason=self.state_reason,
        )


class IssueEvent(Answer):
    id: Id
    created_at: AwareDatetime
    label: Named | None = None

    @property
    def labelled_by(self) -> Account | None:
        """None unless this event put a label on the issue."""
        raise NotImplementedError

    def describe(self) -> list[ForgeLabelEvent]:
        if not (self.label and (account := self.labelled_by)):
            return []
        return [ForgeLabelEvent(str(self.id), self.label.name, one_line(account.login)[:200], self.created_at)]


class WorkflowAnswer(Named):
    path: Text
    state: str


class RunAnswer(Answer):
    """A workflow's run, or one of its jobs."""

    id: Id
    name: Text = ""
    html_url: Text = ""
    head_sha: CommitId
    status: Text = ""
    conclusion: Text = ""
    path: Text = ""
    run_number: int = 0
    check_suite_id: Id | None = None

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.conclusion)

    def describe(self) -> ForgeRun:
        """A run that waits for someone's approval goes on once it has it."""
        url = link(self.html_url)
        if self.outcome == Outcome.BLOCKED or self.status in ("waiting", "action_required"):
            return ForgeRun(self.id, url, self.head_sha, Outcome.PENDING, Progress.BLOCKED)
        progress = Progress.RUNNING if self.status == "in_progress" else Progress.QUEUED
        return ForgeRun(self.id, url, self.head_sha, self.outcome, progress)
