"""What QUAD reads from a webhook: only what to ask the forge again. Nothing else in it is trusted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Hint:
    branch: str = ""  # It was pushed to, made or deleted.
    number: int = 0  # Of a pull request.
    has_ended: bool = False  # The pull request was merged or closed.
    commit: str = ""  # Its checks have changed.
    has_run_news: bool = False
    has_issue_news: bool = False
    # Of a workflow's run. Gitea tells most accounts its id in no other way.
    run_id: int = 0
    run_number: int = 0

    def __bool__(self) -> bool:
        return self != Hint()


@dataclass(frozen=True)
class Event:
    name: str  # Such as "pull_request.closed".
    delivery_id: str  # The same when it is sent again. Empty if the sender gives none.
    repository: str  # Its full name, if the event says.
    hint: Hint


class WebhookFormat(Protocol):
    instructions: str  # How to add a webhook on the forge.
    signing_token: re.Pattern[str] | None  # The form of the key, if the forge can make one itself.

    def is_authentic(self, body: bytes, headers: Mapping[str, str], secret: str) -> bool:
        """The secret is not empty."""

    def read(self, body: bytes, headers: Mapping[str, str]) -> Event:
        """Raises InvalidInput for a body that is not the forge's."""


def value_at(payload: Any, *keys: str) -> Any:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text_at(payload: dict[str, Any], *keys: str) -> str:
    return value if isinstance(value := value_at(payload, *keys), str) else ""


def number_at(payload: dict[str, Any], *keys: str) -> int:
    number = value_at(payload, *keys)
    return number if type(number) is int and 0 < number < 2**31 else 0


def commit_at(payload: dict[str, Any], *keys: str) -> str:
    commit = text_at(payload, *keys)
    return commit if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit) else ""


def branch_of(ref: str) -> str:
    return ref.removeprefix("refs/heads/")[:250] if ref.startswith("refs/heads/") else ""
