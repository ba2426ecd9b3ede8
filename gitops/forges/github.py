"""GitHub and GitHub Enterprise, through PyGithub."""

from typing import Any

import github
from github.Repository import Repository as GitHubRepository
from github.Requester import HTTPRequestsConnectionClass, HTTPSRequestsConnectionClass, Requester, RequestsResponse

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

API_VERSION = "2022-11-28"  # Later ones drop merge_commit_sha.
NO_COMMIT = "0" * 40

# GitHub lets an administrator's token merge past some of these, so QUAD refuses them itself.
_OBSTACLES = {
    "blocked": "branch protection is waiting for a review or a check",
    "behind": "branch protection needs the branch to be up to date with its base",
    "dirty": "it conflicts with its base branch",
    "draft": "it is a draft",
}


def _screened(response: RequestsResponse) -> RequestsResponse:
    """Left alone, PyGithub sleeps on a 202 for ever, follows a 301, and takes a 307 for a success."""
    if response.status not in SUCCESSES:
        raise Refusal(response.status, response.headers, response.read())
    if response.status != 204 and not response.read().lstrip().startswith(("{", "[")):
        raise ValueError("Expected an object or a list.")
    return response


class _Connection(HTTPRequestsConnectionClass):
    def getresponse(self) -> RequestsResponse:
        with self.session:
            return _screened(super().getresponse())


class _SecureConnection(HTTPSRequestsConnectionClass):
    def getresponse(self) -> RequestsResponse:
        with self.session:
            return _screened(super().getresponse())


Requester.injectConnectionClasses(_Connection, _SecureConnection)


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


class GitHubPullRequest(PullRequestAnswer):
    mergeable_state: str = "unknown"


class GitHub(HostedForge):
    network_errors = (OSError,)  # The base of every error in requests.

    def _remote(self) -> GitHubRepository:
        """Lazy and new each time, so that every URL is QUAD's own and none comes from an answer."""
        client = github.Github(
            base_url=self.address.api,
            auth=github.Auth.Token(self.token),
            api_version=API_VERSION,
            user_agent="QUAD",
            timeout=TIMEOUT_SECONDS,
            per_page=100,
            lazy=True,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        return client.get_repo(self.address.full_name)

    def _get(self, path: str = "", **query: object) -> tuple[dict[str, Any], Any]:
        """PyGithub's objects fetch again for each field that an answer lacks, so reading is done without them."""
        remote = self._remote()
        return remote.requester.requestJsonAndCheck("GET", remote.url + path, query)

    def _read(self, number: int) -> GitHubPullRequest:
        return GitHubPullRequest.model_validate(self._get(f"/pulls/{number}")[1])

    def check(self) -> None:
        with self.asking(f"read {self.address.full_name}"):
            headers, answer = self._get()
            settings = Settings.model_validate(answer)
            if settings.archived:
                raise self.read_only("it is archived")
            if "x-oauth-scopes" in headers:  # Only a classic token lists what it may do.
                enough = {"repo"} if settings.private else {"repo", "public_repo"}
                if not enough & set(headers["x-oauth-scopes"].replace(",", " ").split()):
                    raise self.missing("the repo scope")
            probes = {
                "Contents": lambda: self._remote().create_git_ref("refs/heads/quad-check", NO_COMMIT),
                "Pull requests": lambda: self._remote().create_pull(base="", head="", title=""),
            }
            if lacking := [name for name, probe in probes.items() if not self.is_permitted(probe)]:
                is_classic = "x-oauth-scopes" in headers
                raise self.missing(
                    "an account with write access" if is_classic else f"write permission for {' and '.join(lacking)}"
                )

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        query = {"state": "all", "head": f"{self.address.owner}:{head_branch}", "base": self.repository.branch}

        def read_page(page: int) -> list[PullRequestAnswer]:
            return PullRequestAnswer.list_from(self._get("/pulls", **query, page=page, per_page=100)[1])

        with self.asking("list pull requests"):
            return newest_first(every_page(read_page))

    def create_pull_request(self, head_branch: str, title: str, body: str) -> ForgePullRequest:
        with self.asking("open the pull request"):
            try:
                created = self._remote().create_pull(
                    base=self.repository.branch, head=head_branch, title=title, body=fit_body(body)
                )
            except Refusal as refusal:
                if refusal.says("already exists") and (existing := first_open(self.find_pull_requests(head_branch))):
                    return existing
                raise
            return PullRequestAnswer.model_validate(created.raw_data).describe()

    def update_pull_request(self, number: int, title: str, body: str) -> None:
        with self.asking(f"update #{number}"):
            self._remote().get_pull(number).edit(title=title, body=fit_body(body))

    def get_pull_request(self, number: int) -> ForgePullRequest:
        with self.asking(f"read #{number}"):
            return self._read(number).describe()

    def merge(self, number: int, head_commit: str, merged_by: Identity) -> ForgePullRequest:
        with self.asking(f"merge #{number}"):
            found = self._read(number)
            if found.head.sha != head_commit:
                raise self.head_moved(number)
            if found.merged_at:
                return found.describe()
            if found.mergeable_state in _OBSTACLES:
                raise self.merge_refused(number, _OBSTACLES[found.mergeable_state])
            commit = self._merge_by_an_allowed_method(number, head_commit, merged_by)
            return ForgePullRequest(number, found.html_url, State.MERGED, head_commit, commit)

    def _merge_by_an_allowed_method(self, number: int, head_commit: str, merged_by: Identity) -> str:
        reason = "the repository allows no merge method"
        for method in Settings.model_validate(self._get()[1]).merge_methods:
            # A message would replace the commits' own, trailers included, in any other kind of merge.
            message = merge_note(merged_by) if method == "merge" else github.GithubObject.NotSet
            try:
                merged = self._remote().get_pull(number).merge(message, merge_method=method, sha=head_commit)
                return Head.model_validate(merged).sha
            except Refusal as refusal:
                if refusal.status == 409:
                    raise self.head_moved(number) from None
                if refusal.status != 405:
                    raise
                reason = refusal.reason
                if not refusal.says("not allowed"):  # A branch's rules may forbid a method that the repository allows.
                    break
        raise self.merge_refused(number, reason)
