"""What validation reports."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    SYNTAX_ERROR = "syntax_error"
    DOUBTFUL_SYNTAX = "doubtful_syntax"  # A parser objects, but the parser may be the one that is wrong.
    SECRET = "secret"
    DANGEROUS = "dangerous"
    IMPORT_CYCLE = "import_cycle"
    STILL_IN_USE = "still_in_use"


@dataclass(frozen=True)
class Finding:
    """`line` counts from 1 on the given side of the diff, "old" or "new"."""

    path: str
    line: int
    kind: Kind
    message: str
    side: str = "new"

    @property
    def is_syntax_error(self) -> bool:
        return self.kind == Kind.SYNTAX_ERROR

    @property
    def title(self) -> str:
        return self.kind.replace("_", " ").capitalize()
