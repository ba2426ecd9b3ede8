"""What a test plan holds."""

from typing import Annotated

from django.db import models
from pydantic import Field, OnErrorOmit

from gitops.edits import EditRefused, find_json_object
from quad.core.text import counted
from quality.lenient import IgnoringCase, LenientModel, Line, OneOrMore, text_as

MAX_ROWS = 50
MAX_BUDGET_SECONDS = 86_400


class Kind(models.TextChoices):
    FUNCTIONAL = "functional"
    PERFORMANCE = "performance"
    QUALITY = "quality"


class Level(models.TextChoices):
    UNIT = "unit"
    INTEGRATION = "integration"
    END_TO_END = "end_to_end", "End to end"

    @classmethod
    def _missing_(cls, value: object) -> "Level | None":
        return cls.END_TO_END if value == "e2e" else None


class Flow(LenientModel):
    text: Line = ""
    budget_seconds: float | None = Field(default=None, gt=0, le=MAX_BUDGET_SECONDS)


class Criterion(LenientModel):
    kind: Annotated[Kind, IgnoringCase] = Kind.FUNCTIONAL
    text: Line = ""


class PlannedTest(LenientModel):
    level: Annotated[Level, IgnoringCase] = Level.UNIT
    name: Line = ""
    checks: Line = ""
    covers: Annotated[list[OnErrorOmit[int]], OneOrMore] = []  # Criteria, counted from 1.


class Plan(LenientModel):
    flows: list[OnErrorOmit[Annotated[Flow, text_as("text")]]] = []
    # A malformed one would shift the numbers of those after it, so it spoils the list.
    criteria: list[Annotated[Criterion, text_as("text")]] = []
    tests: list[OnErrorOmit[Annotated[PlannedTest, text_as("name")]]] = []

    def tidied(self) -> "Plan":
        """Without its blank rows. Tests keep their criteria, under the new numbers."""
        kept = [(number, criterion) for number, criterion in enumerate(self.criteria, 1) if criterion.text][:MAX_ROWS]
        tests = [
            test.model_copy(update={"covers": [new for new, (old, _) in enumerate(kept, 1) if old in test.covers]})
            for test in self.tests
            if test.name
        ]
        flows = [flow for flow in self.flows if flow.text]
        return Plan(flows=flows[:MAX_ROWS], criteria=[criterion for _, criterion in kept], tests=tests[:MAX_ROWS])

    @property
    def summary(self) -> str:
        criteria, tests = len(self.criteria), len(self.tests)
        return f"{criteria} {'criterion' if criteria == 1 else 'criteria'} and {counted(tests, 'test')}"

    def tests_of(self, criterion_number: int) -> list[PlannedTest]:
        return [test for test in self.tests if criterion_number in test.covers]


def read_plan(reply: str) -> Plan:
    plan = Plan.model_validate(find_json_object(reply, "criteria")).tidied()
    if not plan.criteria:
        raise EditRefused('"criteria" must list at least one {"kind": "…", "text": "…"}, and nothing else.')
    return plan
