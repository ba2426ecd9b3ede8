"""Which test covers each criterion. Only a test that really ran counts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from quality.evidence.models import Evidence
from quality.plans.plan import Criterion, Plan

_SEPARATORS = re.compile(r"::| > | \u203a |#|/|\.(?=\w)")
_PARAMETERS = re.compile(r"(?:\(.*?\))?(?:\[.*\])?$", re.DOTALL)


def _steps(name: str) -> list[str]:
    """A name's file, classes and title, so that test_adds_tax, testAddsTax and “adds tax” are the same."""
    steps = (re.sub(r"[\W_]", "", step).casefold() for step in _SEPARATORS.split(name))
    return [step.removeprefix("test") or step for step in steps if step]


class NameIndex:
    """Finds tests by a planned name, which may leave out the file, the class and the parameters."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_title: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        for name in names:
            # Go calls the cases of one test TestName/case.
            for spelling in {name, _PARAMETERS.sub("", name), re.sub(r"(\bTest\w+)/.*", r"\1", name)}:
                if steps := _steps(spelling):
                    self._by_title[steps[-1]].append((steps, name))

    def find(self, planned: str) -> list[str]:
        wanted = _steps(planned)
        candidates = self._by_title.get(wanted[-1], []) if wanted else []
        return list(dict.fromkeys(name for steps, name in candidates if steps[-len(wanted) :] == wanted))


@dataclass(frozen=True)
class Coverage:
    criterion: Criterion
    passing: list[str]
    failing: list[str]
    missing: list[str]  # Planned, but not among the tests that ran.

    @property
    def is_met(self) -> bool:
        return bool(self.passing) and not self.failing


def coverage_of(plan: Plan, evidence: Evidence) -> list[Coverage]:
    green = NameIndex(evidence.passing_tests)
    red = NameIndex([*(failure.name for failure in evidence.failures), *evidence.already_failing])
    rows = []
    for number, criterion in enumerate(plan.criteria, 1):
        names = list(dict.fromkeys(test.name for test in plan.tests_of(number)))
        rows.append(
            Coverage(
                criterion,
                passing=[ran for name in names for ran in green.find(name)],
                failing=[ran for name in names for ran in red.find(name)],
                missing=[name for name in names if not green.find(name) and not red.find(name)],
            )
        )
    return rows
