"""What a gate decides, and why."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

NAMES = ("size", "context", "signal", "drift", "permissions")


class Status(StrEnum):
    """Mildest first."""

    NOT_ASSESSED = "not_assessed"
    PASS = "pass"
    FLAG = "flag"
    BLOCK = "block"


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    reasons: list[str]
    details: dict[str, Any] = field(default_factory=dict)  # The reasoning that a page folds away.

    def as_data(self) -> dict[str, Any]:
        return {"name": self.name, "status": self.status.value, "reasons": self.reasons}


def unassessed_gates() -> list[dict[str, Any]]:
    return [{"name": name, "status": "not_assessed", "reasons": ["QUAD does not assess this gate."]} for name in NAMES]
