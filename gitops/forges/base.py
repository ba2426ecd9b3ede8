"""What QUAD asks of a forge. Commits never pass through here: they are pushed with git.

Any call may raise `ForgeError`, or `RateLimited`; in a job, wrap calls in `postpone_on_rate_limit()`.
Lists are read to their last page. Text that is sent has its secrets masked and is cut to the forge's limit. Plain git
has only the first group of calls, and raises `Unsupported` for the rest; `Repository.is_hosted` tells in advance.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, Protocol

from gitops.forges.values import (
    ForgeCheck,
    ForgeFeedback,
    ForgeImage,
    ForgeIssue,
    ForgeLabelEvent,
    ForgePullRequest,
    ForgeRun,
    LineNote,
    MissingPermission,
    Workflow,
)
from gitops.forges.webhooks import WebhookFormat
from gitops.git.trees import Tree
from gitops.mirrors.remote import RemoteUnavailable
from gitops.models import Feedback, Outcome
from quad.core.errors import Conflict, QuadError, UpstreamFailed
from quad.security.addresses import UnknownHost

if TYPE_CHECKING:
    from gitops.mirrors.mirror import Identity

OWN_STATUS = "QUAD"


class ForgeError(UpstreamFailed):
    code = "forge_failed"


class Unavailable(ForgeError):
    """The forge could not be reached, or answered with a server error."""


class Refused(ForgeError):
    """The forge turned the request down, so it is certain that nothing was done."""


class Denied(Refused):
    """The forge answered 403 or 404: the thing is not there, or the token may not see it."""


class RateLimited(Refused):
    code = "forge_rate_limited"

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Unsupported(Conflict):
    code = "no_forge"


class BaseMoved(Conflict):
    code = "base_moved"

    def __init__(self, reference: str, branch: str) -> None:
        super().__init__(f"{reference} was not merged, because {branch} keeps moving while it is tested. Merge again.")


class MergeabilityUnknown(Conflict):
    """The forge works it out in the background after each push, so asking again later helps."""

    code = "mergeability_unknown"


def is_outage(error: QuadError) -> bool:
    """Whether the API or the git remote is down, so that the same request may work later."""
    return isinstance(error, Unavailable | RemoteUnavailable | UnknownHost)


def head_moved(reference: str) -> Conflict:
    return Conflict(f"{reference} has new commits since you looked. Read them, then merge again.", code="head_moved")


class Forge(Protocol):
    pull_request_sign: ClassVar[str]  # Written before a pull request's number.
    pull_request_ref: ClassVar[str]  # Where git finds its head, with {} for the number. Empty on plain git.
    pull_request_templates: ClassVar[tuple[str, ...]]  # Paths in lower case, the preferred one first.
    merge_message: ClassVar[re.Pattern[str]]  # Finds the pull request's number in the commit that merged it.
    workflow_help: ClassVar[str]  # How to add a workflow that QUAD can start.
    status_joins_pipeline: ClassVar[bool]  # If so, each new pipeline of a commit needs `OWN_STATUS` again.
    webhooks: ClassVar[WebhookFormat]

    # Pull requests

    def check(self) -> None:
        """Raise an error that names what is missing, unless the token may push and open pull requests."""

    def shortcomings(self) -> list[MissingPermission]:
        """What else the token may not do. Nothing is created in finding out."""

    def git_token(self) -> str:
        """The password for git. A GitHub App's lasts for at least a quarter of an hour more."""

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        """Those from this branch into the repository's branch, in any state, newest first."""

    def list_pull_requests(self, changed_since: datetime | None = None) -> list[ForgePullRequest]:
        """Every open one, whoever opened it, and those that were closed or merged since then."""

    def create_pull_request(self, head_branch: str, title: str, body: str, draft: bool = False) -> ForgePullRequest:
        """If an open one exists already, return that. Where drafts are not offered, it is an ordinary one."""

    def update_pull_request(self, number: int, title: str, body: str) -> None:
        """A draft stays a draft."""

    def get_pull_request(self, number: int) -> ForgePullRequest: ...

    def close_pull_request(self, number: int) -> ForgePullRequest:
        """Its branch stays."""

    def reopen_pull_request(self, number: int) -> ForgePullRequest: ...

    def merge(self, number: int, head_commit: str, merged_by: "Identity", *, onto: str) -> ForgePullRequest:
        """Merge only if the head is still this commit, and the base branch is still at `onto`; else raise Conflict.

        No forge's API can be told the base to expect, so there it is read just before the request that merges.
        """

    # People and what they write

    def own_account(self) -> str:
        """The account that QUAD acts as. With a token, a person may write under it too."""

    def can_write(self, account: str) -> bool | None:
        """Whether this account may push to the repository. None if the token may not ask."""

    def list_feedback(self, number: int) -> list[ForgeFeedback]:
        """A pull request's comments, line comments and submitted reviews, oldest first."""

    def comment(self, number: int, body: str) -> None:
        """On a pull request. Not safe to repeat."""

    def reply(self, feedback: Feedback, body: str) -> None:
        """On the feedback's thread, or if it has none, in the conversation. Not safe to repeat."""

    def post_review(self, number: int, commit: str, body: str, notes: Sequence[LineNote] = ()) -> None:
        """One review that neither approves nor blocks. Notes that the forge will not place move into its body."""

    # Checks

    def list_checks(self, commit: str, number: int | None = None) -> list[ForgeCheck]:
        """The latest of each check and commit status. `number` is that of the pull request whose head this is."""

    def check_log(self, forge_id: str, url: str = "") -> str:
        """The end of a check's log, as plain text with secrets masked; "" if the forge has none.

        Raises Denied if the token may not read it.
        Give the `forge_id` and `url` of a `Check`, or of a failed check's `Feedback`.
        """

    def post_status(self, commit: str, outcome: Outcome, description: str, url: str = "") -> None:
        """Set the commit status named `OWN_STATUS`. Where it joins a pipeline, it may be held back for one."""

    # Issues

    def list_issues(self, changed_since: datetime | None = None) -> list[ForgeIssue]:
        """Open and closed, oldest first, without pull requests."""

    def get_issue(self, number: int) -> ForgeIssue: ...

    def last_edited(self, number: int) -> datetime | None:
        """When the issue's title or text last changed. Where the forge does not tell, the latest that it may have."""

    def list_comments(self, number: int) -> list[ForgeFeedback]:
        """An issue's comments, oldest first."""

    def comment_on_issue(self, number: int, body: str) -> None:
        """Not safe to repeat."""

    def list_label_events(self, number: int) -> list[ForgeLabelEvent]:
        """Each time that a label was put on the issue, oldest first."""

    def list_images(self, number: int, comment_id: str = "") -> list[ForgeImage]:
        """Those uploaded with the issue, or with this comment on it. One from any other address is left out."""

    def download_image(self, image: ForgeImage, max_bytes: int) -> bytes:
        """Raises TooLarge as soon as there is more."""

    # Workflows

    @classmethod
    def startable_workflows(cls, tree: Tree) -> list[str]:
        """The names of those in the default branch's tree that can be started by request."""

    def list_workflows(self) -> list[Workflow]:
        """Those that are turned on."""

    def dispatch(self, workflow: str, branch: str, inputs: Mapping[str, str]) -> int | None:
        """Start a workflow, named by its file. Return the run's id if the forge tells it. Not safe to repeat."""

    def recent_dispatches(self, workflow: str, branch: str) -> list[ForgeRun]:
        """The latest runs that were started by request, newest first."""

    def lists_queued_runs(self) -> bool:
        """False if a run stays hidden from this token until a runner takes it."""

    def get_run(self, run_id: int) -> ForgeRun: ...

    def run_log(self, run_id: int) -> str:
        """As `check_log`, for the run's first failed job."""
