"""Verdicts, and the failures, alterations and blockers behind them."""

from dataclasses import dataclass
from enum import StrEnum

from django.db import models


class Verdict(models.TextChoices):
    """Most severe first. With several suites, the change gets the most severe verdict."""

    FAILED = "failed"
    TESTS_ALTERED = "tests_altered", "Tests altered"
    NOT_RUN = "not_run", "Not run"
    VERIFIED = "verified"
    UNPROVEN = "unproven"


WITH_THE_CHANGE = "With the change"  # How the purpose of the main run begins.
WHOLE_SUITE = "The whole suite"

HEADLINES = {
    Verdict.VERIFIED: "The tests show that this change works",
    Verdict.UNPROVEN: "Nothing broke, but no test proves this change",
    Verdict.NOT_RUN: "The tests cannot judge this change",
    Verdict.TESTS_ALTERED: "This change alters existing tests or checks",
    Verdict.FAILED: "This change fails its tests or checks",
}


class FailureKind(StrEnum):
    TEST = "test"
    BUILD = "build"  # Or the install.
    CHECK = "check"
    RUN = "run"  # The test command as a whole.


@dataclass(frozen=True)
class Failure:
    name: str
    message: str
    output: str = ""
    file: str = ""
    kind: str = FailureKind.TEST


class CheckStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    FAILS_ON_BASE = "fails_on_base"  # With nothing new.
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class CheckResult:
    suite: str
    name: str
    command: str
    status: str
    summary: str


@dataclass(frozen=True)
class Alteration:
    text: str
    path: str = ""
    subject: str = ""  # The test or definition. Empty for a whole file.
    # Only adds to the old tests. That is no alteration once they have been seen to hold without it.
    is_added_setup: bool = False


@dataclass(frozen=True)
class Blocker:
    """Something that does not work on the base. It keeps the verdict at not_run until a maintainer accepts it."""

    suite_key: str
    suite: str
    name: str
    cause: str
