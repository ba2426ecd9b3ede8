"""GitLab.com and self-managed GitLab. A pull request is a merge request there."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar

from gitops.forges.base import Denied, ForgeError, head_moved
from gitops.forges.gitlab.client import DOT_COM_API, if_offered
from gitops.forges.gitlab.discussions import Discussions
from gitops.forges.gitlab.issues import Issues
from gitops.forges.gitlab.pipelines import Pipelines
from gitops.forges.gitlab.schemas import (
    DEVELOPER,
    DRAFT_PREFIX,
    MAINTAINER,
    Branch,
    Member,
    MergeRequest,
    Project,
    State,
    Token,
    User,
)
from gitops.forges.gitlab.text import defused
from gitops.forges.gitlab.webhooks import GitLabWebhooks
from gitops.forges.hosted.errors import Refusal
from gitops.forges.hosted.forge import first_open, merge_note, newest_first, segment
from gitops.forges.text import fit_body
from gitops.forges.values import ForgePullRequest, MissingPermission
from gitops.forges.webhooks import WebhookFormat
from gitops.mirrors.mirror import Identity
from quad.security.masking import mask

MAX_TITLE_LENGTH = 255


def _description(title: str, body: str, is_draft: bool) -> dict[str, str]:
    return {"title": (DRAFT_PREFIX * is_draft + mask(title))[:MAX_TITLE_LENGTH], "description": defused(fit_body(body))}


class GitLab(Discussions, Issues, Pipelines):
    pull_request_templates: ClassVar[tuple[str, ...]] = (".gitlab/merge_request_templates/default.md",)
    merge_message: ClassVar[re.Pattern[str]] = re.compile(r"^See merge request \S*!(\d{1,9})$", re.MULTILINE)
    webhooks: ClassVar[WebhookFormat] = GitLabWebhooks()

    @cached_property
    def _user(self) -> User:
        return User.model_validate(self._request("GET", "/user", None, {})[1])

    def _role_of(self, user: User) -> int:
        """With what the project's groups grant."""
        try:
            member = Member.model_validate(self._send("GET", f"/members/all/{user.id}"))
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            return 0
        return member.access_level if member.state == member.membership_state == "active" else 0

    def _has_role(self, level: int) -> bool:
        """The project's own answer may leave out a group that it is shared with."""
        return self._project.permissions.level >= level or self._user.is_admin or self._role_of(self._user) >= level

    def _has_api_scope(self) -> bool:
        """An OAuth token cannot be asked for its scopes, and nor can any before GitLab 15.5."""
        with suppress(Refusal):
            scopes = Token.model_validate(self._request("GET", "/personal_access_tokens/self", None, {})[1]).scopes
            if "api" in scopes or "read_api" in scopes:
                return "api" in scopes
        return self.is_permitted(lambda: self._send("POST", "/merge_requests", {}))

    def _read_project(self) -> Project:
        try:
            with self.asking(f"read {self.address.full_name}"):
                return self._project
        except ForgeError as error:
            folder, _, group = self.address.owner.partition("/")
            may_be_elsewhere = type(error) in (Denied, ForgeError)  # A 404, a redirect, or some other page.
            if not (may_be_elsewhere and group) or self.repository.api_url or self.address.api == DOT_COM_API:
                raise
            advice = f"If GitLab itself is in the folder /{folder}, set API URL to {self.site}/{folder}/api/v4."
            raise type(error)(f"{error.message.rstrip('.')}. {advice}", **error.details) from None

    def check(self) -> None:
        project = self._read_project()
        with self.asking("check the token's permissions"):
            if project.archived:
                raise self.read_only("it is archived")
            if project.merge_requests_access_level == "disabled":
                raise self.read_only("merge requests are turned off in its settings")
            if not self._has_role(DEVELOPER):
                raise self.missing("the Developer role, or a higher one")
            if not self._has_api_scope():
                raise self.missing("the api scope")

    def _probes(self) -> Mapping[MissingPermission, Callable[[], object]]:
        return {
            MissingPermission("import issues", "a project that has issues turned on"): lambda: self._send(
                "GET", "/issues", per_page=1
            ),
            MissingPermission("read or start pipelines", "a project that has CI/CD turned on"): lambda: self._send(
                "GET", "/pipelines", per_page=1
            ),
        }

    def shortcomings(self) -> list[MissingPermission]:
        found, name = super().shortcomings(), self.repository.branch
        with self.asking("check the token's permissions"), if_offered():
            if not self._has_role(MAINTAINER):
                name = name or self._project.default_branch
                branch = Branch.model_validate(self._send("GET", f"/repository/branches/{segment(name)}"))
                if branch.protected and not (branch.developers_can_merge or branch.can_push):
                    found.append(
                        MissingPermission(f"merge into {name} or deploy it", "a token with GitLab's Maintainer role")
                    )
        return found

    def own_account(self) -> str:
        with self.asking("read the token's account"):
            return self._user.username

    def _users_like(self, account: str) -> list[User]:
        with if_offered():
            return User.list_from(self._request("GET", "/users", None, {"username": account})[1])
        return list(self._list(User, "/members/all", query=account))

    def _has_write_permission(self, account: str) -> bool:
        users = self._users_like(account)
        return any(self._role_of(user) >= DEVELOPER for user in users if user.username.lower() == account.lower())

    # Merge requests

    def get_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"read !{number}"):
            return self._merge_request(number).describe()

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        query = {"state": "all", "source_branch": head_branch, "target_branch": self.repository.branch}
        with self.asking("list merge requests"):
            found = (answer.describe() for answer in self._list(MergeRequest, "/merge_requests", **query))
            return newest_first(one for one in found if one.head_branch == head_branch)  # A fork's has its owner too.

    def list_pull_requests(self, changed_since: datetime | None = None) -> list[ForgePullRequest]:
        with self.asking("list merge requests"):
            found = list(self._list(MergeRequest, "/merge_requests", state="opened"))
            if changed_since:  # Not as a filter, which would make each poll's address, and so its ETag, a new one.
                latest = self._list(MergeRequest, "/merge_requests", state="all", order_by="updated_at", sort="desc")
                found += takewhile(lambda answer: (answer.updated_at or changed_since) >= changed_since, latest)
            return newest_first(answer.describe() for answer in found)

    def create_pull_request(self, head_branch: str, title: str, body: str, draft: bool = False) -> ForgePullRequest:
        fields = {"source_branch": head_branch, "target_branch": self.repository.branch}
        with self.asking("open the merge request"):
            try:
                created = self._send("POST", "/merge_requests", fields | _description(title, body, draft))
            except Refusal as refusal:
                if refusal.status == 409 and (existing := first_open(self.find_pull_requests(head_branch))):
                    return existing
                raise
            return MergeRequest.model_validate(created).describe()

    def _edit(self, number: int, doing: str, fields: dict[str, str]) -> ForgePullRequest:
        with self.asking(f"{doing} !{number}"):
            return MergeRequest.model_validate(self._send("PUT", f"/merge_requests/{number}", fields)).describe()

    def update_pull_request(self, number: int, title: str, body: str) -> None:
        self._edit(number, "update", _description(title, body, self.get_pull_request(number).is_draft))

    def close_pull_request(self, number: int) -> ForgePullRequest:
        return self._edit(number, "close", {"state_event": "close"})

    def reopen_pull_request(self, number: int) -> ForgePullRequest:
        return self._edit(number, "reopen", {"state_event": "reopen"})

    def _merge_methods(self) -> list[str]:
        """The project decides between a merge commit and a fast-forward, and each merge request on squashing."""
        return ["squash" if self._project.squash_option == "always" else "merge"]

    def _try_merge(self, found: ForgePullRequest, methods: list[str], merged_by: Identity) -> ForgePullRequest | None:
        number, base = found.number, found.base_branch
        fields: dict[str, Any] = {"sha": found.head_commit} | ({"squash": True} if "squash" in methods else {})
        if not self._project.merge_commit_template:  # A message replaces the whole of GitLab's.
            subject = f"Merge branch '{found.head_branch}' into '{base}'"
            source = f"See merge request {self.address.full_name}!{number}"
            fields["merge_commit_message"] = "\n\n".join([subject, found.title, source, merge_note(merged_by)])
        try:
            merged = MergeRequest.model_validate(self._send("PUT", f"/merge_requests/{number}/merge", fields))
        except Refusal as refusal:
            if refusal.status == 409:
                raise head_moved(self.reference(number)) from None
            if refusal.status == 401:  # The token was good a moment ago.
                raise self.merge_refused(
                    number, f"{base} is protected, and QUAD's account may not merge into it"
                ) from None
            if refusal.status == 405 and (now := self.get_pull_request(number)).mergeable is not True:
                return now if now.state == State.MERGED else None  # The next reading names the cause.
            if refusal.status in (405, 406, 422):
                raise self.merge_refused(number, refusal.reason) from None
            raise
        return merged.describe() if merged.state == "merged" else None
