"""Finds the tests that a real commit makes pass, and holds another change to them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gitops.changes.services import Base
from gitops.git.trees import Tree
from quad.jobs.running import RunningJob
from quality.environments.setups import changed_dependency_files
from quality.environments.withheld import visible_part
from quality.evidence.harness import Harness, Part
from quality.evidence.run_comparison import WHOLE_RUN, failing_in
from quality.evidence.verification import VerificationContext
from quality.runners.results import Case, Results, Status
from quality.runners.suite import Suite
from quality.suites.suite_runner import Selection, SuiteRunner

Tests = dict[str, dict[str, list[str]]]  # See `Task.tests`.


class Unusable(Exception):
    """Its text says why a commit cannot be replayed, as in "It …"."""


class Judge:
    def __init__(self, job: RunningJob, base: Base, real: Tree) -> None:
        self.ctx = VerificationContext(job, base, real)
        self.suites = [suite for suite in self.ctx.suites if suite.test_command]

    def _runner(self, suite: Suite) -> SuiteRunner:
        return self.ctx.suite_runner(suite, self.ctx.base_tree)

    def _run(self, suite: Suite, tree: Tree, what: str, *, again: Iterable[Case] | None = None) -> Results:
        """`again` names the tests to try a second time."""
        files = {case.file for case in again or ()}
        only = Selection(sorted(files) if files <= set(tree) else ())
        run = self._runner(suite).run(tree, f"Running {suite} {what}", only=only, repeat="replay" * (again is not None))
        if run.is_failed_setup:
            raise Unusable(f"cannot be tested, as {run.problem}")
        if run.results.has_report or run.problem:
            return run.results
        return replace(run.results, cases=(Case(WHOLE_RUN, "", Status.FAILED if run.exit_code else Status.PASSED),))

    def _harnesses(self) -> Sequence[Harness]:
        ctx = self.ctx
        harnesses = [Harness(suite, ctx.base_tree, ctx.tree) for suite in self.suites]
        if not harnesses:
            raise Unusable("has no test suite that QUAD knows")
        if all(harness.without_change == ctx.base_tree for harness in harnesses):
            raise Unusable("changes no test")
        if not any(harness.changed(Part.SOURCE) for harness in harnesses):
            raise Unusable("changes only tests")
        if any(changed_dependency_files(suite, ctx.base_tree, ctx.tree) for suite in self.suites):
            raise Unusable("changes dependencies")
        return harnesses

    def _tests_of(self, harness: Harness) -> dict[str, list[str]]:
        suite, real, without = harness.suite, harness.tree, harness.without_change
        after = self._run(suite, real, "with the commit")
        if after.problem:
            raise Unusable(f"cannot be tested, as {after.problem}")
        new = failing_in(self._run(suite, without, "without the commit"), after.passed)
        confirmed = new and failing_in(self._run(suite, without, "without it again", again=new), new)
        steady = self._run(suite, real, "with it again", again=confirmed).passed if confirmed else []
        names = {case.name for case in confirmed} & {case.name for case in steady}
        doubtful = {case.name for case in new}
        return {"new": sorted(names), "existing": [case.name for case in after.passed if case.name not in doubtful]}

    def find_tests(self) -> Tests:
        """A suite that cannot run is left out, if the commit changes none of its files."""
        tests = {}
        for harness in self._harnesses():
            try:
                tests[harness.suite.key] = self._tests_of(harness)
            except Unusable:
                if any(map(harness.suite.holds, harness.parts)):
                    raise
        if not any(found["new"] for found in tests.values()):
            raise Unusable("has no test that fails before it and passes after")
        return tests

    def failing(self, tree: Tree, tests: Tests) -> list[str]:
        """Of `tests`, with this tree's source under the real commit's tests. An existing test gets a second try."""
        ctx, failing = self.ctx, []
        if tests.keys() - {suite.key for suite in self.suites}:
            raise Unusable("was chosen under other test settings")
        for suite in (suite for suite in self.suites if suite.key in tests):
            source = Harness(suite, ctx.base_tree, visible_part(ctx.base.repository, tree)).with_base_tests
            judged, wanted = Harness(suite, source, ctx.tree).without_change, tests[suite.key]
            results = self._run(suite, judged, "with the real commit's tests")
            passed = {case.name for case in results.passed}
            if passed >= set(wanted["new"]) and (red := [one for one in results.red if one.name in wanted["existing"]]):
                passed |= {case.name for case in self._run(suite, judged, "once more", again=red).passed}
            failing += [name for name in (*wanted["new"], *wanted["existing"]) if name not in passed]
        return failing
