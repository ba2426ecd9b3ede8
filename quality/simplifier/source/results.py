from dataclasses import dataclass
from typing import Literal

Kind = Literal["simplification", "dead_code", "already_analyzed", "skipped"]


@dataclass(frozen=True)
class Finding:
    """Lines count from 1, include both ends, and are those of the original file."""

    kind: Kind
    line: int
    end_line: int
    message: str

    @property
    def is_about_the_code(self) -> bool:
        """Worth a remark in a review. The other kinds only say why something was not analysed."""
        return self.kind in ("simplification", "dead_code")


@dataclass(frozen=True)
class Rewrite:
    """`code` takes the place of the whole lines from `line` to `end_line`. It has LF line ends, and none at its end."""

    line: int
    end_line: int
    code: str
    complexity_reduction: float


@dataclass(frozen=True)
class SimplifiedSource:
    content: bytes  # The whole file afterwards, in its own encoding and with its own line ends.
    findings: tuple[Finding, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()

    @property
    def is_changed(self) -> bool:
        return bool(self.rewrites)

    @property
    def summary(self) -> str:
        """One sentence for a person."""
        if self.rewrites:
            return f"Simplified {len(self.rewrites)} {'chain' if len(self.rewrites) == 1 else 'chains'} of conditions."
        if any(finding.is_about_the_code for finding in self.findings):
            return "Nothing was changed, but there are findings to look at."
        return self.findings[0].message if self.findings else "No change: there is nothing to simplify."
