"""The webhooks of GitHub, Gitea and Forgejo. A plain git host can send them too."""

import hmac
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote_to_bytes

from gitops.forges.webhooks import Event, Hint, branch_of, commit_at, number_at, text_at, value_at
from quad.core.errors import InvalidInput

_SIGNATURES = ("X-Hub-Signature-256", "X-Gitea-Signature", "X-Forgejo-Signature")
_FORM_FIELD = re.compile(rb"(?:\A|&)payload=([^&]*)")
_ABOUT_CHECKS = ("check_run", "check_suite", "workflow_run", "workflow_job")


def _header(headers: Mapping[str, str], name: str) -> str:
    given = (headers.get(f"X-{forge}-{name}", "") for forge in ("GitHub", "Gitea", "Forgejo"))
    return next(filter(None, given), "")


def _json_in(body: bytes) -> bytes:
    """The body is JSON, or a form with JSON in one field. Senders mislabel it, so its header is not asked."""
    field = None if re.match(rb"(\xef\xbb\xbf)?\s*[{\[]", body) else _FORM_FIELD.search(body)
    return unquote_to_bytes(field[1].replace(b"+", b" ")) if field else body


def _payload(body: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(_json_in(body))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInput("The body is neither a JSON object nor a form with one in the field payload.")
    return payload


def _branch(event: str, payload: dict[str, Any]) -> str:
    ref = text_at(payload, "ref")
    if event in ("create", "delete") and payload.get("ref_type") == "branch":
        return ref.removeprefix("refs/heads/")[:250]
    return branch_of(ref) if event == "push" else ""


def _number(payload: dict[str, Any]) -> int:
    """A comment on a pull request comes as one on an issue."""
    is_pull = value_at(payload, "issue", "pull_request") is not None or payload.get("is_pull")
    return number_at(payload, "pull_request", "number") or (number_at(payload, "issue", "number") if is_pull else 0)


def hint_from(event: str, payload: dict[str, Any]) -> Hint:
    commit = commit_at(payload, "sha") if event == "status" else ""
    if event in _ABOUT_CHECKS:
        commit = commit_at(payload, event, "head_sha")
    number = _number(payload)
    return Hint(
        branch=_branch(event, payload),
        number=number,
        has_ended=event == "pull_request" and payload.get("action") == "closed",
        commit=commit,
        has_run_news=event == "workflow_run",
        has_issue_news=event.startswith("issue") and not number,
        run_id=number_at(payload, "workflow_run", "id") if event == "workflow_run" else 0,
        run_number=number_at(payload, "workflow_run", "run_number") if event == "workflow_run" else 0,
    )


class GitHubWebhooks:
    signing_token: re.Pattern[str] | None = None

    def __init__(self, instructions: str) -> None:
        self.instructions = instructions

    def is_authentic(self, body: bytes, headers: Mapping[str, str], secret: str) -> bool:
        given = [headers[name].strip().removeprefix("sha256=").lower() for name in _SIGNATURES if name in headers]

        def matches(signed: bytes) -> bool:
            expected = hmac.digest(secret.encode(), signed, "sha256").hex().encode()
            return any(hmac.compare_digest(expected, signature.encode(errors="replace")) for signature in given)

        # Of a form, GitHub signs the whole, and Gitea only the JSON.
        return bool(given) and (matches(body) or matches(_json_in(body)))

    def read(self, body: bytes, headers: Mapping[str, str]) -> Event:
        payload, event = _payload(body), _header(headers, "Event") or "push"  # A git hook may send no event.
        return Event(
            name=".".join(filter(None, (event, text_at(payload, "action")))),
            delivery_id=_header(headers, "Delivery"),
            repository=text_at(payload, "repository", "full_name"),
            hint=hint_from(event, payload),
        )
