"""Finds the tests that pass only with a change, and makes sure that this is neither chance nor a missing name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gitops.git.trees import Tree
from quad.core.text import counted
from quality.evidence import reasons, run_comparison
from quality.evidence.canary import files_with_tests
from quality.evidence.definitions import SourceChanges, words_in
from quality.evidence.findings import Findings, RunLog, VerdictReached, files_of, selection_of
from quality.evidence.harness import Harness, Part
from quality.evidence.mutation import mutated_trees
from quality.runners.results import Case, Results
from quality.suites.suite_runner import ALL_TESTS, Selection

# Fresh runs on each side, beside the first two. A test that fails half the time gets through 1 time in 64 if it is
# new, and 1 in 1,024 if it failed on the base, which is how an old flaky test looks.
CONFIRMATIONS = 2
CONFIRMATIONS_OF_OLD_TESTS = 4
WITHOUT_THE_CHANGE = "The new tests, without the change"


@dataclass
class ProofSearch:
    log: RunLog
    harness: Harness
    findings: Findings
    before: Results
    after: Results
    is_narrowed: bool
    _can_narrow: bool = False
    _reason: str = reasons.PASS_ANYWAY

    @cached_property
    def _source(self) -> SourceChanges:
        return SourceChanges(self.harness)

    def find(self) -> list[str]:
        """Raises VerdictReached, with the reason, if there are none."""
        tree, candidates = self.harness.without_change, self._candidates()
        if not candidates or tree == self.harness.with_change or self._source.is_only_comments:
            raise VerdictReached(*reasons.unproven(reasons.NO_NEW_TEST))
        new = set(run_comparison.newly_passing(self.before, self.after)) if self.is_narrowed else set()
        # The new tests nearly always settle it, and are few enough to be run by name.
        for group in filter(None, ([one for one in candidates if (one in new) == is_new] for is_new in (True, False))):
            if proofs := self._proofs_among(group):
                return [case.name for case in proofs]
        raise VerdictReached(*reasons.unproven(self._reason))

    def _proofs_among(self, candidates: list[Case]) -> list[Case]:
        tree, is_by_name = self.harness.without_change, self.is_narrowed and not self.harness.suite.selects_files
        only, self._can_narrow = selection_of(candidates) if is_by_name else self._holding(candidates), False
        results = self.log.run(WITHOUT_THE_CHANGE, tree, only, rerun=int(tree == self.harness.base))
        if failing := self._noted(results, candidates):
            failing = self._passing_alone(failing)
        found = (self._confirmed(cases, old_code) for cases, old_code in self._by_old_code(failing, results))
        return next(filter(None, found), [])

    def _candidates(self) -> list[Case]:
        """New tests, those that failed, and those that may have gained assertions or rows of data."""
        changed, new = set(self.harness.changed(Part.TESTS)), set(run_comparison.newly_passing(self.before, self.after))
        is_shared = bool(changed - {case.file for case in (*self.before.cases, *self.after.cases)})
        is_inline = any(path.endswith(".rs") for path in self.harness.parts)
        touched = changed | {
            case.file for case in self.after.cases if case.is_doctest and case.file in self.harness.parts
        }
        cases = (case for case in self.after.passed if case in new or case.file in touched or is_shared or is_inline)
        return [case for case in cases if case.name not in self.findings.flaky]

    def _by_old_code(self, cases: list[Case], results: Results) -> Iterator[tuple[list[Case], Tree]]:
        """Tests that need the change, each group with a tree that lacks it and on which they fail."""
        source, red = self._source, {case.name: case for case in results.red}
        lacking_a_name = [
            case
            for case in cases
            if source.new_names and (case.name not in red or source.new_names & words_in(red[case.name].message))
        ]
        if others := [case for case in cases if case not in lacking_a_name]:
            yield self._needing_the_changed_code(others), self.harness.without_change
        if not lacking_a_name:
            return
        self._reason = reasons.ONLY_NEW_NAMES
        if source.alters_behaviour:
            tree = source.with_old_behaviour
            if failing := self._failing(
                "The new tests, with the new names but the old behaviour", tree, lacking_a_name
            ):
                yield self._needing_the_changed_code(failing), tree
        trees = mutated_trees(self.harness, only=source.standalone_names)
        for tree in trees:
            yield self._failing("The new tests, with the new functions disabled", tree, lacking_a_name), tree
        if not source.alters_behaviour and source.has_tested_data:
            known = {case.name for case in self.before.passed}
            yield [case for case in lacking_a_name if case.name not in known], self.harness.without_change

    def _needing_the_changed_code(self, cases: list[Case]) -> list[Case]:
        trees = mutated_trees(self.harness)
        for tree in trees:
            if failing := self._failing("The new tests, with the changed functions disabled", tree, cases):
                return failing
        self._reason = reasons.PASS_WHEN_DISABLED
        return [] if trees else cases

    def _passing_alone(self, cases: list[Case]) -> list[Case]:
        """Shows that the runner finds them by name, and that they do not need the other tests."""
        results = self.log.run(
            "The new tests alone, with the change", self.harness.with_change, self._by_name(cases), rerun=2
        )
        self._can_narrow = {case.name for case in cases} <= {case.name for case in results.passed}
        return cases

    def _confirmed(self, cases: list[Case], old_code: Tree) -> list[Case]:
        was_red = {case.name for case in self.before.red}
        is_suspect = not self._can_narrow or any(case.name in was_red for case in cases)
        for rerun in range(2, 2 + (CONFIRMATIONS_OF_OLD_TESTS if is_suspect else CONFIRMATIONS)):
            if not cases:
                break
            steady = self._failing("Confirming the proof, without the change", old_code, cases, rerun)
            if steady and (rerun > 2 or not self._can_narrow):  # The first was their run alone.
                purpose, tree = "Confirming the proof, with the change", self.harness.with_change
                passed = self.log.run(purpose, tree, self._selection(steady), rerun=rerun + 1).passed
                steady = [
                    case for case in steady if any(one.name == case.name and not one.was_retried for one in passed)
                ]
            if flaky := [case.name for case in cases if case not in steady]:
                self.findings.flaky += flaky
                self._reason = reasons.FLAKY_PROOF
            cases = steady
        return cases

    def _selection(self, cases: list[Case]) -> Selection:
        return self._by_name(cases) if self._can_narrow else self._holding(cases)

    def _holding(self, cases: list[Case]) -> Selection:
        """Their whole files, since they have not been seen to pass alone."""
        if not self.is_narrowed:
            return ALL_TESTS
        # Some reports name no file, but a new test is in one that changed.
        tree = self.harness.tree
        is_new = not any(case.file or case.name in self.before.names for case in cases)
        changed = (
            files_with_tests(tree, (one for one in self.harness.changed(Part.TESTS) if one in tree)) if is_new else []
        )
        return Selection(changed) if changed else files_of(cases)

    def _by_name(self, cases: list[Case]) -> Selection:
        named = selection_of(cases)
        return Selection(named.files or self._holding(cases).files, named.titles)

    def _failing(self, purpose: str, tree: Tree, cases: list[Case], rerun: int = 0) -> list[Case]:
        return self._noted(self.log.run(purpose, tree, self._selection(cases), rerun=rerun), cases)

    def _noted(self, results: Results, cases: list[Case]) -> list[Case]:
        """Those of the cases that fail in the last run."""
        failing = run_comparison.failing_in(results, cases)
        if results.problem and not failing:
            raise VerdictReached(*reasons.no_proof(results.problem))
        self.log.last.finding = f"{counted(len(failing), 'test')} failed, as expected" if failing else "none failed"
        return failing
