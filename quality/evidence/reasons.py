"""Why a verdict was reached, as a reviewer reads it."""

from collections.abc import Sequence

from quad.core.text import counted
from quality.evidence.verdicts import Blocker, Failure, FailureKind, Verdict

_CHECK_THE_SETUP = "Check the set-up on the repository's Tests tab."

NO_TESTS = "No tests were found in this repository before the change. If it has some, describe them on its Tests tab."
AWAITS_AGREEMENT = (
    "The dependencies change, and installing them runs their code with the network. "
    "The tests wait until a person agrees to that."
)
NO_CASES = "the runner finds none"
ALWAYS_FAILS = "the command fails with and without the change, and reports no single tests"
NOTHING_PASSES = Verdict.NOT_RUN, f"No test passes, with or without this change. {_CHECK_THE_SETUP}"
ALTERED = (
    Verdict.TESTS_ALTERED,
    "No test has begun to fail, but the tests or checks are not those that the base has, or they run differently. "
    "That may be intended: read each alteration before you approve.",
)
ALTERED_BY_A_FIX = (
    Verdict.TESTS_ALTERED,
    "No test fails, but the model dropped or weakened a test of its own that had failed. "
    "It may have been wrong: check that the tests still say what was asked before you approve.",
)
ONLY_CHECKS = Verdict.UNPROVEN, "No check has a new finding, but there is no test here that QUAD can run."
ONLY_RELATED = Verdict.UNPROVEN, "No related test has begun to fail. The whole suite has not run yet."
ONLY_EXIT_CODE = (
    Verdict.UNPROVEN,
    "The command succeeds, but an exit code cannot show which tests ran. Have it write JUnit XML to {report}.",
)
CANARY_UNUSABLE = (
    Verdict.UNPROVEN,
    "QUAD added a test that must fail, and even without this change the suite did not report that, "
    "so its results cannot be checked.",
)
NO_NEW_TEST = "No test has begun to fail, but none passes only with this change."
PASS_ANYWAY = "The new tests pass without this change too."
PASS_WHEN_DISABLED = "The new tests still pass when the changed functions are disabled, so they do not exercise them."
ONLY_NEW_NAMES = (
    "The new tests fail on the base only because a name that they use is new. "
    "They pass with the old behaviour, or with the new functions disabled."
)
FLAKY_PROOF = "The tests that seemed to need this change are flaky: they gave another result when run again."


def unproven(why: str) -> tuple[Verdict, str]:
    return Verdict.UNPROVEN, f"{why} Add a test that fails without the change."


def cannot_start(problem: str, *, on_base: bool = False) -> tuple[Verdict, str]:
    return (
        Verdict.NOT_RUN,
        f"The tests cannot start{' even without this change' * on_base}: {problem}. {_CHECK_THE_SETUP}",
    )


def blocked_by(blockers: Sequence[Blocker]) -> tuple[Verdict, str]:
    first, *rest = blockers
    more = f", and so {'does 1 more' if len(rest) == 1 else f'do {len(rest):,} more'}" if rest else ""
    return (
        Verdict.NOT_RUN,
        f"{first.name} fails even without this change ({first.cause[:200].rstrip('.') or 'no cause given'}){more}. "
        "That could hide something that the change breaks.",
    )


def no_proof(problem: str) -> tuple[Verdict, str]:
    return (
        Verdict.UNPROVEN,
        f"No test has begun to fail, but a run that checks the new tests gave no result: {problem}.",
    )


def failing(failures: Sequence[Failure]) -> tuple[Verdict, str]:
    first = failures[0]
    checks = dict.fromkeys(one.name.removesuffix(f": {one.file}") for one in failures if one.kind == FailureKind.CHECK)
    tests = [one for one in failures if one.kind == FailureKind.TEST]
    reasons = {
        FailureKind.BUILD: f"The change breaks {first.name}: {first.message.rstrip('.')}.",
        FailureKind.RUN: first.message,
        FailureKind.TEST: f"{counted(len(tests), 'test')} failed that did not fail before.",
        FailureKind.CHECK: "",
    }
    found = f" Checks with new findings: {', '.join(checks)}." * bool(checks)
    return Verdict.FAILED, (reasons[FailureKind(first.kind)] + found).strip()


def proven_by(number: int) -> tuple[Verdict, str]:
    passing = "1 test passes" if number == 1 else f"{number:,} tests pass"
    return Verdict.VERIFIED, f"No test has begun to fail, and {passing} only with this change."


def already_failing(number: int) -> str:
    return f"{counted(number, 'test')} also {'fails' if number == 1 else 'fail'} without it."


def untrusted(sign: str) -> str:
    return f"the report cannot be trusted: {sign}. Something ends the run early, or interferes with the runner"
