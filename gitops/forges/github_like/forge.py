"""The calls that GitHub and Gitea answer alike."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any, ClassVar

from gitops.forges.base import OWN_STATUS
from gitops.forges.github_like.schemas import (
    Account,
    CommentAnswer,
    IssueAnswer,
    IssueEvent,
    Permission,
    PullRequestAnswer,
    RunAnswer,
    StatusAnswer,
    WorkflowAnswer,
)
from gitops.forges.hosted.client import Query
from gitops.forges.hosted.errors import Refusal
from gitops.forges.hosted.forge import HostedForge, newest_first, segment, status_text
from gitops.forges.text import signed, with_notes
from gitops.forges.values import (
    ForgeCheck,
    ForgeFeedback,
    ForgeIssue,
    ForgeLabelEvent,
    ForgePullRequest,
    ForgeRun,
    LineNote,
    Workflow,
)
from gitops.git.trees import Tree
from gitops.models import Outcome

# A status has no neutral state, and only what has passed may be a success.
_STATES = {Outcome.PENDING: "pending", Outcome.PASSED: "success", Outcome.FAILED: "failure"}


def path_of_text(number: int, comment_id: str) -> str:
    return f"/issues/comments/{segment(comment_id)}" if comment_id else f"/issues/{number}"


def workflow_file(path: str) -> str:
    """Of `.github/workflows/ci.yml`, or of `ci.yml@refs/heads/main`."""
    return path.partition("@")[0].rpartition("/")[2]


class GitHubLikeForge(HostedForge):
    pull_request_ref: ClassVar[str] = "refs/pull/{}/head"
    merge_message: ClassVar[re.Pattern[str]] = re.compile(
        r"\A(?:Merge pull request (?:'.*' \()?#|.*\(#(?=\d+\)$))(\d{1,9})", re.MULTILINE
    )

    workflow_folders: tuple[str, ...]
    pull_request_answer: type[PullRequestAnswer]
    latest_change_first: Query
    issues_only: Query

    @property
    def root(self) -> str:
        return f"/repos/{self.address.full_name}"

    def _credentials(self) -> dict[str, str]:
        return {"Authorization": f"token {self.token}"}

    # Pull requests

    def get_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"read #{number}"):
            return self.pull_request_answer.model_validate(self._send("GET", f"/pulls/{number}")).describe()

    def list_pull_requests(self, changed_since: datetime | None = None) -> list[ForgePullRequest]:
        with self.asking("list pull requests"):
            found = list(self._list(self.pull_request_answer, "/pulls", state="open"))
            if changed_since:
                ended = self._list(self.pull_request_answer, "/pulls", state="closed", **self.latest_change_first)
                found += takewhile(lambda answer: (answer.updated_at or changed_since) >= changed_since, ended)
            return newest_first(answer.describe() for answer in found)

    def close_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"close #{number}"):
            self._send("PATCH", f"/pulls/{number}", {"state": "closed"})
        return self.get_pull_request(number)

    def reopen_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"reopen #{number}"):
            self._send("PATCH", f"/pulls/{number}", {"state": "open"})
        return self.get_pull_request(number)

    # People and what they write

    def own_account(self) -> str:
        with self.asking("read the token's account"):
            return Account.model_validate(self._request("GET", "/user", None, {})[1]).login

    def _has_write_permission(self, account: str) -> bool:
        answer = self._send("GET", f"/collaborators/{segment(account)}/permission")
        return Permission.model_validate(answer).permission in ("write", "admin", "owner")

    def _comments(self, number: int) -> Iterable[CommentAnswer]:
        return self._list(CommentAnswer, f"/issues/{number}/comments")

    def _reviews(self, number: int) -> Iterator[ForgeFeedback]:
        """With their line comments."""
        raise NotImplementedError

    def list_feedback(self, number: int) -> list[ForgeFeedback]:
        with self.asking(f"read the reviews and comments on #{number}"):
            return self._in_order([*map(CommentAnswer.describe, self._comments(number)), *self._reviews(number)])

    def comment(self, number: int, body: str) -> None:
        with self.asking(f"comment on #{number}"):
            self._send("POST", f"/issues/{number}/comments", {"body": signed(body)})

    def _place_of(self, note: LineNote) -> dict[str, Any]:
        raise NotImplementedError

    def _send_review(self, number: int, commit: str, body: str, notes: Sequence[LineNote]) -> None:
        comments = [{"path": note.path, "body": signed(note.body), **self._place_of(note)} for note in notes]
        fields = {"commit_id": commit, "event": "COMMENT", "body": body.strip() and signed(body), "comments": comments}
        self._send("POST", f"/pulls/{number}/reviews", fields)

    def post_review(self, number: int, commit: str, body: str, notes: Sequence[LineNote] = ()) -> None:
        with self.asking(f"review #{number}"):
            try:
                self._send_review(number, commit, body, notes)
            except Refusal as refusal:
                if refusal.status != 422 or not notes:  # One misplaced note fails them all, and is not named.
                    raise
                self._send_review(number, commit, with_notes(body, notes), ())

    # Checks

    def _statuses(self, commit: str) -> list[ForgeCheck]:
        found = self._list(StatusAnswer, f"/commits/{segment(commit)}/status", "statuses")
        return [status.describe(commit, self.address.api) for status in found]

    def post_status(self, commit: str, outcome: Outcome, description: str, url: str = "") -> None:
        fields = {
            "context": OWN_STATUS,
            "state": _STATES.get(outcome, "error"),
            "description": status_text(description),
        }
        with self.asking("set the commit status"):
            self._send("POST", f"/statuses/{segment(commit)}", fields | ({"target_url": url} if url else {}))

    def _jobs(self, run_id: int) -> Iterator[RunAnswer]:
        return self._list(RunAnswer, f"/actions/runs/{run_id}/jobs", "jobs")

    def _job_log(self, job_id: int) -> str:
        return self._log_at(f"/actions/jobs/{job_id}/logs")

    # Issues

    def list_issues(self, changed_since: datetime | None = None) -> list[ForgeIssue]:
        since = {"since": f"{changed_since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"} if changed_since else {}
        with self.asking("list issues"):
            answers = self._list(IssueAnswer, "/issues", state="all", **self.issues_only, **since)
            found = {answer.number: answer.describe() for answer in answers if answer.pull_request is None}
        return [found[number] for number in sorted(found)]

    def get_issue(self, number: int) -> ForgeIssue:
        with self.asking(f"read #{number}"):
            return IssueAnswer.model_validate(self._send("GET", f"/issues/{number}")).describe()

    def last_edited(self, number: int) -> datetime | None:
        """Any change may have been an edit. A label's or a comment's own change may be stamped a second after it."""
        return self.get_issue(number).changed_at - timedelta(seconds=1)

    def list_comments(self, number: int) -> list[ForgeFeedback]:
        with self.asking(f"read the comments on #{number}"):
            return self._in_order(comment.describe() for comment in self._comments(number))

    def comment_on_issue(self, number: int, body: str) -> None:
        self.comment(number, body)

    def _issue_events(self, number: int) -> Iterable[IssueEvent]:
        raise NotImplementedError

    def list_label_events(self, number: int) -> list[ForgeLabelEvent]:
        with self.asking(f"read who labelled #{number}"):
            events = {event.id: event for event in self._issue_events(number)}
        return [labelled for key in sorted(events) for labelled in events[key].describe()]

    # Workflows

    @classmethod
    def workflow_paths(cls, tree: Tree) -> list[str]:
        """Only the first folder that has any is read."""
        for folder in cls.workflow_folders:
            if paths := [
                path for path in tree if path.rpartition("/")[0] == folder and path.endswith((".yml", ".yaml"))
            ]:
                return paths
        return []

    @classmethod
    def startable_workflows(cls, tree: Tree) -> list[str]:
        return sorted(
            path.rpartition("/")[2] for path in cls.workflow_paths(tree) if b"workflow_dispatch" in tree[path]
        )

    def _workflows(self) -> Iterable[WorkflowAnswer]:
        return self._list(WorkflowAnswer, "/actions/workflows", "workflows")

    def list_workflows(self) -> list[Workflow]:
        with self.asking("list workflows"):
            active = (found for found in self._workflows() if found.state == "active")
            return [Workflow(workflow_file(found.path), found.name) for found in active]

    def get_run(self, run_id: int) -> ForgeRun:
        with self.asking("read the workflow's run"):
            return RunAnswer.model_validate(self._send("GET", f"/actions/runs/{run_id}")).describe()

    def run_log(self, run_id: int) -> str:
        with self.asking("read the workflow's log"):
            failed = next((job for job in self._jobs(run_id) if job.outcome == Outcome.FAILED), None)
            return self._job_log(failed.id) if failed else ""
