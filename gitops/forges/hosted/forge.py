"""The calls that GitHub and Gitea answer alike. `gitops.forges.base.Forge` says what each one does."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from gitops.forges.base import OWN_STATUS, BaseMoved, Denied, MergeabilityUnknown, head_moved
from gitops.forges.hosted.client import TIMEOUT_SECONDS, ForgeClient, Query
from gitops.forges.hosted.downloads import download, end_of_log, read_up_to
from gitops.forges.hosted.errors import Refusal
from gitops.forges.hosted.schemas import (
    Account,
    CommentAnswer,
    IssueAnswer,
    IssueEvent,
    Permission,
    PullRequestAnswer,
    RunAnswer,
    State,
    StatusAnswer,
    WorkflowAnswer,
)
from gitops.forges.text import signed, with_notes, without_signature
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
from gitops.mirrors.mirror import Identity
from gitops.mirrors.remote import Remote
from gitops.models import Outcome
from quad.core.errors import TooLarge
from quad.core.text import one_line
from quad.security.masking import mask

MAX_STATUS_LENGTH = 140
MERGEABILITY_PAUSES = (0, 0.25, 0.5, 1, 2)  # Seconds before each try.
# A status has no neutral state, and only what has passed may be a success.
_STATES = {Outcome.PENDING: "pending", Outcome.PASSED: "success", Outcome.FAILED: "failure"}


def segment(name: str) -> str:
    """A name as one part of a path. Dots alone would climb out of it."""
    return quote(name, safe="") if name.strip(".") else "-"


def newest_first(answers: Iterable[PullRequestAnswer]) -> list[ForgePullRequest]:
    by_number = {answer.number: answer for answer in answers}  # Pages overlap if one is opened meanwhile.
    return [by_number[number].describe() for number in sorted(by_number, reverse=True)]


def first_open(found: Iterable[ForgePullRequest]) -> ForgePullRequest | None:
    return next((pull_request for pull_request in found if pull_request.state == State.OPEN), None)


def merge_note(merged_by: Identity) -> str:
    """The forge credits the token's owner with the merge."""
    return f"Merged-by: {merged_by.name} <{merged_by.email}>"


def path_of_text(number: int, comment_id: str) -> str:
    return f"/issues/comments/{segment(comment_id)}" if comment_id else f"/issues/{number}"


def workflow_file(path: str) -> str:
    """Of `.github/workflows/ci.yml`, or of `ci.yml@refs/heads/main`."""
    return path.partition("@")[0].rpartition("/")[2]


class HostedForge(ForgeClient):
    pull_request_answer: type[PullRequestAnswer]
    latest_change_first: Query
    issues_only: Query

    def git_token(self) -> str:
        with self.asking("get a token for git"):
            return self.token

    def _probes(self) -> Mapping[MissingPermission, Callable[[], object]]:
        raise NotImplementedError

    def shortcomings(self) -> list[MissingPermission]:
        with self.asking("check the token's permissions"):
            return [shortcoming for shortcoming, probe in self._probes().items() if not self.is_permitted(probe)]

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
            return newest_first(found)

    def close_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"close #{number}"):
            self._send("PATCH", f"/pulls/{number}", {"state": "closed"})
        return self.get_pull_request(number)

    def reopen_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"reopen #{number}"):
            self._send("PATCH", f"/pulls/{number}", {"state": "open"})
        return self.get_pull_request(number)

    def _merge_methods(self) -> list[str]:
        """Those that the repository allows, the preferred one first."""
        raise NotImplementedError

    def _is_undecided(self, found: ForgePullRequest) -> bool:
        """Whether the forge would take a merge although it has not looked at the branch's rules yet."""
        return False

    def _try_merge(self, found: ForgePullRequest, methods: list[str], merged_by: Identity) -> ForgePullRequest | None:
        """None if the forge asks for patience."""
        raise NotImplementedError

    def merge(self, number: int, head_commit: str, merged_by: Identity, *, onto: str) -> ForgePullRequest:
        with self.asking(f"merge #{number}"):
            methods = self._merge_methods()
            for pause in MERGEABILITY_PAUSES:
                time.sleep(pause)
                found = self.get_pull_request(number)  # Asking also starts a check that the forge had put off.
                if found.head_commit != head_commit:
                    raise head_moved(number)
                if found.state == State.MERGED:
                    return found
                if found.obstacle or not methods:
                    raise self.merge_refused(number, found.obstacle or "the repository allows no merge method")
                if self._is_undecided(found):
                    continue
                if Remote(self.repository).list_branches().branches.get(found.base_branch) != onto:
                    raise BaseMoved(number, found.base_branch)
                if merged := self._try_merge(found, methods, merged_by):
                    return merged
        raise MergeabilityUnknown(f"{self.title} is still checking whether #{number} can be merged. Merge again later.")

    # People and what they write

    def own_account(self) -> str:
        with self.asking("read the token's account"):
            return Account.model_validate(self._request("GET", "/user", None, {})[1]).login

    @cached_property
    def _own_account_if_known(self) -> str:
        try:
            return self.own_account()
        except Denied:
            return ""

    def _has_write_permission(self, account: str) -> bool:
        answer = self._send("GET", f"/collaborators/{segment(account)}/permission")
        return Permission.model_validate(answer).permission in ("write", "admin", "owner")

    def can_write(self, account: str) -> bool | None:
        with self.asking(f"read what {account} may do"):
            try:
                return bool(account) and self._has_write_permission(account)
            except Refusal as refusal:
                if not refusal.is_denial:
                    raise
                return None if refusal.status == 403 else False  # Otherwise there is no such account.

    def _in_order(self, feedback: Iterable[ForgeFeedback]) -> list[ForgeFeedback]:
        """Oldest first and once each, with QUAD's own marked."""
        found = {}
        for item in feedback:
            body = without_signature(item.body)
            is_own = body is not None and self._own_account_if_known.lower() in ("", item.author.lower())
            found[item.kind, item.forge_id] = replace(item, body=body or "", is_own=True) if is_own else item
        return sorted(found.values(), key=lambda item: item.created_at)

    def _comments(self, number: int) -> Iterable[CommentAnswer]:
        return self._list(CommentAnswer, f"/issues/{number}/comments")

    def _reviews(self, number: int) -> Iterator[ForgeFeedback]:
        """With their line comments."""
        raise NotImplementedError

    def list_comments(self, number: int) -> list[ForgeFeedback]:
        with self.asking(f"read the comments on #{number}"):
            return self._in_order(comment.describe() for comment in self._comments(number))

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
        words = mask(one_line(description)).encode("utf-16-le")[: 2 * MAX_STATUS_LENGTH].decode("utf-16-le", "ignore")
        fields = {"context": OWN_STATUS, "state": _STATES.get(outcome, "error"), "description": words}
        with self.asking("set the commit status"):
            self._send("POST", f"/statuses/{segment(commit)}", fields | ({"target_url": url} if url else {}))

    def _jobs(self, run_id: int) -> Iterator[RunAnswer]:
        return self._list(RunAnswer, f"/actions/runs/{run_id}/jobs", "jobs")

    def _may_have_token(self, url: str) -> bool:
        return url.startswith(f"{self.address.api}/")

    def _download(self, url: str) -> AbstractContextManager[Iterator[bytes]]:
        headers = {"Authorization": f"token {self.token}"} if self._may_have_token(url) else {}
        return download(url, headers, timeout=TIMEOUT_SECONDS, may_be_private=self.repository.operator_approved)

    def _job_log(self, job_id: int) -> str:
        try:
            with self._download(f"{self.address.api}{self.root}/actions/jobs/{job_id}/logs") as pieces:
                return end_of_log(pieces)
        except Refusal as refusal:
            if not refusal.is_denial:  # It has expired, or was never written.
                raise
            return ""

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

    def comment_on_issue(self, number: int, body: str) -> None:
        self.comment(number, body)

    def _issue_events(self, number: int) -> Iterable[IssueEvent]:
        raise NotImplementedError

    def list_label_events(self, number: int) -> list[ForgeLabelEvent]:
        with self.asking(f"read who labelled #{number}"):
            events = {event.id: event for event in self._issue_events(number)}
        return [labelled for key in sorted(events) for labelled in events[key].describe()]

    def download_image(self, image: ForgeImage, max_bytes: int) -> bytes:
        with self.asking(f"download {image.name}"), self._download(image.url) as pieces:
            content = read_up_to(pieces, max_bytes)
        if content is None:
            raise TooLarge(f"{image.name} is over {max_bytes:,} bytes.")
        return content

    # Workflows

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
