"""Puts a change to one suite: which runs are needed, in which order, and what they add up to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gitops.trees import Tree
from quad.text import counted
from quality.evidence import comparing, planting, reasons
from quality.evidence.alterations import find_alterations
from quality.evidence.gutting import gutted_trees
from quality.evidence.harness import Harness
from quality.evidence.planting import Sighting
from quality.evidence.verdicts import WITH_THE_CHANGE, Alteration, Failure, Verdict
from quality.suites.models import SuiteRun
from quality.suites.results import Case, Results, Status
from quality.suites.running import Bench

LARGE_SUITE_SECONDS = 60
MOST_NAMED = 20
COMMAND_NOT_FOUND = (126, 127)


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
    before: Results | None = None
    after: Results | None = None
    coverage_percent: float | None = None
    failures: list[Failure] = field(default_factory=list)
    alterations: list[Alteration] = field(default_factory=list)
    proofs: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    awaited_setup: Mapping[str, object] | None = None


class Decided(Exception):
    """No further run could change the verdict."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        self.verdict, self.reason = verdict, reason


class Trial:
    def __init__(self, base_bench: Bench, bench: Bench, base: Tree, tree: Tree, renamed: Mapping[str, str]) -> None:
        """The two benches differ only when the change alters the dependencies."""
        self.base_bench, self.bench = base_bench, bench
        self.harness = Harness(bench.suite, base, tree, renamed)
        self.findings = Findings()
        self.before = self.after = Results(0)
        self.is_large = False

    def hold(self, *, quick: bool) -> Findings:
        try:
            self._run_the_base()
            self._run_the_change(quick)
            can_trust_report = self._plant_a_failure()
            self._note_what_no_longer_runs(self._run_the_base_tests())
            self._decide_if_altered()
            if not self.after.has_report:
                raise Decided(*reasons.ONLY_EXIT_CODE)
            if not can_trust_report:
                raise Decided(*reasons.CANNOT_PLANT)
            self.findings.proofs = [case.name for case in self._needing_the_changed_code(self._failing_without_it())]
            self.findings.verdict, self.findings.reason = reasons.proven_by(len(self.findings.proofs))
        except Decided as decided:
            self.findings.verdict, self.findings.reason = decided.verdict, decided.reason
        return self.findings

    def _run_the_base(self) -> None:
        harness = self.harness
        before = self._run("Before the change", harness.base, bench=self.base_bench)
        self.is_large = self.findings.steps[-1].run.seconds > LARGE_SUITE_SECONDS
        test_files = frozenset(case.file for case in before.cases if case.file and not case.is_doctest)
        self.harness = replace(harness, reported_files=test_files)
        doctest_files = {case.file for case in before.cases if case.is_doctest}
        self.findings.alterations = find_alterations(self.harness, doctest_files)
        if before.exit_code in COMMAND_NOT_FOUND and not before.cases:
            raise Decided(*reasons.cannot_start("the command was not found, or could not be run", on_base=True))
        if not before.has_started and harness.test_code(harness.tree) and not harness.test_code(harness.base):
            before = Results(0, has_report=before.has_report)  # The change brings the first tests.
        if before.problem:
            raise Decided(*reasons.cannot_start(before.problem, on_base=True))
        self.before = self.findings.before = before

    def _run_the_change(self, quick: bool) -> None:
        tree, purpose = self.harness.with_change, WITH_THE_CHANGE
        only = planting.holding_tests(tree, self.harness.related_tests(tree)) if quick and self.is_large else []
        if self.bench.command_for(only) != self.bench.command_for([]):
            self.findings.is_final = False
            purpose += f", {counted(len(only), 'related test file')} only"
        after, failures = self._run_steadily(purpose, tree, only)
        self.after = self.findings.after = after
        self.before = comparing.as_renamed(self.before, after, self.harness.renamed)
        self.findings.coverage_percent = self.findings.steps[-1].run.coverage_percent
        if not after.has_report and self.before.exit_code and after.exit_code:
            raise Decided(*reasons.ALWAYS_FAILS)
        if not after.has_started and self.before.has_started and not self.harness.test_code(tree):
            self._decide_if_altered()  # Every test was deleted, and some runners then write no report.
        if failures:
            raise self._failed(failures)
        if after.has_report and not (after.has_started or self.before.has_started):
            raise Decided(*reasons.NOTHING_STARTS)
        if not self.findings.is_final:
            self._decide_if_altered()
            raise Decided(*reasons.ONLY_RELATED)

    def _plant_a_failure(self) -> bool:
        """Return whether the runner has been seen to report a failure."""
        sighting = self._sight("With a planted test that must fail", self.harness.with_change, self.after, self.bench)
        if sighting is Sighting.FAILED:
            return True
        skips_everything = self.after.having(Status.SKIPPED) and not self.after.passed
        if sighting in (Sighting.SKIPPED, None) or (sighting is Sighting.MISSING and skips_everything):
            self._alter((case, "is skipped") for case in comparing.newly_skipped(self.before, self.after))
            self._decide_if_altered()
        # A command may select tests in a way that leaves the planted one out. That is no fault of the change.
        usual = self._sight("Before the change, with a planted test", self.harness.base, self.before, self.base_bench)
        if usual is sighting or (usual not in (Sighting.FAILED, None) and sighting is not Sighting.PASSED):
            return False
        what = "was reported as passing" if sighting is Sighting.PASSED else "was not reported as failing"
        raise self._untrusted(f"a planted test that must fail {what}", self.after)

    def _run_the_base_tests(self) -> Results:
        results, tree = self.after, self.harness.with_base_tests
        if tree != self.harness.with_change and (self.before.cases or not self.before.has_report):
            results, failures = self._run_steadily("The change, under the base's own tests", tree)
            self.findings.alterations += [
                Alteration(
                    f"As the base has it, {failure.name} fails with this change: {failure.message}", failure.file
                )
                for failure in failures[:MOST_NAMED]
            ]
            passing = {case.name for case in self.after.passed} - {failure.name for failure in failures}
            self._alter(
                (case, "passes only with the changed test files") for case in results.red if case.name in passing
            )
        families = {(case.file, case.family) for case in results.cases}
        for case in comparing.vanished(self.before, results, has_same_tests=True):
            is_made_by_source = (case.file, case.family) in families or case.is_doctest
            if not (is_made_by_source or self.findings.alterations):
                raise self._untrusted(f"{case.name} is missing from it", results)
        return results

    def _note_what_no_longer_runs(self, under_base_tests: Results) -> None:
        lost = {case.name for case in comparing.vanished(self.before, under_base_tests, has_same_tests=True)}
        retitled_by_source = self.before.names - under_base_tests.names - lost
        gone = comparing.vanished(self.before, self.after, has_same_tests=False)
        self._alter((case, "no longer runs") for case in gone if case.name not in retitled_by_source)
        self._alter(
            (case, "is skipped or expected to fail") for case in comparing.newly_skipped(self.before, self.after)
        )

    def _failing_without_it(self) -> list[Case]:
        tree = self.harness.without_change
        new = [
            case for case in comparing.newly_passing(self.before, self.after) if case.name not in self.findings.flaky
        ]
        if not new or tree == self.harness.with_change:
            raise Decided(*reasons.NO_NEW_TEST)
        # A test that failed on the base must fail there twice, or it may just be flaky.
        failing = self._try("The new tests, without the change", tree, new, repeat=int(tree == self.harness.base))
        if not failing:
            raise Decided(*reasons.PASS_ANYWAY)
        return failing

    def _needing_the_changed_code(self, cases: list[Case]) -> list[Case]:
        trees = gutted_trees(self.harness)
        for tree in trees:
            if failing := self._try("The new tests, with the changed functions disabled", tree, cases):
                return failing
        if trees:
            raise Decided(*reasons.PASS_WHEN_DISABLED)
        return cases

    def _run(
        self, purpose: str, tree: Tree, *, bench: Bench | None = None, only: Sequence[str] = (), repeat: int = 0
    ) -> Results:
        """A small suite always runs whole."""
        bench = bench or self.bench
        step = f"Running {bench.suite}: {purpose[0].lower()}{purpose[1:]}"
        run = bench.run(tree, step, only=only if self.is_large else (), repeat=repeat)
        self.findings.steps.append(Step("Set-up" if run.is_failed_setup else purpose, run, run.summary))
        if run.is_failed_setup:
            raise Decided(*reasons.cannot_start(run.problem))
        return run.results

    def _run_steadily(self, purpose: str, tree: Tree, only: Sequence[str] = ()) -> tuple[Results, list[Failure]]:
        """A failure is flaky only if the same whole command then passes."""
        first = self._run(purpose, tree, only=only)
        before = comparing.as_renamed(self.before, first, self.harness.renamed)
        failures = comparing.new_failures(before, first)
        if not failures or first.problem or first.having(Status.BROKEN):
            return first, failures
        second = self._run(f"{purpose}, again", tree, only=only, repeat=1)
        if comparing.new_failures(before, second) or not first.names <= second.names:
            return first, failures
        self.findings.flaky += [failure.name for failure in failures]
        return second, []

    def _try(self, purpose: str, tree: Tree, cases: list[Case], repeat: int = 0) -> list[Case]:
        """Those of the cases that fail on this tree."""
        results = self._run(purpose, tree, only=sorted({case.file for case in cases} - {""}), repeat=repeat)
        failing = comparing.failing_in(results, cases)
        if results.problem and not failing:
            raise Decided(*reasons.no_proof(results.problem))
        self.findings.steps[-1].finding = f"{len(failing)} failed, as proof must" if failing else "none failed"
        return failing

    def _sight(self, purpose: str, tree: Tree, results: Results, bench: Bench) -> Sighting | None:
        """None if no test file is of a kind that can take the planted test."""
        paths = list(dict.fromkeys([*self.harness.related_tests(tree), *self.harness.test_code(tree)]))
        ran, name = {case.file for case in results.passed}, planting.name_for(tree)
        planted = planting.plant(tree, [path for path in paths if path in ran] or paths, name)
        if not planted:
            return None
        results = self._run(purpose, tree.with_files(planted), bench=bench, only=[*planted])
        sighting = planting.look_for(name, planted, results)
        self.findings.steps[-1].finding = sighting.value
        return sighting

    def _alter(self, notes: Iterable[tuple[Case, str]]) -> None:
        """A test that an earlier alteration names is not named again."""
        named = " ".join(alteration.text for alteration in self.findings.alterations)
        new = [(case, note) for case, note in notes if f"{case.family.replace('::', ' > ')} " not in named]
        self.findings.alterations += [Alteration(f"{case.name} {note}", case.file) for case, note in new[:MOST_NAMED]]
        if rest := new[MOST_NAMED:]:
            self.findings.alterations.append(Alteration(f"The same holds for {counted(len(rest), 'more test')}"))

    def _decide_if_altered(self) -> None:
        if self.findings.alterations:
            raise Decided(*reasons.ALTERED)

    def _failed(self, failures: list[Failure]) -> Decided:
        self.findings.failures = failures
        if failures[0].name == comparing.WHOLE_RUN:
            return Decided(Verdict.FAILED, failures[0].message)
        return Decided(*reasons.tests_fail(len(failures)))

    def _untrusted(self, sign: str, results: Results) -> Decided:
        return self._failed([comparing.whole_run_failure(reasons.untrusted(sign), results)])
