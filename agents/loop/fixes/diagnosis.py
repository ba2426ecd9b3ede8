"""What a diagnosis holds, how it is read from a fix's claims, and what stands in where the model gave none."""

from typing import Annotated, Any

from pydantic import Field, OnErrorOmit

from quad.core.text import one_line
from quality.evidence.models import Evidence
from quality.evidence.verdicts import FailureKind
from quality.lenient import IgnoringCase, LenientModel, Line, OneOrMore, text_as
from quality.lessons.metrics.models import Cause
from tickets.models import Priority

MAX_NAMED_FAILURES = 5


class Place(LenientModel):
    path: Line = ""
    lines: tuple[int, int] | None = None

    def __str__(self) -> str:
        if self.lines is None:
            return self.path
        return f"{self.path}:{'-'.join(map(str, dict.fromkeys(self.lines)))}"


class ProposedFix(LenientModel):
    summary: Line = ""
    files: Annotated[list[OnErrorOmit[Annotated[Place, text_as("path")]]], OneOrMore] = Field(default=[], max_length=20)
    priority: Annotated[Priority | None, IgnoringCase] = None
    estimate_minutes: float | None = Field(default=None, gt=0, le=100_000)
    tests: Annotated[list[OnErrorOmit[Line]], OneOrMore] = Field(default=[], max_length=50)


class Diagnosis(LenientModel):
    what_failed: Line = ""
    root_cause: Line = ""  # Empty when no model gave one.
    category: Annotated[Cause, IgnoringCase] = Cause.UNKNOWN
    missed_pattern: Line = ""
    fix: Annotated[ProposedFix, text_as("summary")] = ProposedFix()
    similar_lessons: list[int] = []  # Found by QUAD, never taken from the reply.


def plain_diagnosis(evidence: Evidence) -> Diagnosis:
    """All that the report itself says."""
    failures = evidence.failures[:MAX_NAMED_FAILURES]
    return Diagnosis(
        what_failed="; ".join(f"{row.name}: {row.message[:200]}" for row in failures) or evidence.reason,
        fix=ProposedFix(tests=[row.name for row in failures if row.file and row.kind == FailureKind.TEST]),
    )


def read_diagnosis(claim: Any, evidence: Evidence, explanation: str) -> Diagnosis:
    """`explanation` is the fix's."""
    plain = plain_diagnosis(evidence)
    said = Diagnosis.model_validate(claim if isinstance(claim, dict) else {"root_cause": claim})
    said.what_failed = said.what_failed or plain.what_failed
    said.fix.tests = said.fix.tests or plain.fix.tests
    said.fix.summary = said.fix.summary or one_line(explanation)[:500]
    return said
