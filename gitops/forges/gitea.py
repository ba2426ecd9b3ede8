"""Gitea 1.22 and later. PyGithub only half works against it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx

from gitops.forges.base import ForgePullRequest
from gitops.forges.hosted import (
    TIMEOUT_SECONDS,
    Answer,
    Head,
    HostedForge,
    PullRequestAnswer,
    State,
    every_page,
    first_open,
    fit_body,
    merge_note,
    newest_first,
)
from gitops.forges.refusals import SUCCESSES, Refusal
from gitops.mirror import Identity

# After a push, Gitea refuses to merge until it has looked for conflicts. These are the pauses, in seconds.
SETTLING = (0.25, 0.5, 1, 2)


class Permissions(Answer):
    push: bool


class Settings(Answer):
    permissions: Permissions
    archived: bool
    mirror: bool
    has_pull_requests: bool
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


class Side(Head):
    label: str  # The branch's name. Once the branch is deleted, `ref` no longer is.
    repo_id: int


class GiteaPullRequest(PullRequestAnswer):
    head: Side
    base: Side

    def joins(self, head_branch: str, base_branch: str) -> bool:
        is_from_a_fork = self.head.repo_id != self.base.repo_id
        return not is_from_a_fork and (self.head.label, self.base.label) == (head_branch, base_branch)


class Gitea(HostedForge):
    network_errors = (httpx.HTTPError, httpx.InvalidURL)
    _client: httpx.Client

    @contextmanager
    def asking(self, doing: str) -> Iterator[None]:
        headers = {"Authorization": f"token {self.token}", "User-Agent": "QUAD"}
        with super().asking(doing), httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS) as self._client:
            yield

    def _send(self, verb: str, path: str = "", body: object = None, **query: Any) -> Any:
        url = f"{self.address.api}/repos/{self.address.full_name}{path}"
        response = self._client.request(verb, url, json=body, params=query)
        if response.status_code not in SUCCESSES:
            raise Refusal(response.status_code, response.headers, response.text)
        return response.json() if response.content else None

    def _read(self, number: int) -> ForgePullRequest:
        return PullRequestAnswer.model_validate(self._send("GET", f"/pulls/{number}")).describe()

    def check(self) -> None:
        with self.asking(f"read {self.address.full_name}"):
            settings = Settings.model_validate(self._send("GET"))
            if settings.archived or settings.mirror:
                raise self.read_only("it is archived" if settings.archived else "it is a mirror")
            if not settings.has_pull_requests:
                raise self.read_only("they are turned off in its settings")
            if not settings.permissions.push:
                raise self.missing("an account with write access")
            if not self.is_permitted(lambda: self._send("POST", "/pulls", {})):
                raise self.missing("the write:repository scope")

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        with self.asking("list pull requests"):
            return self._find(head_branch) if self._has_had_one(head_branch) else []

    def _has_had_one(self, head_branch: str) -> bool:
        """Gitea's list cannot be filtered by head, so this saves reading all of it for a new branch."""
        path = f"/pulls/{quote(self.repository.branch, safe='')}/{quote(head_branch)}"
        try:
            PullRequestAnswer.model_validate(self._send("GET", path))
        except Refusal as refusal:
            if refusal.status == 404:
                return False
            raise
        return True

    def _find(self, head_branch: str) -> list[ForgePullRequest]:
        base = self.repository.branch

        def read_page(page: int) -> list[GiteaPullRequest]:
            answer = self._send("GET", "/pulls", state="all", base_branch=base, page=page, limit=50)
            return GiteaPullRequest.list_from(answer)

        return newest_first(found for found in every_page(read_page) if found.joins(head_branch, base))

    def create_pull_request(self, head_branch: str, title: str, body: str) -> ForgePullRequest:
        fields = {"head": head_branch, "base": self.repository.branch, "title": title, "body": fit_body(body)}
        with self.asking("open the pull request"):
            try:
                return PullRequestAnswer.model_validate(self._send("POST", "/pulls", fields)).describe()
            except Refusal as refusal:
                if refusal.status == 409 and (existing := first_open(self._find(head_branch))):
                    return existing
                raise

    def update_pull_request(self, number: int, title: str, body: str) -> None:
        with self.asking(f"update #{number}"):
            self._send("PATCH", f"/pulls/{number}", {"title": title, "body": fit_body(body)})

    def get_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"read #{number}"):
            return self._read(number)

    def merge(self, number: int, head_commit: str, merged_by: Identity) -> ForgePullRequest:
        with self.asking(f"merge #{number}"):
            style = Settings.model_validate(self._send("GET")).merge_style
            if style is None:
                raise self.merge_refused(number, "the repository allows no merge style")
            for pause in (0, *SETTLING):
                time.sleep(pause)
                found = self._read(number)  # This also has Gitea start a check for conflicts that it had put off.
                if found.head_commit != head_commit:
                    raise self.head_moved(number)
                if found.state == State.MERGED:
                    return found
                if self._try_merge(number, head_commit, style, merged_by):
                    return self._read(number)
            raise self.merge_refused(number, "it conflicts with its base branch, or is still being checked for that")

    def _try_merge(self, number: int, head_commit: str, style: str, merged_by: Identity) -> bool:
        fields = {"Do": style, "head_commit_id": head_commit}
        if style in ("merge", "rebase-merge"):
            fields["MergeMessageField"] = merge_note(merged_by)
        try:
            self._send("POST", f"/pulls/{number}/merge", fields)
        except Refusal as refusal:
            if refusal.status not in (405, 409):
                raise
            if refusal.says("try again later"):
                return False
            if refusal.says("head out of date"):
                raise self.head_moved(number) from None
            raise self.merge_refused(number, refusal.reason or "it is closed, or conflicts with its base") from None
        return True
