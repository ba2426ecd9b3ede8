"""What GitHub and Gitea have in common: a token, an API, and pull requests of the same shape."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from gitops.forges.addresses import address_of
from gitops.forges.base import ForgeError, ForgePullRequest
from gitops.forges.refusals import Refusal, explain, printable
from gitops.mirror import Identity
from gitops.models import PullRequest, Repository
from gitops.remote import require_allowed
from quad.errors import Conflict, Forbidden, InvalidInput
from quad.network import require_public_address

T = TypeVar("T")
State = PullRequest.State

TIMEOUT_SECONDS = 30
MOST_PAGES = 1000
LONGEST_BODY = 65_536
CUT_NOTICE = "\n\n… (cut here; QUAD has the full description)"

# These end up in git's arguments and in links, so they are checked however the forge behaves.
CommitId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})?$")]
WebAddress = Annotated[str, Field(pattern=r"^https?://[^\s\x00]+$")]


class Answer(BaseModel):
    model_config = ConfigDict(from_attributes=True, hide_input_in_errors=True)

    @classmethod
    def list_from(cls, answer: object) -> list[Self]:
        if not isinstance(answer, list):
            raise ValueError("Expected a list.")
        return [cls.model_validate(item) for item in answer]


class Head(Answer):
    sha: CommitId


class PullRequestAnswer(Answer):
    number: int = Field(gt=0, lt=2**31)
    html_url: WebAddress
    state: str
    head: Head
    merged_at: Any = None
    merge_commit_sha: CommitId | None = None

    def describe(self) -> ForgePullRequest:
        if self.merged_at:
            return ForgePullRequest(
                self.number, self.html_url, State.MERGED, self.head.sha, self.merge_commit_sha or ""
            )
        # Until the merge, merge_commit_sha is only GitHub's trial of one.
        state = State.OPEN if self.state == "open" else State.CLOSED
        return ForgePullRequest(self.number, self.html_url, state, self.head.sha)


def fit_body(body: str) -> str:
    """Counted in UTF-16 units, which is within the limit however a forge counts characters."""
    units = body.encode("utf-16-le")
    if len(units) <= 2 * LONGEST_BODY:
        return body
    return units[: 2 * (LONGEST_BODY - len(CUT_NOTICE))].decode("utf-16-le", errors="ignore") + CUT_NOTICE


def every_page(read_page: Callable[[int], list[T]]) -> Iterator[T]:
    """Pages count from 1. Asking by number works behind a proxy that makes the forge's own links wrong."""
    for number in range(1, MOST_PAGES + 1):
        if not (page := read_page(number)):
            return
        yield from page
    raise ForgeError(f"The forge's list had not ended after {MOST_PAGES:,} pages. Check the repository's API URL.")


def newest_first(answers: Iterable[PullRequestAnswer]) -> list[ForgePullRequest]:
    by_number = {answer.number: answer for answer in answers}  # Pages overlap if one is opened meanwhile.
    return [by_number[number].describe() for number in sorted(by_number, reverse=True)]


def first_open(found: Iterable[ForgePullRequest]) -> ForgePullRequest | None:
    return next((pull_request for pull_request in found if pull_request.state == State.OPEN), None)


def merge_note(merged_by: Identity) -> str:
    """The forge credits the token's owner with the merge."""
    return f"Merged-by: {merged_by.name} <{merged_by.email}>"


class HostedForge:
    network_errors: tuple[type[Exception], ...]

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.title = repository.get_forge_display()
        self.address = address_of(repository)
        self.token = repository.token.reveal()

    def _require_usable(self) -> None:
        require_allowed(self.repository)
        if not self.repository.operator_approved:
            require_public_address(self.address.api)  # It need not be on the clone URL's host.
        if not self.token:
            raise InvalidInput(
                f"{self.title} needs an access token to open pull requests. Give one, or choose plain git.",
                field="new_token",
            )
        if not (self.token.isascii() and self.token.isprintable()) or " " in self.token:
            raise InvalidInput("The token has a character that no token has. Copy it again.", field="new_token")

    @contextmanager
    def asking(self, doing: str) -> Iterator[None]:
        """Every request is made inside this. No error is chained, because a library's may quote the token."""
        self._require_usable()
        try:
            yield
        except Refusal as refusal:
            raise explain(refusal, forge=self.title, doing=doing, token=self.token) from None
        except self.network_errors as error:
            raise ForgeError(
                f"Could not {doing}. {self.title} could not be reached at {self.address.api}. Check the URL and the "
                f"network. The cause: {printable(str(error), self.token) or type(error).__name__}"
            ) from None
        except ValueError:  # Not JSON, or not the JSON that this forge sends.
            raise ForgeError(
                f"Could not {doing}. {self.address.api} did not answer as {self.title} does. "
                "Check the repository's forge and API URL."
            ) from None

    def is_permitted(self, send_invalid_request: Callable[[], object]) -> bool:
        """A forge checks the permission before the request, so one that it must refuse tests a token harmlessly."""
        try:
            send_invalid_request()
        except Refusal as refusal:
            if refusal.is_rate_limit or refusal.status not in (403, 404, 409, 422):
                raise
            return refusal.status in (409, 422)
        return True

    def missing(self, what: str) -> Forbidden:
        return Forbidden(
            f"The token may not push to {self.address.full_name} and open pull requests there. It lacks {what}. "
            f"Grant that on {self.title}, then try again.",
            code="token_permissions",
            field="new_token",
        )

    def read_only(self, reason: str) -> Conflict:
        return Conflict(
            f"{self.address.full_name} takes no pull requests, because {reason}. Change that on {self.title}, "
            "or connect another repository.",
            field="url",
        )

    def head_moved(self, number: int) -> Conflict:
        return Conflict(f"#{number} has new commits since you looked. Read them, then merge again.", code="head_moved")

    def merge_refused(self, number: int, reason: str) -> Conflict:
        return Conflict(
            f"{self.title} will not merge #{number}: {printable(reason, self.token).rstrip('.')}. "
            "Put that right, then merge again.",
            code="merge_refused",
        )
