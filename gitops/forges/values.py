"""Forge data in a form common to all forges. All text can be stored as it is, and none is trusted."""

from dataclasses import dataclass, field
from datetime import datetime

from gitops.models import Feedback, LineComment, Outcome, Progress, PullRequest


@dataclass(frozen=True)
class ForgePullRequest:
    number: int
    url: str
    state: PullRequest.State
    head_commit: str
    merge_commit: str = ""
    title: str = ""
    body: str = ""
    author: str = ""
    head_branch: str = ""  # A fork's is "owner:branch".
    base_branch: str = ""
    base_commit: str = ""  # The base branch's commit when the forge last looked.
    is_from_fork: bool = False
    is_draft: bool = False
    mergeable: bool | None = None  # None while the forge does not know, as in its lists.
    obstacle: str = ""  # Why the forge would refuse a merge, if it tells in advance.
    created_at: datetime | None = None
    changed_at: datetime | None = None
    closed_at: datetime | None = None


@dataclass(frozen=True)
class ForgeFeedback:
    """A comment or a review. `gitops.models.Feedback` explains the fields."""

    kind: Feedback.Kind
    forge_id: str
    author: str
    body: str
    created_at: datetime
    url: str = ""
    is_own: bool = False
    stance: str = ""
    commit: str = ""
    thread: str = ""
    path: str = ""
    line: int | None = None
    side: str = ""
    diff_hunk: str = ""
    is_resolved: bool = False


@dataclass(frozen=True)
class LineNote:
    """A line comment to post. The line is the file's, on that side of the diff."""

    path: str
    line: int
    body: str
    side: LineComment.Side = LineComment.Side.NEW


@dataclass(frozen=True)
class ForgeCheck:
    forge_id: str
    name: str
    outcome: Outcome
    summary: str = ""
    url: str = ""


@dataclass(frozen=True)
class ForgeIssue:
    number: int
    url: str
    title: str
    body: str
    is_open: bool
    labels: tuple[str, ...]
    author: str
    created_at: datetime
    changed_at: datetime
    issue_type: str = ""  # Such as "Bug".
    state_reason: str = ""  # GitHub's, such as "completed" or "not_planned".


@dataclass(frozen=True)
class ForgeLabelEvent:
    """Someone put a label on an issue. Putting it on again is another event."""

    forge_id: str
    label: str
    author: str
    created_at: datetime


@dataclass(frozen=True)
class ForgeImage:
    """An image that was uploaded to the forge. Nothing says that its bytes are an image's."""

    name: str
    link: str  # As the issue's text has it. Empty if it is only attached.
    url: str = field(repr=False)  # It may be signed, and then lasts a few minutes.


@dataclass(frozen=True)
class Workflow:
    file: str
    name: str


@dataclass(frozen=True)
class ForgeRun:
    id: int
    url: str
    commit: str
    outcome: Outcome
    progress: Progress  # While it is pending.


@dataclass(frozen=True)
class MissingPermission:
    cannot: str  # Such as "read comments".
    needs: str  # Such as "the write:issue scope".

    def __str__(self) -> str:
        return f"QUAD cannot {self.cannot}. That needs {self.needs}."
