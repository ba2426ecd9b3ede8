"""Reaching a forge's API: its address, its token, its lists, and its failures in plain words."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from gitops.forges.base import ForgeError, Unavailable
from gitops.forges.hosted import etags
from gitops.forges.hosted.addresses import address_of
from gitops.forges.hosted.errors import Refusal, explain, printable
from gitops.forges.hosted.schemas import Answer
from gitops.mirrors.remote import require_allowed
from gitops.models import Repository
from quad.core.errors import Conflict, Forbidden, InvalidInput
from quad.security.addresses import require_public_address

A = TypeVar("A", bound=Answer)
Query = dict[str, Any]

TIMEOUT_SECONDS = 30
MAX_PAGES = 1000


class ForgeClient:
    pull_request_sign: ClassVar[str] = "#"
    network_errors: tuple[type[Exception], ...]
    first_page: Query
    invalid_statuses: tuple[int, ...] = (409, 422)  # For a request that the token may make, but that is wrong.

    @staticmethod
    def default_api(site: str, sub_path: list[str]) -> str | None:
        """For a clone URL on `site`, with `sub_path` before the owner's name. None if that cannot be this forge's."""
        raise NotImplementedError

    @staticmethod
    def sub_path_of(segments: list[str], api_url: str) -> list[str]:
        """The start of a clone URL's path that leads to the forge itself."""
        return segments[:-2]

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.title = repository.get_forge_display()
        self.address = address_of(repository)
        self.token = repository.token.reveal()

    @property
    def root(self) -> str:
        """The repository's path in the API."""
        raise NotImplementedError

    def reference(self, number: int) -> str:
        return f"{self.pull_request_sign}{number}"

    def _exchange(
        self, verb: str, path: str, body: Any, query: Query, headers: dict[str, str]
    ) -> tuple[Mapping[str, str], Any]:
        """Give the answer's headers and JSON, or raise a Refusal. The path starts at the API's root."""
        raise NotImplementedError

    def _request(self, verb: str, path: str, body: object, query: Query) -> tuple[Mapping[str, str], Any]:
        if verb != "GET":
            return self._exchange(verb, path, body, query, {})
        key = etags.key_for(self.address.api + path, query)
        kept = etags.recall(self.repository, key)
        try:
            headers, answer = self._exchange(verb, path, None, query, {"If-None-Match": kept.etag} if kept else {})
        except Refusal as refusal:
            if not (kept and refusal.status == 304):
                raise
            paging, answer = json.loads(kept.content)
            return paging | refusal.headers, answer
        # A full last page stays the same when another comes after it.
        is_full = isinstance(answer, list) and str(len(answer)) == headers.get("x-per-page", str(query.get("per_page")))
        if not is_full or self._next_page(query, headers):
            etags.keep(self.repository, key, headers, answer)
        return headers, answer

    def _next_page(self, query: Query, headers: Mapping[str, str]) -> Query | None:
        raise NotImplementedError

    def _send(self, verb: str, path: str = "", body: object = None, **query: Any) -> Any:
        return self._request(verb, self.root + path, body, query)[1]

    def _list(self, kind: type[A], path: str, key: str = "", **filters: Any) -> Iterator[A]:
        """Each page is read when it is reached. `key` names the list, where the answer is an object."""
        query: Query | None = filters | self.first_page
        for _ in range(MAX_PAGES):
            if query is None:
                return
            headers, answer = self._request("GET", self.root + path, None, query)
            if key and isinstance(answer, dict) and key in answer:
                answer = answer[key] or []
            if answer is None or not (page := kind.list_from(answer)):  # Gitea writes some empty lists as null.
                return
            yield from page
            query = self._next_page(query, headers)
        raise ForgeError(
            f"{self.title}'s list had not ended after {MAX_PAGES:,} pages. Check the repository's API URL."
        )

    def _authenticate(self) -> None:
        if not self.token:
            raise InvalidInput(
                f"{self.title} needs an access token to open pull requests. Give one, or choose plain git.",
                field="new_token",
            )
        if not (self.token.isascii() and self.token.isprintable()) or " " in self.token:
            raise InvalidInput("The token has a character that no token has. Copy it again.", field="new_token")

    def _printable(self, text: str) -> str:
        return printable(text, self.token)

    @contextmanager
    def asking(self, doing: str) -> Iterator[None]:
        """Every request is made inside this. No error is chained, because a library's may quote the token."""
        require_allowed(self.repository)
        if not self.repository.operator_approved:
            require_public_address(self.address.api)  # It need not be on the clone URL's host.
        try:
            self._authenticate()
            yield
        except Refusal as refusal:
            explained = explain(refusal, forge=self.title, doing=doing, token=self.token)
            if refusal.status == 401 and self.repository.pk:
                explained.details["link"] = self.repository.settings_link
            raise explained from None
        except self.network_errors as error:
            raise Unavailable(
                f"Could not {doing}. {self.title} could not be reached at {self.address.api}. Check the URL and the "
                f"network. The cause: {self._printable(str(error)) or type(error).__name__}"
            ) from None
        except ValueError:  # Not JSON, or not the JSON that this forge sends.
            raise ForgeError(
                f"Could not {doing}. {self.address.api} did not answer as {self.title} does. "
                "Check the repository's Git host and API URL."
            ) from None

    def is_permitted(self, send_invalid_request: Callable[[], object]) -> bool:
        """A forge checks the permission before the request, so one that it must refuse tests a token harmlessly."""
        try:
            send_invalid_request()
        except Refusal as refusal:
            if refusal.is_rate_limit or refusal.status not in (403, 404, *self.invalid_statuses):
                raise
            return refusal.status in self.invalid_statuses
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

    def merge_refused(self, number: int, reason: str) -> Conflict:
        return Conflict(
            f"{self.title} will not merge {self.reference(number)}: {self._printable(reason).rstrip('.')}. "
            "Put that right, then merge again.",
            code="merge_refused",
        )
