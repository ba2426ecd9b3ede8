"""Puts a change to one suite: which runs are needed, in which order, and what they add up to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gitops.trees import Tree
from quality.evidence import comparing, planting
from quality.evidence.alterations import find_alterations
from quality.evidence.gutting import gutted_trees
from quality.evidence.harness import Harness
from quality.evidence.planting import Sighting
from quality.evidence.verdicts import Alteration, Failure, Verdict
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
    awaited_setup: dict[str, object] | None = None


class Decided(Exception):
    """No further run could change the verdict."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        self.verdict, self.reason = verdict, reason


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _is_doctest(case: Case) -> bool:
    return case.file.endswith((".py", ".rst", ".txt", ".md")) and "." in case.family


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
            self._run_the_base_tests()
            self._note_what_no_longer_runs()
            self._decide_if_altered()
            self._look_for_proof(can_trust_report)
        except Decided as decided:
            self.findings.verdict, self.findings.reason = decided.verdict, decided.reason
        return self.findings

    def _run(
        self, purpose: str, tree: Tree, *, bench: Bench | None = None, only: Sequence[str] = (), repeat: int = 0
    ) -> Results:
        bench = bench or self.bench
        step = f"Running {bench.suite}: {purpose[0].lower()}{purpose[1:]}"
        run = bench.run(tree, step, only=only if self.is_large else (), repeat=repeat)
        self.findings.steps.append(Step("Set-up" if run.is_failed_setup else purpose, run, run.summary))
        if run.is_failed_setup:
            raise Decided(
                Verdict.NOT_RUN,
                f"The tests could not start, because {run.problem}. Check the set-up on the repository's Tests tab.",
            )
        return run.results

    def _conclude_step(self, finding: str) -> None:
        self.findings.steps[-1].finding = finding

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

    def _fail(self, message: str, results: Results) -> Decided:
        self.findings.failures = [comparing.whole_run_failure(message, results)]
        return Decided(Verdict.FAILED, self.findings.failures[0].message)

    def _run_the_base(self) -> None:
        before = self._run("Before the change", self.harness.base, bench=self.base_bench)
        self.is_large = self.findings.steps[-1].run.seconds > LARGE_SUITE_SECONDS
        reported = frozenset(case.file for case in before.cases if case.file and not _is_doctest(case))
        self.harness = replace(self.harness, reported_files=reported)
        self.findings.alterations = find_alterations(
            self.harness, {case.file for case in before.cases if _is_doctest(case)}
        )
        if before.exit_code in COMMAND_NOT_FOUND and not before.cases:
            before = replace(
                before, problem=f"the command was not found or could not be run (exit code {before.exit_code})"
            )
        elif before.has_report and not before.has_started and not self.harness.test_code(self.harness.base):
            before = Results(0)  # The change may bring the first tests.
        if before.problem:
            raise Decided(
                Verdict.NOT_RUN,
                f"The tests cannot start even without this change: {before.problem}. Check the set-up on the repository's Tests tab.",
            )
        self.before = self.findings.before = before

    def _run_the_change(self, quick: bool) -> None:
        tree, only = self.harness.with_change, []
        if quick and self.is_large:
            holding_tests = {case.file for case in self.before.cases}
            only = [
                path
                for path in self.harness.related_tests(tree)
                if path in holding_tests or planting.plant(tree, [path], "x")
            ]
            self.findings.is_final = self.bench.command_for(only) == self.bench.command_for([])
        purpose = (
            "With the change"
            if self.findings.is_final
            else f"With the change, {_count(len(only), 'related test file')} only"
        )
        after, failures = self._run_steadily(purpose, tree, only)
        self.after = self.findings.after = after
        self.before = comparing.as_renamed(self.before, after, self.harness.renamed)
        self.findings.coverage_percent = self.findings.steps[-1].run.coverage_percent
        if not after.has_report and self.before.exit_code and after.exit_code:
            raise Decided(
                Verdict.NOT_RUN, "The command fails with and without this change, and gives no result for single tests."
            )
        if not after.has_started and self.before.has_started and not self.harness.test_code(tree):
            self._decide_if_altered()
        if failures:
            self.findings.failures = failures
            is_whole_run = failures[0].name not in after.names
            reason = (
                failures[0].message
                if is_whole_run
                else f"{_count(len(failures), 'test')} failed that did not fail before."
            )
            raise Decided(Verdict.FAILED, reason)
        if after.has_report and not (after.has_started or self.before.has_started):
            raise Decided(
                Verdict.NOT_RUN,
                "No test could start, with or without this change. Check the set-up on the repository's Tests tab.",
            )
        if not self.findings.is_final:
            self._decide_if_altered()
            raise Decided(Verdict.UNPROVEN, "The related tests pass. The whole suite has not run yet.")

    def _sight(self, purpose: str, tree: Tree, results: Results, bench: Bench) -> Sighting | None:
        """None if no test file is of a kind that can take the planted test."""
        paths = list(dict.fromkeys([*self.harness.related_tests(tree), *self.harness.test_code(tree)]))
        ran = {case.file for case in results.passed} - {""}
        name = planting.name_for(tree)
        planted = planting.plant(tree, [path for path in paths if path in ran] or paths, name)
        if not planted:
            return None
        sighting = planting.look_for(
            name, self._run(purpose, tree.with_files(planted), bench=bench, only=list(planted))
        )
        self._conclude_step(
            "it failed, as it must" if sighting is Sighting.FAILED else f"it was reported as {sighting.name.lower()}"
        )
        return sighting

    def _plant_a_failure(self) -> bool:
        """Return whether the runner has been seen to report a failure."""
        sighting = self._sight("With a planted test that must fail", self.harness.with_change, self.after, self.bench)
        if sighting is Sighting.FAILED:
            return True
        if sighting is not Sighting.PASSED:
            is_skipping = sighting is Sighting.SKIPPED or (self.after.having(Status.SKIPPED) and not self.after.passed)
            if is_skipping or (sighting is None and self.findings.alterations):
                self._note_what_no_longer_runs()
                self._decide_if_altered()
            # A command may select tests in a way that leaves the planted one out. That is no fault of the change.
            usual = self._sight(
                "Before the change, with a planted test", self.harness.base, self.before, self.base_bench
            )
            if usual is not Sighting.FAILED and (usual or not sighting):
                return False
        what = "was reported as passing" if sighting is Sighting.PASSED else "was not reported as failing"
        raise self._fail(
            f"the report cannot be trusted: a planted test that must fail {what}. Something ends the run early, or tampers with the runner or its report",
            self.after,
        )

    def _alter(self, texts: Sequence[tuple[str, str]]) -> None:
        more = (
            [(f"The same holds for {_count(len(texts) - MOST_NAMED, 'more test')}", "")]
            if len(texts) > MOST_NAMED
            else []
        )
        self.findings.alterations += [Alteration(*row) for row in [*texts[:MOST_NAMED], *more]]

    def _run_the_base_tests(self) -> None:
        results, failures = self.after, []
        if self.harness.with_base_tests != self.harness.with_change and (
            self.before.cases or not self.before.has_report
        ):
            results, failures = self._run_steadily(
                "The change, under the base's own tests", self.harness.with_base_tests
            )
        if failures:
            self._alter(
                [
                    (f"As the base has it, {row.name} fails with this change: {row.message}", row.file)
                    for row in failures
                ]
            )
            return
        families = {(case.file, case.family) for case in results.cases}
        for case in comparing.vanished(self.before, results, has_same_tests=True):
            is_from_source = (
                (case.file, case.family) in families or _is_doctest(case) or case.file in self.harness.parts
            )
            if not (is_from_source or self.findings.alterations):
                raise self._fail(
                    f"the report cannot be trusted: {case.name} is missing from it, so the run ended early", results
                )

    def _note_what_no_longer_runs(self) -> None:
        named = " ".join(alteration.text for alteration in self.findings.alterations)
        has_same_tests = self.harness.with_base_tests == self.harness.with_change or not self.findings.alterations
        gone = comparing.vanished(self.before, self.after, has_same_tests=False)
        if gone and has_same_tests:
            base_tests = self.bench.run(
                self.harness.with_base_tests, f"Running {self.bench.suite}: the base's own tests"
            ).results
            retitled = (
                {case.name for case in self.before.cases}
                - {case.name for case in comparing.vanished(self.before, base_tests, has_same_tests=True)}
                - base_tests.names
            )
            gone = [case for case in gone if case.name not in retitled]
        notes = [(case, "no longer runs") for case in gone]
        notes += [(case, "is skipped or expected to fail") for case in comparing.newly_skipped(self.before, self.after)]
        self._alter(
            [
                (f"{case.name} {note}", case.file)
                for case, note in notes
                if f"{case.family.replace('::', ' > ')} " not in named
            ]
        )

    def _decide_if_altered(self) -> None:
        if self.findings.alterations:
            raise Decided(
                Verdict.TESTS_ALTERED,
                "Nothing fails, but the tests are not the ones that the base has, or they run differently. That may be intended: read each alteration before you approve.",
            )

    def _look_for_proof(self, can_trust_report: bool) -> None:
        if not self.after.has_report:
            raise Decided(
                Verdict.UNPROVEN,
                "The command succeeds, but an exit code cannot show which tests ran. Have it write JUnit XML to {report}.",
            )
        if not can_trust_report:
            raise Decided(
                Verdict.UNPROVEN,
                "Nothing fails, but this suite's command does not run a planted test, so its report could not be checked.",
            )
        proofs = [
            case for case in comparing.newly_passing(self.before, self.after) if case.name not in self.findings.flaky
        ]
        if not proofs or self.harness.without_change == self.harness.with_change:
            raise Decided(
                Verdict.UNPROVEN,
                "The existing tests still pass, but none passes only with this change. Add a test that fails without it.",
            )
        only = sorted({case.file for case in proofs} - {""})
        # A test that failed on the base must fail there twice, or it may just be flaky.
        repeat = int(self.harness.without_change == self.harness.base)
        proofs = comparing.failing_in(
            self._run("The new tests, without the change", self.harness.without_change, only=only, repeat=repeat),
            proofs,
        )
        self._conclude_step(f"{len(proofs)} failed, as proof must" if proofs else "none of them failed")
        if not proofs:
            raise Decided(
                Verdict.UNPROVEN,
                "The new tests pass without this change too, so they do not prove it. Add one that fails without it.",
            )
        self.findings.proofs = [case.name for case in self._needing_the_changed_code(proofs, only)]
        number = len(self.findings.proofs)
        raise Decided(
            Verdict.VERIFIED,
            f"The existing tests still pass, and {_count(number, 'test')} pass{'es' * (number == 1)} only with this change.",
        )

    def _needing_the_changed_code(self, proofs: list[Case], only: Sequence[str]) -> list[Case]:
        trees = gutted_trees(self.harness)
        for tree in trees:
            needing = comparing.failing_in(self._run("With the changed functions disabled", tree, only=only), proofs)
            self._conclude_step(f"{len(needing)} failed, as proof must" if needing else "the new tests still passed")
            if needing:
                return needing
        if trees:
            raise Decided(
                Verdict.UNPROVEN,
                "The new tests still pass when the changed functions are disabled, so they do not exercise them.",
            )
        return proofs
