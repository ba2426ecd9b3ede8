"""Turns a forge's HTTP refusals into errors that a person can act on."""

import json
import time
from collections.abc import Mapping
from typing import Any

from gitops.forges.base import Denied, ForgeError, RateLimited, Refused, Unavailable
from gitops.git.commands import basic_credentials
from quad.core.errors import QuadError
from quad.core.text import one_line
from quad.security.masking import mask

SUCCESSES = (200, 201, 204)
MIN_WAIT_LENGTH, USUAL_WAIT, MAX_WAIT_LENGTH = 1, 60, 3600


def _reasons(text: str) -> list[Any]:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return []
    if not isinstance(body, dict):
        return []
    errors = body["errors"] if isinstance(body.get("errors"), list) else []
    return [*_messages(body.get("message")), body.get("error_description") or body.get("error"), *map(_detail, errors)]


def _messages(message: Any) -> list[Any]:
    """GitLab's may be a list, or have a list for each field."""
    if isinstance(message, dict):
        return [
            text if field == "base" else f"{field} {text}" for field in message for text in _messages(message[field])
        ]
    return message if isinstance(message, list) else [message]


def _detail(error: Any) -> Any:
    if not isinstance(error, dict):
        return error
    return error.get("message") or f"{error.get('field', 'a field')} is {error.get('code', 'invalid')}"


def printable(text: str, token: str) -> str:
    """Some servers and proxies repeat the request's headers in their complaint."""
    if token:
        text = text.replace(token, "[secret]").replace(basic_credentials(token), "[secret]")
    return mask(one_line(text))[:400]


class Refusal(Exception):
    """Any answer but a success. A redirect is one too, so that the token goes only where it was meant for."""

    def __init__(self, status: int, headers: Mapping[str, str], text: str) -> None:
        super().__init__(status)
        self.status = status
        self.headers = {name.lower(): value for name, value in headers.items()}
        self.reason = ": ".join(reason for reason in _reasons(text) if reason and isinstance(reason, str))

    def says(self, words: str) -> bool:
        return words in self.reason.lower()

    @property
    def is_rate_limit(self) -> bool:
        is_spent = self.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in self.headers
        return self.status == 429 or (self.status == 403 and (is_spent or self.says("rate limit")))

    @property
    def is_denial(self) -> bool:
        return self.status in (403, 404, 410) and not self.is_rate_limit

    @property
    def seconds_to_wait(self) -> float:
        after, reset = self.headers.get("retry-after", ""), self.headers.get("x-ratelimit-reset", "")
        seconds: float = USUAL_WAIT
        if after.isdecimal():
            seconds = float(after)
        elif self.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            seconds = float(reset) - time.time()
        return min(max(seconds, MIN_WAIT_LENGTH), MAX_WAIT_LENGTH)


def _advice(refusal: Refusal) -> str:
    if 300 <= refusal.status < 400:
        target = refusal.headers.get("location", "another address")
        return f"It redirects to {target}. If the repository has moved, connect it by its new URL."
    if refusal.status == 401:
        return "The token is wrong or has expired. Put a new one in the repository's settings."
    if refusal.status == 403 and "x-github-sso" in refusal.headers:
        return "The token is not authorized for the organization's single sign-on. Authorize it on GitHub."
    if refusal.status == 403:
        needed = refusal.headers.get("x-accepted-github-permissions")
        return f"The token is not allowed to. Grant it {needed or 'that permission'}; quad doctor lists what it lacks."
    if refusal.status == 404:
        return (
            "It was not found. Check the URL, the Git host and the API URL, and that the token can see the repository."
        )
    if 400 <= refusal.status < 500:
        return "The request was refused. Put right what it names, then try again."
    return "The server is not working properly. Try again in a few minutes."


def explain(refusal: Refusal, *, forge: str, doing: str, token: str) -> QuadError:
    if refusal.is_rate_limit:
        seconds = refusal.seconds_to_wait
        return RateLimited(f"{forge}'s rate limit has been reached. It lifts in about {seconds:.0f} s.", seconds)
    answer = " ".join(filter(None, (str(refusal.status), printable(refusal.reason, token))))
    kind: type[ForgeError] = Unavailable if refusal.status >= 500 else ForgeError
    if 400 <= refusal.status < 500:
        kind = Denied if refusal.is_denial else Refused
    return kind(f"Could not {doing}. {printable(_advice(refusal), token)} {forge} said: {answer}")
