"""The words in which a change is judged."""

from dataclasses import dataclass

from django.db import models


class Verdict(models.TextChoices):
    """From the gravest down: of several suites, the gravest speaks for the change."""

    FAILED = "failed"
    TESTS_ALTERED = "tests_altered", "Tests altered"
    NOT_RUN = "not_run", "Not run"
    VERIFIED = "verified"
    UNPROVEN = "unproven"


WITH_THE_CHANGE = "With the change"  # How the purpose of the main run begins.

HEADLINES = {
    Verdict.VERIFIED: "The tests show that this change works",
    Verdict.UNPROVEN: "Nothing broke, but no test proves this change",
    Verdict.NOT_RUN: "This change has not been tested",
    Verdict.TESTS_ALTERED: "The tests pass, but this change alters them",
    Verdict.FAILED: "This change fails its tests",
}


@dataclass(frozen=True)
class Failure:
    name: str
    message: str
    output: str = ""
    file: str = ""


@dataclass(frozen=True)
class Alteration:
    text: str
    path: str = ""
