"""Verifies a change against one suite: which runs are needed, in which order, and the verdict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from gitops.git.trees import Tree
from gitops.mirrors.checkouts import Omission
from quad.core.text import counted
from quality.environments.setups import SetupFailed
from quality.evidence import canary, reasons, run_comparison
from quality.evidence.alterations.checks import check_alterations
from quality.evidence.alterations.detection import find_alterations
from quality.evidence.alterations.side_effects import has_only_contained_additions
from quality.evidence.blame import Blame
from quality.evidence.blockers import unusable_tests
from quality.evidence.canary import CanaryResult
from quality.evidence.checks import COMMAND_NOT_FOUND, run_checks
from quality.evidence.findings import BaseUnusable, Findings, InstallFailed, RunLog, VerdictReached, selection_of
from quality.evidence.harness import Harness, Part
from quality.evidence.proof import ProofSearch
from quality.evidence.reachability import Reachability
from quality.evidence.verdicts import WHOLE_SUITE, WITH_THE_CHANGE, Alteration, Blocker, Failure, FailureKind
from quality.runners.results import Case, Results, Status
from quality.suites.long_runs import LONG_RUN_SECONDS
from quality.suites.suite_runner import ALL_TESTS, Selection, SuiteRunner

NARROWED_FROM_SECONDS = 3  # A shorter suite is mostly its runner's start, so narrowing it saves nothing.
MAX_CANARY_FILES_WHEN_NARROWED = 2
MIN_PROOF_SECONDS = 120
MAX_NAMED = 20


class SuiteVerification:
    blame: Blame

    def __init__(
        self,
        base_runner: SuiteRunner,
        suite_runner: SuiteRunner,
        base: Tree,
        tree: Tree,
        renamed: Mapping[str, str],
        withheld: Sequence[Omission],
    ) -> None:
        self.suite, self.withheld = suite_runner.suite, withheld
        self.harness = Harness(suite_runner.suite, base, tree, renamed)
        self.findings = Findings()
        self.log = RunLog(base_runner, suite_runner, tree, self.findings.steps)
        self.after = Results(0)
        self.added_setup: list[Alteration] = []
        self.base_seconds = 0.0

    @property
    def before(self) -> Results:
        return run_comparison.as_renamed(self.blame.before, self.after, self.harness.renamed)

    @property
    def is_narrowed(self) -> bool:
        return self.base_seconds > NARROWED_FROM_SECONDS

    def verify(self, *, quick: bool) -> Findings:
        findings = self.findings
        decided = self._decided_by(lambda: self._run_the_tests(quick)) if self.suite.test_command else self._untested()
        can_run = not any(step.run.is_failed_setup for step in findings.steps)
        if can_run and not any(failure.kind == FailureKind.BUILD for failure in findings.failures):
            decided = self._decided_by(lambda: self._run_the_checks(decided))
        findings.verdict, findings.reason = decided.verdict, decided.reason
        return findings

    def _decided_by(self, runs: Callable[[], VerdictReached]) -> VerdictReached:
        try:
            return runs()
        except BaseUnusable as unusable:
            self._note_unusable_suite(unusable.cause)
            return unusable
        except InstallFailed as failed:
            return self._judge_install(failed)
        except VerdictReached as other:
            return other

    def _untested(self) -> VerdictReached:
        self.findings.alterations = check_alterations(self.harness)
        return VerdictReached(*(reasons.ALTERED if self.findings.alterations else reasons.ONLY_CHECKS))

    def _run_the_tests(self, quick: bool) -> VerdictReached:
        self._run_the_base()
        self._run_the_change(quick)
        can_trust_report = self._run_the_canary()
        self._note_what_no_longer_runs(self._run_the_base_tests())
        self._note_blockers()
        return self._conclusion(can_trust_report)

    def _run_the_checks(self, so_far: VerdictReached) -> VerdictReached:
        """After failed tests too, so that one fix can mend both."""
        failures = []
        for result, found in run_checks(self.log, self.harness):
            self.findings.checks.append(result)
            failures += found
        if not failures:
            return so_far
        self.findings.is_set_aside = False
        return self._failed([*self.findings.failures, *failures])

    def _run_the_base(self) -> None:
        harness = self.harness
        before = self.log.run("Before the change", harness.base, on_base=True)
        self.base_seconds = self.log.last.run.seconds
        test_files = frozenset(case.file for case in before.cases if case.file and not case.is_doctest)
        self.harness = replace(harness, reported_files=test_files)
        found = find_alterations(self.harness, {case.file for case in before.cases if case.is_doctest})
        self.findings.alterations = [alteration for alteration in found if not alteration.is_added_setup]
        self.added_setup = [alteration for alteration in found if alteration.is_added_setup]
        if before.exit_code in COMMAND_NOT_FOUND and not before.cases:
            raise BaseUnusable("the command was not found, or could not be run")
        if not before.has_started and harness.test_code(harness.tree) and not harness.test_code(harness.base):
            before = replace(before, exit_code=0, cases=(), problem="")  # The change brings the first tests.
        if before.problem:
            builds = (f"the build failed ({step.message})" for step in before.failed_builds)
            raise BaseUnusable(next(builds, before.problem))
        self.findings.before = before
        self.blame = Blame(self.log, self.harness, self.findings, self.log.last.run, before)

    def _run_the_change(self, quick: bool) -> None:
        tree, purpose, suite_runner = self.harness.with_change, WITH_THE_CHANGE, self.log.suite_runner
        is_quick = quick and self.base_seconds > LONG_RUN_SECONDS
        related = canary.files_with_tests(tree, self.harness.related_tests(tree)) if is_quick else []
        if suite_runner.command_for(Selection(related)) != suite_runner.command_for(ALL_TESTS):
            self.findings.is_final = False
            purpose += f", {counted(len(related), 'related test file')} only"
        first = len(self.log.steps)
        after, failures = self.blame.run(purpose, tree, Selection(related))
        self.after = self.findings.after = after
        before = self.findings.before = self.before
        self.findings.coverage_percent = self.log.steps[first].run.coverage_percent
        self.findings.flaky += [case.name for case in after.passed if case.was_retried]
        if failures and failures[0].kind == FailureKind.BUILD:
            raise self._failed(failures)
        if not after.has_report and before.exit_code and after.exit_code:
            raise BaseUnusable(reasons.ALWAYS_FAILS)
        if not after.has_started and before.has_started and not self.harness.test_code(tree):
            self._decide_if_altered()  # Every test was deleted, and some runners then write no report.
        if failures:
            raise self._failed(failures)
        if after.has_report and not (after.has_started or before.has_started):
            raise BaseUnusable(
                next((f"{case.name} cannot load ({case.message})" for case in after.red), reasons.NO_CASES)
            )
        if not self.findings.is_final:
            self._decide_if_altered()
            raise VerdictReached(*reasons.ONLY_RELATED)

    def _run_the_canary(self) -> bool:
        """Return whether the runner has been seen to report a failure."""
        result = self._canary_result("With a planted test that must fail", self.harness.with_change, self.after)
        if result is CanaryResult.FAILED:
            return True
        skips_everything = self.after.having(Status.SKIPPED) and not self.after.passed
        if result in (CanaryResult.SKIPPED, None) or (result is CanaryResult.MISSING and skips_everything):
            self._alter((case, "is skipped") for case in run_comparison.newly_skipped(self.before, self.after))
            if result is not None:
                self._decide_if_altered()
        # A command may select tests in a way that leaves the canary out. That is no fault of the change.
        usual = self._canary_result(
            "Before the change, with a planted test", self.harness.base, self.before, on_base=True
        )
        if usual is result or (usual not in (CanaryResult.FAILED, None) and result is not CanaryResult.PASSED):
            return False
        if result is None:
            self._decide_if_altered()
        what = "was reported as passing" if result is CanaryResult.PASSED else "was not reported as failing"
        raise self._untrusted(f"a planted test that must fail {what}", self.after)

    def _run_the_base_tests(self) -> Results:
        results, tree, known = self.after, self.harness.with_base_tests, len(self.findings.alterations)
        if tree != self.harness.with_change and (self.before.cases or not self.before.has_report):
            results, failures = self._under_the_base_tests(tree)
            self.findings.alterations += [
                Alteration(f"As the base has it, {one.name} fails with this change: {one.message}", one.file)
                for one in failures[:MAX_NAMED]
            ]
        if len(self.findings.alterations) > known:
            self.findings.alterations += self.added_setup
        families = {(case.file, case.family) for case in results.cases}
        for case in run_comparison.vanished(self.before, results, has_same_tests=True):
            is_made_by_source = (case.file, case.family) in families or case.is_doctest
            if not (is_made_by_source or self.findings.alterations):
                raise self._untrusted(f"{case.name} is missing from it", results)
        excused = {case.name for case in self.after.passed} & {case.name for case in self.before.red}
        still_red = [case for case in results.red if case.name in excused and case.name not in self.findings.flaky]
        self._alter((case, "passes only with the changed test files") for case in still_red)
        return results

    def _under_the_base_tests(self, tree: Tree) -> tuple[Results, list[Failure]]:
        """Where the change only adds tests that keep to themselves, the other files' results hold for this run too."""
        purpose = "The change, under the base's own tests"
        is_plain = self.is_narrowed and not (self.findings.alterations or self.added_setup) and self.after.has_report
        if not (is_plain and has_only_contained_additions(self.harness)):
            return self.blame.run(purpose, tree)
        files = [path for path in self.harness.changed(Part.TESTS) if path in tree]
        old = [case for case in self.after.cases if case.name in self.before.names]
        if not files:
            return replace(self.after, cases=tuple(old)), []
        only = selection_of([case for case in self.before.cases if case.file in files] or list(self.before.cases))
        results = self.log.run(purpose, tree, Selection(files) if self.suite.selects_files else only)
        if run_comparison.new_failures(self.before, results):  # They may only need the other files' tests.
            return self.blame.run(purpose, tree)
        return replace(results, cases=(*results.cases, *(one for one in old if one.name not in results.names))), []

    def _note_what_no_longer_runs(self, under_base_tests: Results) -> None:
        before = self.before
        lost = {case.name for case in run_comparison.vanished(before, under_base_tests, has_same_tests=True)}
        retitled_by_source = before.names - under_base_tests.names - lost
        gone = run_comparison.vanished(before, self.after, has_same_tests=False)
        self._alter((case, "no longer runs") for case in gone if case.name not in retitled_by_source)
        self._alter(
            (case, "is skipped or expected to fail") for case in run_comparison.newly_skipped(before, self.after)
        )

    def _note_blockers(self) -> None:
        omissions = [*self.withheld, *(Omission(**row) for step in self.log.steps for row in step.run.omissions)]
        cases = unusable_tests(self.before, self.after, omissions, Reachability(self.harness))
        self._block((case.name, case.message) for case in cases if case.name not in self.findings.flaky)

    def _note_unusable_suite(self, cause: str) -> None:
        """Nobody can accept it for a change to the suite's own code, since then nothing would have been tested."""
        reach, tests = Reachability(self.harness), self.harness.test_code(self.harness.tree)
        if not any(self.harness.is_own_code(path) for path in self.harness.parts):
            self._block([(WHOLE_SUITE, cause)] * (not tests or any(map(reach.includes, tests))))
            self.findings.is_set_aside = not self.findings.blockers

    def _block(self, causes: Iterable[tuple[str, str]]) -> None:
        accepted = self.log.suite_runner.setup.repository.accepted_failures.filter(suite_key=self.suite.key)
        names = set(accepted.values_list("name", flat=True))
        self.findings.blockers = [
            Blocker(self.suite.key, str(self.suite), name, cause) for name, cause in causes if name not in names
        ]

    def _conclusion(self, can_trust_report: bool) -> VerdictReached:
        findings = self.findings
        if findings.blockers:
            decided = VerdictReached(*reasons.blocked_by(findings.blockers))
        elif not self.after.has_report:
            decided = VerdictReached(*reasons.ONLY_EXIT_CODE)
        elif not self.after.passed:
            decided = VerdictReached(*reasons.NOTHING_PASSES)
        elif not can_trust_report:
            decided = VerdictReached(*reasons.CANARY_UNUSABLE)
        else:
            # Without the change, or with its functions disabled, a test may never end.
            self.log.seconds = max(MIN_PROOF_SECONDS, round(5 * max(step.run.seconds for step in findings.steps)))
            try:
                findings.proofs = ProofSearch(
                    self.log, self.harness, findings, self.before, self.after, self.is_narrowed
                ).find()
                decided = VerdictReached(*reasons.proven_by(len(findings.proofs)))
            except VerdictReached as unproven:
                decided = unproven
        return VerdictReached(*reasons.ALTERED) if findings.alterations else decided

    def _judge_install(self, failed: InstallFailed) -> VerdictReached:
        """The base's set-up is tried again first, because the registry may be down."""
        if self.log.suite_runner is self.log.base_runner or failed.run.exit_code is None:
            return failed
        try:
            self.log.base_runner.prepare(afresh=True)
        except SetupFailed:
            return failed
        return self._failed(
            [Failure("the install", failed.run.problem, failed.run.output[-6000:], kind=FailureKind.BUILD)]
        )

    def _canary_result(
        self, purpose: str, tree: Tree, results: Results, *, on_base: bool = False
    ) -> CanaryResult | None:
        """None if no test file is of a kind that can take the canary."""
        paths = list(dict.fromkeys([*self.harness.related_tests(tree), *self.harness.test_code(tree)]))
        ran, name = {case.file for case in results.passed}, canary.name_for(tree)
        paths = [path for path in paths if path in ran] or paths
        changed = sum(path in self.harness.parts for path in paths)
        most = max(changed, MAX_CANARY_FILES_WHEN_NARROWED) if self.is_narrowed else canary.MAX_FILES
        if not (canary_files := canary.add_canary(tree, paths, name, min(most, canary.MAX_FILES))):
            return None
        titles = [] if self.suite.selects_files else canary.titles_in(canary_files.values(), name)
        only = Selection([*canary_files], titles) if self.is_narrowed else ALL_TESTS
        result = canary.find_result(
            name, canary_files, self.log.run(purpose, tree.with_files(canary_files), only, on_base=on_base)
        )
        self.log.last.finding = result.value
        return result

    def _alter(self, notes: Iterable[tuple[Case, str]]) -> None:
        """A test that an earlier alteration names is not named again."""
        named = {alteration.subject for alteration in self.findings.alterations}
        found = (Alteration(f"{case.name} {note}", case.file, case.family.replace("::", " > ")) for case, note in notes)
        new = [alteration for alteration in found if alteration.subject not in named]
        self.findings.alterations += new[:MAX_NAMED]
        if rest := new[MAX_NAMED:]:
            self.findings.alterations.append(Alteration(f"The same holds for {counted(len(rest), 'more test')}"))

    def _decide_if_altered(self) -> None:
        if self.findings.alterations:
            raise VerdictReached(*reasons.ALTERED)

    def _failed(self, failures: list[Failure]) -> VerdictReached:
        self.findings.failures = failures
        return VerdictReached(*reasons.failing(failures))

    def _untrusted(self, sign: str, results: Results) -> VerdictReached:
        return self._failed([run_comparison.whole_run_failure(reasons.untrusted(sign), results)])
