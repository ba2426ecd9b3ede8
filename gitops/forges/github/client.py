"""Requests to GitHub, through PyGithub, with a token or as a GitHub App."""

import json
import re
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import github
import httpx
import jwt
from django.utils import timezone
from github.Requester import HTTPRequestsConnectionClass, HTTPSRequestsConnectionClass, Requester, RequestsResponse
from pydantic import AwareDatetime, Field
from requests import Session

from gitops.forges.base import Refused
from gitops.forges.hosted.client import TIMEOUT_SECONDS, ForgeClient, Query
from gitops.forges.hosted.errors import SUCCESSES, Refusal
from gitops.forges.hosted.schemas import Answer, Id, Text
from quad.core.errors import InvalidInput
from quad.security.http_clients import PublicAdapter

API_VERSION = "2022-11-28"  # Later ones drop merge_commit_sha.
MIN_TOKEN_LIFETIME = timedelta(minutes=15)  # Long enough for a slow git command.


def _screened(response: RequestsResponse) -> RequestsResponse:
    """Left alone, PyGithub sleeps on a 202 for ever, follows a 301, and takes a 307 for a success."""
    if response.status not in SUCCESSES:
        raise Refusal(response.status, response.headers, response.read())
    if response.status != 204 and not response.read().lstrip().startswith(("{", "[")):
        raise ValueError("Expected an object or a list.")
    return response


# PyGithub makes its connections itself, and has no way to hand them anything.
_may_be_private = ContextVar("may_be_private", default=False)


class _Connection(HTTPRequestsConnectionClass):
    def getresponse(self) -> RequestsResponse:
        with _guarded(self.session):
            return _screened(super().getresponse())


class _SecureConnection(HTTPSRequestsConnectionClass):
    def getresponse(self) -> RequestsResponse:
        with _guarded(self.session):
            return _screened(super().getresponse())


def _guarded(session: Session) -> Session:
    if not _may_be_private.get():
        for prefix in ("http://", "https://"):
            session.mount(prefix, PublicAdapter())
    return session


Requester.injectConnectionClasses(_Connection, _SecureConnection)


class App(Answer):
    slug: Text


class Installation(Answer):
    id: Id


class InstallationToken(Answer):
    token: str = Field(pattern=r"^[!-~]+$", repr=False)
    expires_at: AwareDatetime


class QueryError(Answer):
    type: Text = ""
    extensions: dict[str, Any] = {}

    @property
    def status(self) -> int:
        """As the REST API would answer. An older Enterprise Server lacks some fields."""
        if self.extensions.get("code") == "undefinedField":
            return 404
        statuses = {"FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "NOT_FOUND": 404, "RATE_LIMITED": 429}
        return statuses.get(self.type, 502)


class QueryResult(Answer):
    data: Any = None
    errors: list[QueryError] = []


# Kept in this process only, under everything that went into making each.
_tokens: dict[tuple[object, ...], InstallationToken] = {}


class GitHubClient(ForgeClient):
    network_errors = (OSError, httpx.HTTPError, httpx.InvalidURL)  # OSError is the base of every error in requests.
    first_page = {"per_page": 100}

    @staticmethod
    def default_api(site: str, sub_path: list[str]) -> str | None:
        if sub_path:
            return None
        if (host := urlsplit(site).hostname or "") in ("github.com", "www.github.com", "ssh.github.com"):
            return "https://api.github.com"
        return f"https://api.{host}" if host.endswith(".ghe.com") else f"{site}/api/v3"

    def _requester(self, auth: github.Auth.Auth) -> Requester:
        """PyGithub's objects take URLs from answers and fetch again for each missing field, so they are not used."""
        client = github.Github(
            base_url=self.address.api,
            auth=auth,
            api_version=API_VERSION,
            user_agent="QUAD",
            timeout=TIMEOUT_SECONDS,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        _may_be_private.set(self.repository.operator_approved)
        return client.requester

    def _exchange(
        self, verb: str, path: str, body: Any, query: Query, headers: dict[str, str]
    ) -> tuple[Mapping[str, str], Any]:
        try:
            return self._requester(github.Auth.Token(self.token)).requestJsonAndCheck(verb, path, query, headers, body)
        except Refusal as refusal:
            if refusal.status in (401, 403) and not refusal.is_rate_limit:
                _tokens.pop(self._token_key, None)  # The App may be installed again, or granted more, at any time.
            raise

    def _with_html(self, path: str) -> Any:
        """With its Markdown rendered too."""
        return self._exchange("GET", self.root + path, None, {}, {"Accept": "application/vnd.github.full+json"})[1]

    def _query(self, query: str, **variables: object) -> Any:
        """GraphQL's data. It reports a refusal in an answer with status 200."""
        requester = self._requester(github.Auth.Token(self.token))
        fields = {"query": query, "variables": variables}
        headers, answer = requester.requestJsonAndCheck("POST", requester.graphql_url, input=fields)
        result = QueryResult.model_validate(answer)
        if result.errors:
            raise Refusal(result.errors[0].status, headers, json.dumps(answer))
        return result.data

    def _next_page(self, query: Query, headers: Mapping[str, str]) -> Query | None:
        """Long lists go by cursor. Only the link's query is used, so that the token goes nowhere else."""
        following = re.search(r'<([^>]*)>;\s*rel="next"', headers.get("link", ""))
        return dict(parse_qsl(urlsplit(following[1]).query)) if following else None

    @property
    def _token_key(self) -> tuple[object, ...]:
        return self.address, self.repository.app_id, self.repository.app_private_key

    def _authenticate(self) -> None:
        if not self.repository.is_app:
            super()._authenticate()
            return
        held = _tokens.get(self._token_key)
        if held is None or held.expires_at < timezone.now() + MIN_TOKEN_LIFETIME:
            held = _tokens[self._token_key] = self._new_installation_token()
        self.token = held.token

    def _new_installation_token(self) -> InstallationToken:
        installation = Installation.model_validate(self._as_app("GET", f"{self.root}/installation"))
        only_this = {"repositories": [self.address.name]}
        answer = self._as_app("POST", f"/app/installations/{installation.id}/access_tokens", only_this)
        return InstallationToken.model_validate(answer)

    def _app_account(self) -> str:
        return f"{App.model_validate(self._as_app('GET', '/app')).slug}[bot]"

    def _as_app(self, verb: str, path: str, body: object = None) -> Any:
        app_id, key = self.repository.app_id, self.repository.app_private_key.reveal()
        try:
            proof = github.Auth.AppAuth(app_id, key or "none").token
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise InvalidInput(
                "That is not a GitHub App's private key. Give the whole .pem file that GitHub made for the App.",
                field="new_app_key",
            ) from None
        try:
            return self._requester(github.Auth.AppAuthToken(proof)).requestJsonAndCheck(verb, path, input=body)[1]
        except Refusal as refusal:
            if refusal.status == 401:
                problem = f"GitHub refuses the App {app_id}. Check its ID and private key, and this server's clock."
            elif refusal.is_denial:
                problem = f"The App {app_id} is not installed on {self.address.full_name}. Install it there."
            else:
                raise
            raise Refused(f"{problem} GitHub said: {self._printable(refusal.reason)}") from None
