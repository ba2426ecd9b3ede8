"""Decides which failures the change caused, as opposed to a flaky test, the date or an outage."""

from dataclasses import dataclass

from gitops.git.trees import Tree
from quad.core.text import counted
from quality.evidence import reasons, run_comparison
from quality.evidence.findings import BaseUnusable, Findings, RunLog, selection_of
from quality.evidence.harness import Harness
from quality.evidence.verdicts import Failure
from quality.runners.results import Case, Results, Status
from quality.suites.models import SuiteRun
from quality.suites.suite_runner import ALL_TESTS, Selection

BASE_RERUNS = 3
CHANGE_RERUNS = 4  # Only for a test that has been seen to fail on the base as well.


@dataclass
class Blame:
    log: RunLog
    harness: Harness
    findings: Findings
    base_run: SuiteRun
    before: Results

    def run(self, purpose: str, tree: Tree, only: Selection = ALL_TESTS) -> tuple[Results, list[Failure]]:
        """The results, and the failures among them that the base does not have."""
        first = self.log.run(purpose, tree, only)
        failures = self._new_in(first)
        if failures and not (first.problem or first.having(Status.BROKEN) or first.failed_builds):
            # The same command, because a test that the change breaks only in company would pass alone.
            second = self.log.run(f"{purpose}, again", tree, only, rerun=1)
            again = {failure.name for failure in self._new_in(second)}
            if not again and first.names <= second.names:
                self.findings.flaky += [failure.name for failure in failures]
                return second, []
            if steady := [failure for failure in failures if failure.name in again]:
                self.findings.flaky += [failure.name for failure in failures if failure.name not in again]
                failures = steady
        return first, self._not_shared_by_the_base(failures, first, tree) if failures else []

    def _new_in(self, results: Results) -> list[Failure]:
        return run_comparison.new_failures(
            run_comparison.as_renamed(self.before, results, self.harness.renamed), results
        )

    def _not_shared_by_the_base(self, failures: list[Failure], results: Results, tree: Tree) -> list[Failure]:
        names, unloaded = {failure.name for failure in failures}, {case.file for case in results.having(Status.BROKEN)}
        suspects = [case for case in self.before.passed if case.name in names or case.file in unloaded - {""}]
        is_old = self.base_run.created_at < self.log.suite_runner.job.row.created_at
        is_outdated = is_old and not names <= {
            case.name for case in results.cases if case.file or case.status == Status.FAILED
        }
        if suspects:
            always, sometimes = self._failing_on_the_base(suspects, reruns=1 if unloaded else BASE_RERUNS)
            is_outdated = is_outdated or bool(always)
            flaky = self._passing_sometimes(sometimes, tree)
            self.findings.flaky += flaky
            names -= set(flaky)
        if is_outdated:
            self._run_the_base_again()
            names &= {failure.name for failure in self._new_in(results)}
        return [failure for failure in failures if failure.name in names]

    def _failing_on_the_base(self, cases: list[Case], reruns: int) -> tuple[list[Case], list[Case]]:
        """Those that fail every time, and those that fail only sometimes."""
        times = dict.fromkeys(cases, 0)
        for rerun in range(1, reruns + 1):
            purpose = "The failing tests, before the change"
            results = self.log.run(purpose, self.harness.base, selection_of(cases), on_base=True, rerun=rerun)
            failing = run_comparison.failing_in(results, cases)
            self.log.last.finding = f"{counted(len(failing), 'test')} failed there too" if failing else "none failed"
            for case in failing:
                times[case] += 1
        return [case for case in cases if times[case] == reruns], [case for case in cases if 0 < times[case] < reruns]

    def _passing_sometimes(self, cases: list[Case], tree: Tree) -> list[str]:
        """A test that is flaky on the base may still be broken for good by the change."""
        passed: set[str] = set()
        for rerun in range(2, CHANGE_RERUNS + 2):
            if not (rest := [case for case in cases if case.name not in passed]):
                break
            results = self.log.run("The flaky tests, with the change", tree, selection_of(rest), rerun=rerun)
            passed |= {case.name for case in results.passed}
        return [case.name for case in cases if case.name in passed]

    def _run_the_base_again(self) -> None:
        """All of it, because a test that fails alone may only have needed the others."""
        outdated = self.base_run
        results = self.log.run("Before the change, again", self.harness.base, on_base=True, rerun=BASE_RERUNS + 1)
        if run_comparison.new_failures(self.before, results):
            self.log.base_runner.forget(outdated)
            if results.problem:
                raise BaseUnusable(results.problem)
            if results.exit_code and not results.has_report:
                raise BaseUnusable(reasons.ALWAYS_FAILS)
            self.base_run, self.before = self.log.last.run, results
