"""The answers that only Gitea gives, or gives in its own way."""

import hashlib
import re
from typing import Any

from pydantic import AwareDatetime, Field

from gitops.forges.github_like.schemas import Account, Head, IssueEvent, PullRequestAnswer, Remark, WorkflowAnswer
from gitops.forges.hosted.schemas import Answer, CommitId, Named, Text
from gitops.forges.values import ForgeFeedback
from gitops.models import Feedback, LineComment

DRAFT_PREFIX = "WIP: "


class Permissions(Answer):
    push: bool
    admin: bool = False


class Settings(Answer):
    permissions: Permissions
    archived: bool
    mirror: bool
    has_pull_requests: bool
    has_actions: bool = False
    default_merge_style: str = "merge"
    allow_merge_commits: bool = False
    allow_squash_merge: bool = False
    allow_rebase: bool = False
    allow_rebase_explicit: bool = False
    allow_fast_forward_only_merge: bool = False

    @property
    def merge_style(self) -> str | None:
        styles = {
            "merge": self.allow_merge_commits,
            "squash": self.allow_squash_merge,
            "rebase": self.allow_rebase,
            "rebase-merge": self.allow_rebase_explicit,
            "fast-forward-only": self.allow_fast_forward_only_merge,
        }
        return next((style for style in (self.default_merge_style, *styles) if styles.get(style)), None)


class Team(Answer):
    permission: str
    units_map: dict[str, str] | None = None

    @property
    def can_write(self) -> bool:
        return self.permission in ("admin", "owner") or (self.units_map or {}).get("repo.code") == "write"


class Fork(Answer):
    owner: Account


class Side(Head):
    sha: CommitId = ""
    label: Text = ""  # The branch's name. Once the branch is deleted, `ref` no longer is.
    repo_id: int = 0
    repo: Fork | None = None


class GiteaPullRequest(PullRequestAnswer):
    head: Side
    base: Side = Side()
    merge_base: CommitId = ""
    mergeable: bool = False  # Also false for a draft, and while Gitea is still checking.

    @property
    def is_from_fork(self) -> bool:
        return self.head.repo_id != self.base.repo_id

    def joins(self, head_branch: str, base_branch: str) -> bool:
        return not self.is_from_fork and (self.head.label, self.base.label) == (head_branch, base_branch)

    def particulars(self) -> dict[str, Any]:
        owner = self.head.repo.owner.login if self.head.repo else ""
        return {
            "title": re.sub(r"(?i)^(WIP:|\[WIP\])\s*", "", self.title) if self.draft else self.title,
            "head_branch": f"{owner}:{self.head.label}" if self.is_from_fork else self.head.label,
            "base_branch": self.base.label,
            "base_commit": self.merge_base or self.base.sha,
            "is_from_fork": self.is_from_fork,
            "mergeable": self.mergeable or None,
            "obstacle": "it is a draft" if self.draft else "",
        }


class LineCommentAnswer(Remark):
    created_at: AwareDatetime
    path: Text
    diff_hunk: Text = ""
    resolver: Account | None = None  # Only a conversation's first comment has one.
    # The file's line on the new side or on the old one. The other is 0.
    position: int = Field(0, ge=0, lt=2**31)
    original_position: int = Field(0, ge=0, lt=2**31)

    def describe(self, commit: str) -> ForgeFeedback:
        """Gitea has no threads of its own: comments on one line are shown together."""
        place = f"{self.path} {self.position} {self.original_position}"
        return self.as_feedback(
            Feedback.Kind.LINE_COMMENT,
            self.created_at,
            commit=commit,
            line=self.position or self.original_position or None,
            side=LineComment.Side.OLD if self.original_position else LineComment.Side.NEW,
            thread=hashlib.sha256(place.encode()).hexdigest()[:20],
            path=self.path,
            diff_hunk=self.diff_hunk,
            is_resolved=self.resolver is not None,
        )


class TimelineEntry(IssueEvent):
    type: Text
    body: Text = ""  # "1" if a label was put on, and empty if it was taken off.
    user: Account | None = None

    @property
    def labelled_by(self) -> Account | None:
        return self.user if (self.type, self.body) == ("label", "1") else None


class Asset(Named):
    uuid: str = Field(pattern=r"^[0-9a-f-]{36}$")


class Workflows(Answer):
    workflows: list[WorkflowAnswer] | None
