"""One suite's findings about a change, and the log of its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gitops.git.trees import Tree
from quality.evidence import reasons
from quality.evidence.verdicts import Alteration, Blocker, CheckResult, Failure, Verdict
from quality.runners.results import Case, Results
from quality.runners.suite import Check
from quality.suites.models import SuiteRun
from quality.suites.suite_runner import ALL_TESTS, Selection, SuiteRunner

MAX_SELECTED_TITLES = 50


@dataclass
class Step:
    purpose: str
    run: SuiteRun
    finding: str


@dataclass
class Findings:
    verdict: Verdict = Verdict.NOT_RUN
    reason: str = ""
    is_final: bool = True
    is_set_aside: bool = False  # The suite does not work on the base, and that does not hold up this change.
    before: Results | None = None
    after: Results | None = None
    coverage_percent: float | None = None
    failures: list[Failure] = field(default_factory=list)
    alterations: list[Alteration] = field(default_factory=list)
    blockers: list[Blocker] = field(default_factory=list)
    checks: list[CheckResult] = field(default_factory=list)
    proofs: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    awaited_setup: Mapping[str, object] | None = None


class VerdictReached(Exception):
    """No further run could change the verdict."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        self.verdict, self.reason = verdict, reason


class BaseUnusable(VerdictReached):
    """The suite gives no results even without the change."""

    def __init__(self, cause: str) -> None:
        super().__init__(*reasons.cannot_start(cause, on_base=True))
        self.cause = cause


class InstallFailed(VerdictReached):
    def __init__(self, run: SuiteRun) -> None:
        super().__init__(*reasons.cannot_start(run.problem))
        self.run = run


def files_of(cases: Sequence[Case]) -> Selection:
    files = {case.file for case in cases}
    return ALL_TESTS if "" in files else Selection(sorted(files))


def selection_of(cases: Sequence[Case]) -> Selection:
    titles = sorted({case.family for case in cases})
    return Selection(files_of(cases).files, titles if len(titles) <= MAX_SELECTED_TITLES else ())


@dataclass
class RunLog:
    """Runs one suite for one change, and notes why each run was needed."""

    base_runner: SuiteRunner
    suite_runner: SuiteRunner  # Differs from the base's only when the change alters the dependencies.
    change: Tree
    steps: list[Step]
    seconds: int | None = None  # A limit below the suite's own, for the runs from now on.

    @property
    def last(self) -> Step:
        return self.steps[-1]

    def run(
        self, purpose: str, tree: Tree, only: Selection = ALL_TESTS, *, on_base: bool = False, rerun: int = 0
    ) -> Results:
        """A rerun belongs to this change alone, so that one chance result cannot decide every later verdict."""
        suite_runner = self.base_runner if on_base else self.suite_runner
        step = f"Running {suite_runner.suite}: {purpose[0].lower()}{purpose[1:]}"
        repeat = f"{self.change.sha} {rerun}" if rerun else ""
        run = suite_runner.run(tree, step, only=only, repeat=repeat, seconds=self.seconds)
        return self._noted(purpose, run, on_base).results

    def check(self, check: Check, tree: Tree, *, on_base: bool = False) -> SuiteRun:
        suite_runner = self.base_runner if on_base else self.suite_runner
        purpose = f"{check.title}, {'before' if on_base else 'with'} the change"
        return self._noted(purpose, suite_runner.check(tree, f"Checking: {purpose}", check), on_base)

    def _noted(self, purpose: str, run: SuiteRun, on_base: bool) -> SuiteRun:
        self.steps.append(Step("Set-up" if run.is_failed_setup else purpose, run, run.summary))
        if run.is_failed_setup:
            raise BaseUnusable(run.problem) if on_base else InstallFailed(run)
        return run
