"""What a gate decides, and why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from django.conf import settings

NAMES = tuple(settings.GATES)
MAX_LISTED = 5


class Status(StrEnum):
    """Mildest first."""

    NOT_ASSESSED = "not_assessed"
    PASS = "pass"
    FLAG = "flag"
    BLOCK = "block"


_LABELS = {Status.NOT_ASSESSED: "Not assessed", Status.PASS: "Passed", Status.FLAG: "Flagged", Status.BLOCK: "Blocked"}

# The API and the configuration file use the names. People read these.
_TITLES = {"signal": "Assumptions", "drift": "Scope"}

Reason = tuple[Status, str]


def title_of(name: str) -> str:
    return _TITLES.get(name, name.title())


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    reasons: list[str]
    details: dict[str, Any] = field(default_factory=dict)  # The reasoning that a page folds away.

    @classmethod
    def of(cls, name: str, reasons: Iterable[Reason], details: dict[str, Any]) -> "Outcome":
        """The most severe reason decides, and comes first."""
        ordered = sorted(dict.fromkeys(reasons), key=lambda reason: -list(Status).index(reason[0]))
        return cls(name, ordered[0][0], [text for _, text in ordered], details)

    @property
    def templates(self) -> list[str]:
        return [f"quality/gates/{self.name}.html", "quality/gates/no_details.html"]

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def label(self) -> str:
        return _LABELS[self.status]

    @property
    def blocks(self) -> bool:
        return self.status == Status.BLOCK

    @property
    def needs_attention(self) -> bool:
        return self.status in (Status.FLAG, Status.BLOCK)

    def as_data(self) -> dict[str, Any]:
        return {"name": self.name, "status": self.status.value, "reasons": self.reasons}


def not_assessed(name: str, reason: str) -> Outcome:
    return Outcome(name, Status.NOT_ASSESSED, [reason])


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more
