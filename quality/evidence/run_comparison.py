"""Compares two test runs. A test is identified by its name and, after a move, by its title."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from quality.evidence.syntax import with_renames
from quality.evidence.verdicts import Failure, FailureKind
from quality.runners.results import Case, Results, Status

TAIL_CHARACTERS = 6000
WHOLE_RUN = "the test run"
OWN_FAILURE_CODES = range(1, 126)  # Higher ones are the shell's, for a missing command or a signal.


def as_renamed(before: Results, after: Results, renamed: Mapping[str, str]) -> Results:
    """The base's results, under the names that QUAD's own rename gave its tests."""
    names = after.names

    def rename(case: Case) -> Case:
        new = replace(case, name=with_renames(case.name, renamed), title=with_renames(case.title, renamed))
        return new if case.name not in names and new.name in names else case

    return replace(before, cases=tuple(map(rename, before.cases))) if renamed else before


def _new_among(cases: Iterable[Case], old: Iterable[Case], before: Results, after: Results) -> list[Case]:
    """The cases that are none of the old ones, even allowing for moved files and shifted parameter ids."""
    cases, old, known, present = list(cases), list(old), before.names, after.names
    names, old_names = {case.name for case in cases}, {case.name for case in old}
    moved = Counter(case.title for case in old if case.name not in present)
    shifted = Counter((case.file, case.family) for case in old if case.family != case.title and case.name not in names)
    sizes_before, sizes_after = (Counter((case.file, case.family) for case in run.cases) for run in (before, after))
    found = []
    for case in (case for case in cases if case.name not in old_names):
        family = case.file, case.family
        if case.name not in known and moved[case.title]:
            moved[case.title] -= 1
        elif shifted[family] and sizes_before[family] != sizes_after[family]:
            shifted[family] -= 1
        else:
            found.append(case)
    return found


def newly_failing(before: Results, after: Results) -> list[Case]:
    return _new_among(after.red, before.red, before, after)


def newly_skipped(before: Results, after: Results) -> list[Case]:
    """Tests that ran on the base. A new test or case that is skipped takes nothing away."""
    old, new = ([case for case in run.cases if case.status != Status.SKIPPED] for run in (before, after))
    names, files = {case.name for case in old}, {case.file for case in old}
    fewer = Counter(case.family for case in old) - Counter(case.family for case in new)
    # A new case may take an old one's id.
    grown = Counter(case.family for case in after.cases) - Counter(case.family for case in before.cases)
    return [
        case
        for case in _new_among(after.having(Status.SKIPPED), before.having(Status.SKIPPED), before, after)
        if fewer[case.family] or (case.name in names and not grown[case.family]) or case.name in files
    ]


def whole_run_failure(message: str, results: Results) -> Failure:
    return Failure(
        WHOLE_RUN, f"{message[0].upper()}{message[1:]}.", results.output[-TAIL_CHARACTERS:], kind=FailureKind.RUN
    )


def new_failures(before: Results, after: Results) -> list[Failure]:
    """By the report and by the exit code, since either may be the one that knows."""
    known = {step.name for step in before.failed_builds}
    if steps := [step for step in after.failed_builds if step.name not in known]:
        return [
            Failure(f"the build ({step.name})", step.message, step.output, kind=FailureKind.BUILD) for step in steps
        ]
    if after.problem:
        return [whole_run_failure(after.problem, after)]
    if red := newly_failing(before, after):
        return [Failure(case.name, case.message, case.output, case.file) for case in red]
    has_nothing_to_run = after.has_report and not after.passed
    if after.exit_code and not after.red and not has_nothing_to_run and (not before.exit_code or before.red):
        unexplained = ", though its report shows no failure" if after.has_report else ""
        return [whole_run_failure(f"the command ended with exit code {after.exit_code}{unexplained}", after)]
    return []


def _unmatched(old: Iterable[Case], new: Iterable[Case], key: Callable[[Case], str]) -> tuple[list[Case], list[Case]]:
    """Pair old cases with new ones that have the same key. Return those of each that are left over."""
    spare: dict[str, list[Case]] = {}
    for case in new:
        spare.setdefault(key(case), []).append(case)
    left = [case for case in old if not (spare.get(key(case)) and spare[key(case)].pop())]
    return left, [case for cases in spare.values() for case in cases]


def vanished(before: Results, after: Results, *, has_same_tests: bool) -> list[Case]:
    """The base's tests that are in the later report under no name at all."""
    old, new = _unmatched(
        (case for case in before.cases if case.status != Status.BROKEN), after.cases, lambda case: case.name
    )
    old, new = _unmatched(old, new, lambda case: case.family)
    if has_same_tests:  # Then a new title can only have been built from the source's data.
        old, new = _unmatched(old, new, lambda case: case.file)
    skipped_files = {case.file for case in after.having(Status.SKIPPED) if case.name == case.file}
    return [case for case in old if case.status != Status.SKIPPED and case.file not in skipped_files]


def newly_passing(before: Results, after: Results) -> list[Case]:
    """With every case of a test that has gained some, because the new one may have taken an old one's id."""
    passed = {case.name for case in before.passed}
    new = _new_among(after.passed, before.passed, before, after)
    grown = {(case.file, case.family) for case in new if case.family != case.title and case.name not in passed}
    names = {case.name for case in new}
    return [case for case in after.passed if case.name in names or (case.file, case.family) in grown]


def _failed_to_build(results: Results) -> bool:
    """The runner gave up by itself before any report. A run that was cut off or killed says nothing of the code."""
    return results.is_report_missing and results.exit_code in OWN_FAILURE_CODES


def failing_in(results: Results, cases: Iterable[Case]) -> list[Case]:
    """Those of the cases that fail in this run, or that it could not compile or load."""
    red, names = {case.name for case in results.red}, results.names
    unloaded = {case.file for case in results.having(Status.BROKEN)}

    def is_unloaded(case: Case) -> bool:
        # Some runners do not say which file a test, or a failure to load, belongs to.
        may_be_its_file = unloaded and (not case.file or unloaded & {case.file, ""} or not results.has_started)
        return case.name not in names and bool(_failed_to_build(results) or may_be_its_file)

    return [case for case in cases if case.name in red or is_unloaded(case)]
