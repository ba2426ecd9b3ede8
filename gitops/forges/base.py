"""What QUAD asks of a forge. Commits never pass through here: they are pushed with git."""

from dataclasses import dataclass
from typing import Protocol

from gitops.mirror import Identity
from gitops.models import PullRequest
from quad.errors import UpstreamFailed


class ForgeError(UpstreamFailed):
    code = "forge_failed"


class RateLimited(ForgeError):
    code = "forge_rate_limited"

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(frozen=True)
class ForgePullRequest:
    number: int
    url: str
    state: PullRequest.State
    head_commit: str
    merge_commit: str = ""


class Forge(Protocol):
    def check(self) -> None:
        """Raise an error that names what is missing, unless the token may push and open pull requests."""

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        """Those from this branch into the repository's branch, in any state, newest first."""

    def create_pull_request(self, head_branch: str, title: str, body: str) -> ForgePullRequest:
        """If an open one exists already, return that."""

    def update_pull_request(self, number: int, title: str, body: str) -> None: ...

    def get_pull_request(self, number: int) -> ForgePullRequest: ...

    def merge(self, number: int, head_commit: str, merged_by: Identity) -> ForgePullRequest:
        """Merge only if the head is still this commit; else raise Conflict."""
