"""What `check` and `sync` report, and how a broken file is named."""

from dataclasses import dataclass
from enum import StrEnum

from quad.core.errors import InvalidInput


class Kind(StrEnum):
    MISSING = "missing"
    EMPTY = "empty"
    STALE = "stale"
    INVALID = "invalid"
    BROKEN_REFERENCE = "broken reference"
    REWRITTEN = "rewritten"
    NO_LOG = "no log"
    MISMATCH = "mismatch"


@dataclass(frozen=True)
class Finding:
    """The message says what is wrong, and what to do about it."""

    kind: Kind
    path: str
    message: str
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}" if self.line else self.path

    def __str__(self) -> str:
        return f"{self.place}: {self.kind}: {self.message}"


class BrokenFile(InvalidInput):
    code = "broken_file"

    def __init__(self, path: str, line: int, problem: str) -> None:
        self.finding = Finding(Kind.INVALID, path, problem, line)
        super().__init__(f"{self.finding.place}: {problem}")
