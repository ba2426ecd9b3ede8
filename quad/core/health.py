"""The checks of `quad doctor`. Each app adds its own in `ready()`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"  # QUAD works, with something missing.
    PROBLEM = "problem"


@dataclass(frozen=True)
class Finding:
    health: Health
    text: str
    remedy: str = ""


Check = Callable[[], Finding | Iterable[Finding]]
CHECKS: dict[str, Check] = {}


def add_check(name: str, check: Check) -> None:
    CHECKS[name] = check
