"""GitLab's webhooks. They carry the secret itself, or are signed as Standard Webhooks describes."""

import base64
import hmac
import json
import re
import time
from collections.abc import Mapping
from typing import Any

from gitops.forges.webhooks import Event, Hint, branch_of, commit_at, number_at, text_at
from quad.core.errors import InvalidInput

MAX_AGE_SECONDS = 300
_SIGNING_TOKEN = re.compile(r"whsec_((?:[A-Za-z0-9+/]{4}){6,22}(?:[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)?)")


def _is_same(expected: bytes, given: str) -> bool:
    return hmac.compare_digest(expected, given.encode(errors="replace"))


def _is_signed(body: bytes, headers: Mapping[str, str], key: bytes) -> bool:
    sent_at = headers.get("Webhook-Timestamp", "")
    if not re.fullmatch(r"[0-9]{1,12}", sent_at) or abs(time.time() - int(sent_at)) > MAX_AGE_SECONDS:
        return False
    signed = f"{headers.get('Webhook-Id', '')}.{sent_at}.".encode(errors="replace") + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    return any(_is_same(expected, given) for given in headers.get("Webhook-Signature", "").split())


def _hint(kind: str, action: str, payload: dict[str, Any]) -> Hint:
    merge_request = number_at(payload, "merge_request", "iid")
    match kind:
        case "push":
            return Hint(branch=branch_of(text_at(payload, "ref")))
        case "merge_request":
            return Hint(number=number_at(payload, "object_attributes", "iid"), has_ended=action in ("merge", "close"))
        case "note":
            return Hint(number=merge_request, has_issue_news=bool(number_at(payload, "issue", "iid")))
        case "issue" | "work_item":
            return Hint(has_issue_news=True)
        case "pipeline":
            return Hint(number=merge_request, commit=commit_at(payload, "object_attributes", "sha"), has_run_news=True)
        case "build":
            return Hint(commit=commit_at(payload, "sha"))
    return Hint()


class GitLabWebhooks:
    instructions = (
        "In the project on GitLab, open Settings, Webhooks. Add one with this address, for push, comment, issue, "
        "merge request and pipeline events. Use a secret from here as its secret token, or a signing token, below."
    )
    signing_token: re.Pattern[str] | None = _SIGNING_TOKEN

    def is_authentic(self, body: bytes, headers: Mapping[str, str], secret: str) -> bool:
        if _is_same(secret.encode(), headers.get("X-Gitlab-Token", "")):
            return True
        key = _SIGNING_TOKEN.fullmatch(secret)
        return key is not None and _is_signed(body, headers, base64.b64decode(key[1]))

    def read(self, body: bytes, headers: Mapping[str, str]) -> Event:
        try:
            payload = json.loads(body)
        except (ValueError, RecursionError):
            payload = None
        if not isinstance(payload, dict):
            raise InvalidInput("The body is not a JSON object. Leave the webhook's custom template empty.")
        kind, action = text_at(payload, "object_kind"), text_at(payload, "object_attributes", "action")
        return Event(
            name=".".join(filter(None, (kind or headers.get("X-Gitlab-Event", "unknown"), action))),
            delivery_id=headers.get("Webhook-Id") or headers.get("Idempotency-Key", ""),
            repository=text_at(payload, "project", "path_with_namespace"),
            hint=_hint(kind, action, payload),
        )
