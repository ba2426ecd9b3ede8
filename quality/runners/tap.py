"""Reads the Test Anything Protocol, as tape, AVA, node-tap and Bats print it."""

import re
from dataclasses import dataclass, field

from quality.runners.reports import case_of
from quality.runners.results import Case, Status

_POINT = re.compile(r"( *)(not )?ok\b(?: \d+)?(?: -)? ?(.*?)(?: # (?i:(skip|todo)).*| # time=.*)?")
_SUMMARY = re.compile(r"(?:tests|pass|fail|skip|todo) +\d+|ok")


@dataclass
class _Test:
    title: str
    status: Status = Status.SKIPPED
    detail: list[str] = field(default_factory=list)

    def add(self, status: Status) -> None:
        if self.status != Status.FAILED and status != Status.SKIPPED:
            self.status = status


def _read(output: str, *, is_named_by_comments: bool) -> list[Case]:
    tests: list[_Test] = []
    groups: dict[int, str] = {}
    for line in output.splitlines():
        if subtest := re.fullmatch(r"( *)# Subtest: (.*)", line):
            groups[len(subtest[1])] = subtest[2]
        elif is_named_by_comments and line.startswith("# ") and not _SUMMARY.fullmatch(line[2:]):
            tests.append(_Test(line[2:].removeprefix("SKIP ")))
        elif point := _POINT.fullmatch(line):
            if not (is_named_by_comments and tests):
                outer = (title for depth, title in sorted(groups.items()) if depth < len(point[1]))
                tests.append(_Test(" > ".join([*outer, point[3]])))
            tests[-1].add(Status.SKIPPED if point[4] else Status.FAILED if point[2] else Status.PASSED)
            tests[-1].detail += [point[3]] if point[2] else []
        elif tests and tests[-1].status == Status.FAILED and line.startswith((" ", "#")):
            tests[-1].detail.append(line)
    cases = [case_of("", test.title, test.status, "\n".join(test.detail)) for test in tests]
    if cases and (not re.search(r"^1\.\.\d+", output, re.MULTILINE) or re.search(r"^Bail out!", output, re.MULTILINE)):
        cases.append(case_of("", "", Status.BROKEN, output[-3000:], place="the rest", message="the run ended early"))
    return cases


def read_tap(output: str) -> list[Case]:
    """Each test point is a test."""
    return _read(output, is_named_by_comments=False)


def read_tape(output: str) -> list[Case]:
    """tape's points are assertions, and a comment names the test that they belong to."""
    return _read(output, is_named_by_comments=True)
