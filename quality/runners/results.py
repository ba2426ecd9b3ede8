"""What a test run found, whichever runner reported it."""

import re
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    BROKEN = "broken"  # A file or package that could not be loaded or compiled, so that its tests are missing.


@dataclass(frozen=True)
class Case:
    name: str
    title: str  # The name without its file or module, which a move leaves alone.
    status: str
    file: str = ""
    message: str = ""
    output: str = ""
    was_retried: bool = False  # It passed only when the runner itself ran it again.

    @property
    def family(self) -> str:
        """What the cases of one parameterised test share."""
        return re.sub(r"\[.*\]$", "", self.title, flags=re.DOTALL)

    @property
    def is_doctest(self) -> bool:
        return self.file.endswith((".py", ".rst", ".txt", ".md")) and "." in self.family

    @property
    def is_red(self) -> bool:
        return self.status in (Status.FAILED, Status.BROKEN)


@dataclass(frozen=True)
class Results:
    exit_code: int | None
    cases: tuple[Case, ...] = ()
    problem: str = ""  # Why the run says nothing: it was cut off, or its report is missing or unreadable.
    has_report: bool = True  # False for a suite that gives only an exit code.
    output: str = ""
    failed_builds: tuple[Case, ...] = ()  # Each is named after its step.
    is_report_missing: bool = False  # The command ended by itself, and left none.

    def having(self, status: Status) -> list[Case]:
        return [case for case in self.cases if case.status == status]

    @property
    def passed(self) -> list[Case]:
        return self.having(Status.PASSED)

    @property
    def red(self) -> list[Case]:
        return [case for case in self.cases if case.is_red]

    @property
    def names(self) -> set[str]:
        return {case.name for case in self.cases}

    @property
    def has_started(self) -> bool:
        return any(case.status != Status.BROKEN for case in self.cases)

    @property
    def counts(self) -> dict[str, int]:
        return {"passed": len(self.passed), "failed": len(self.red), "skipped": len(self.having(Status.SKIPPED))}

    @property
    def summary(self) -> str:
        tests = self.problem or (describe_counts(self.counts) if self.has_report else f"exit code {self.exit_code}")
        return f"the build failed; {tests}" if self.failed_builds else tests


def describe_counts(counts: dict[str, int]) -> str:
    return f"{counts['passed']} of {counts['passed'] + counts['failed']} passing"
