"""Checks a webhook's signature, and reads from its body what to sync. Nothing else in it is trusted."""

import hmac
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_to_bytes

from gitops.repositories.branches import is_commit_id
from quad.core.errors import InvalidInput

_SIGNATURES = ("X-Hub-Signature-256", "X-Gitea-Signature", "X-Forgejo-Signature")
_FORM_FIELD = re.compile(rb"(?:\A|&)payload=([^&]*)")
_ABOUT_CHECKS = ("check_run", "check_suite", "workflow_run", "workflow_job")


@dataclass(frozen=True)
class Hint:
    branch: str = ""  # It was pushed to, made or deleted.
    number: int = 0  # Of a pull request.
    commit: str = ""  # Its checks have changed.
    has_run_news: bool = False
    has_issue_news: bool = False

    def __bool__(self) -> bool:
        return self != Hint()


def json_in(body: bytes) -> bytes:
    """The body is JSON, or a form with JSON in one field. Senders mislabel it, so its header is not asked."""
    field = None if re.match(rb"(\xef\xbb\xbf)?\s*[{\[]", body) else _FORM_FIELD.search(body)
    return unquote_to_bytes(field[1].replace(b"+", b" ")) if field else body


def is_signed(body: bytes, headers: Mapping[str, str], secret: str) -> bool:
    given = [headers[name].strip().removeprefix("sha256=").lower() for name in _SIGNATURES if name in headers]

    def matches(signed: bytes) -> bool:
        expected = hmac.digest(secret.encode(), signed, "sha256").hex().encode()
        return any(hmac.compare_digest(expected, signature.encode(errors="replace")) for signature in given)

    # Of a form, GitHub signs the whole, and Gitea only the JSON.
    return bool(secret and given) and (matches(body) or matches(json_in(body)))


def read_payload(body: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(json_in(body))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInput("The body is neither a JSON object nor a form with one in the field payload.")
    return payload


def _at(payload: Any, *keys: str) -> Any:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text_at(payload: dict[str, Any], *keys: str) -> str:
    return value if isinstance(value := _at(payload, *keys), str) else ""


def _branch(event: str, payload: dict[str, Any]) -> str:
    ref = text_at(payload, "ref")
    if event in ("create", "delete") and payload.get("ref_type") == "branch":
        return ref.removeprefix("refs/heads/")
    return ref.removeprefix("refs/heads/") if event == "push" and ref.startswith("refs/heads/") else ""


def _number(payload: dict[str, Any]) -> int:
    """A comment on a pull request comes as one on an issue."""
    number = _at(payload, "pull_request", "number")
    if number is None and (_at(payload, "issue", "pull_request") is not None or payload.get("is_pull")):
        number = _at(payload, "issue", "number")
    return number if type(number) is int and 0 < number < 2**31 else 0


def hint_from(event: str, payload: dict[str, Any]) -> Hint:
    commit = text_at(payload, "sha") if event == "status" else ""
    if event in _ABOUT_CHECKS:
        commit = text_at(payload, event, "head_sha")
    number = _number(payload)
    return Hint(
        branch=_branch(event, payload)[:250],
        number=number,
        commit=commit if is_commit_id(commit) else "",
        has_run_news=event == "workflow_run",
        has_issue_news=event.startswith("issue") and not number,
    )
