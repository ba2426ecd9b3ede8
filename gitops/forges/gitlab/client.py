"""Requests to GitLab, through python-gitlab."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import parse_qsl, quote, urlsplit

import httpx
from requests import Response, Session
from requests.utils import parse_header_links

from gitops.forges.gitlab.schemas import MergeRequest, Project
from gitops.forges.hosted.client import TIMEOUT_SECONDS, Query
from gitops.forges.hosted.errors import SUCCESSES, Refusal
from gitops.forges.hosted.forge import HostedForge
from gitops.mirrors.remote import is_web_url
from quad.security.http_clients import PublicAdapter

DOT_COM_API = "https://gitlab.com/api/v4"


def _screen(response: Response, **_: object) -> None:
    """Left alone, python-gitlab sleeps on a rate limit, and follows a redirect with the token."""
    if response.status_code not in SUCCESSES:
        raise Refusal(response.status_code, response.headers, response.text)


@contextmanager
def if_offered() -> Iterator[None]:
    """For calls that QUAD can do without. They may be newer than this GitLab, or turned off in the project."""
    try:
        yield
    except Refusal as refusal:
        if not refusal.is_denial:
            raise


class GitLabClient(HostedForge):
    pull_request_sign: ClassVar[str] = "!"
    network_errors = (OSError, httpx.HTTPError, httpx.InvalidURL)  # OSError is the base of every error in requests.
    invalid_statuses = (400, 409, 422)
    first_page = {"per_page": 100}

    @staticmethod
    def default_api(site: str, sub_path: list[str]) -> str | None:
        is_dot_com = urlsplit(site).hostname in ("gitlab.com", "www.gitlab.com", "altssh.gitlab.com")
        return DOT_COM_API if is_dot_com else f"{site}/api/v4"

    @staticmethod
    def sub_path_of(segments: list[str], api_url: str) -> list[str]:
        """Groups nest, so only a given API URL can tell that GitLab itself is in a folder."""
        folder = api_url.rstrip("/").removesuffix("/api/v4").split("/")[3:]
        return folder if segments[: len(folder)] == folder else []

    @property
    def root(self) -> str:
        return f"/projects/{quote(self.address.full_name, safe='')}"

    @property
    def site(self) -> str:
        """An ssh address says neither the pages' scheme, nor their port or folder."""
        return self.address.site if is_web_url(self.repository.url) else self.address.api.removesuffix("/api/v4")

    @cached_property
    def _project(self) -> Project:
        return Project.model_validate(self._send("GET"))

    def _merge_request(self, number: int) -> MergeRequest:
        return MergeRequest.model_validate(self._send("GET", f"/merge_requests/{number}"))

    def _credentials(self) -> dict[str, str]:
        return {"PRIVATE-TOKEN": self.token}

    def _exchange(
        self, verb: str, path: str, body: Any, query: Query, headers: dict[str, str]
    ) -> tuple[Mapping[str, str], Any]:
        """python-gitlab's objects take URLs from answers and check no field, so they are not used."""
        from gitlab import Gitlab

        with Session() as session:
            session.hooks["response"].append(_screen)
            if not self.repository.operator_approved:
                for prefix in ("http://", "https://"):
                    session.mount(prefix, PublicAdapter())
            client = Gitlab(
                self.address.site, private_token=self.token, timeout=TIMEOUT_SECONDS, user_agent="QUAD", session=session
            )
            response = client.http_request(verb, self.address.api + path, query, body, extra_headers=headers)
        try:
            return response.headers, response.json()
        except ValueError:  # The one from requests is an OSError too.
            raise ValueError("Expected JSON.") from None

    def _next_page(self, query: Query, headers: Mapping[str, str]) -> Query | None:
        """Of a link only the query is taken, since GitLab may know itself by another address."""
        if following := headers.get("x-next-page", ""):
            return query | {"page": int(following)}
        links = {link.get("rel"): link["url"] for link in parse_header_links(headers.get("link", ""))}
        return query | dict(parse_qsl(urlsplit(links["next"]).query)) if "next" in links else None
