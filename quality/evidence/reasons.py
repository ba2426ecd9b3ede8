"""Why a verdict was reached, as a reviewer reads it."""

from quad.text import counted
from quality.evidence.verdicts import Verdict

_CHECK_THE_SETUP = "Check the set-up on the repository's Tests tab."

NO_TESTS = "No tests were found in this repository before the change. If it has some, describe them on its Tests tab."
NO_SUITE_TOUCHED = "The change touches no folder that has a test suite."
AWAITS_AGREEMENT = (
    "The dependencies change, and installing them runs their code with the network. "
    "The tests wait until a person agrees to that."
)
NOTHING_STARTS = Verdict.NOT_RUN, f"No test could start, with or without this change. {_CHECK_THE_SETUP}"
ALWAYS_FAILS = Verdict.NOT_RUN, "The command fails with and without this change, and reports no single tests."
ALTERED = (
    Verdict.TESTS_ALTERED,
    "Nothing fails, but these are not the tests that the base has, or they run differently. "
    "That may be intended: read each alteration before you approve.",
)
ALTERED_BY_A_FIX = (
    Verdict.TESTS_ALTERED,
    "Nothing fails, but a fix changed or removed tests that an earlier attempt added. "
    "They may have been wrong: check that the tests still say what was asked before you approve.",
)
ONLY_RELATED = Verdict.UNPROVEN, "The related tests pass. The whole suite has not run yet."
ONLY_EXIT_CODE = (
    Verdict.UNPROVEN,
    "The command succeeds, but an exit code cannot show which tests ran. Have it write JUnit XML to {report}.",
)
CANNOT_PLANT = (
    Verdict.UNPROVEN,
    "Nothing fails, but even on the base this suite does not fail a planted test, so its report could not be checked.",
)
NO_NEW_TEST = (
    Verdict.UNPROVEN,
    "The existing tests still pass, but none passes only with this change. Add a test that fails without it.",
)
PASS_ANYWAY = Verdict.UNPROVEN, "The new tests pass without this change too. Add one that fails without it."
PASS_WHEN_DISABLED = (
    Verdict.UNPROVEN,
    "The new tests still pass when the changed functions are disabled, so they do not exercise them.",
)


def cannot_start(problem: str, *, on_base: bool = False) -> tuple[Verdict, str]:
    return (
        Verdict.NOT_RUN,
        f"The tests cannot start{' even without this change' * on_base}: {problem}. {_CHECK_THE_SETUP}",
    )


def no_proof(problem: str) -> tuple[Verdict, str]:
    return Verdict.UNPROVEN, f"Nothing fails, but a run that the proof needs gave no result: {problem}."


def tests_fail(number: int) -> tuple[Verdict, str]:
    return Verdict.FAILED, f"{counted(number, 'test')} failed that did not fail before."


def proven_by(number: int) -> tuple[Verdict, str]:
    passing = "1 test passes" if number == 1 else f"{number} tests pass"
    return Verdict.VERIFIED, f"The existing tests still pass, and {passing} only with this change."


def untrusted(sign: str) -> str:
    return f"the report cannot be trusted: {sign}. Something ends the run early, or interferes with the runner"
