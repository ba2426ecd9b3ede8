"""Runs a suite's checks on a change. Only the findings that the base does not have count."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gitops.git.trees import Tree
from indexing.languages import PathIndex
from quad.core.text import counted, one_line
from quality.evidence.findings import RunLog
from quality.evidence.harness import Harness
from quality.evidence.syntax import with_renames
from quality.evidence.verdicts import CheckResult, CheckStatus, Failure, FailureKind
from quality.runners.suite import Check, is_among
from quality.suites.models import SuiteRun

MAX_SHOWN_FINDINGS = 50
COMMAND_NOT_FOUND = (126, 127)
_FILE_NAME = re.compile(r"[\w@.+/\[\]-]*\w\.\w+")
_POSITION = re.compile(r"\s*\d+:\d+\s")  # Below a line that holds only the file's name, as ESLint prints.
_NOT_A_FINDING = re.compile(r": note: |^\s*\d+:\d+\s+warning\s|^\s*(?:File \"|at )")


@dataclass(frozen=True)
class Finding:
    file: str
    text: str

    def key(self, moved_from: Mapping[str, str], renamed: Mapping[str, str]) -> tuple[str, str]:
        """What stays the same when lines are added above it, or its file is moved."""
        name = re.escape(posixpath.basename(self.file)) if self.file else "(?!)"
        words = re.sub(r"\d[\d.]*(?: ?[mµ]?s\b)?", "0", re.sub(rf"\S*{name}", "", self.text))
        return moved_from.get(self.file, self.file), " ".join(with_renames(words, renamed).split())


def read_findings(output: str, tree: Tree, folder: str) -> list[Finding]:
    """The lines that name one of the repository's files or, where none does, all of them."""
    index, findings, heading = PathIndex(tree), [], ""

    def file_in(line: str) -> str:
        for name in _FILE_NAME.findall(line):
            name = name.rpartition("/work/")[2]
            places = (posixpath.normpath(posixpath.join(start, name)) for start in (folder, ""))
            if path := next((place for place in places if place in index), ""):
                return path
        return ""

    lines = [line.rstrip() for line in output.splitlines() if line.strip() and not _NOT_A_FINDING.search(line)]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if heading and _POSITION.match(line):
            findings.append(Finding(heading, f"{heading}:{one_line(line)}"))
        elif (file := file_in(line)) and line.startswith("/") and len(line.split()) == 1 and "eslint" not in following:
            heading = file
        elif file:
            findings.append(Finding(file, line.strip()))
    return findings or [Finding("", line.strip()) for line in lines]


def _new_findings(harness: Harness, before: SuiteRun, after: SuiteRun) -> list[Finding]:
    found = read_findings(after.output, harness.tree, harness.suite.folder)
    if before.exit_code == 0:
        return found or [Finding("", f"It ends with exit code {after.exit_code}")]
    differences = harness.base.differences(harness.tree, find_renames=True)
    moved_from = {row.path: row.old_path for row in differences}
    old = read_findings(before.output, harness.base, harness.suite.folder)
    known = Counter(finding.key({}, harness.renamed) for finding in old)
    exact, new = Counter(old), []
    # Of two alike, the one that stands where it stood is the old one.
    for finding in sorted(found, key=lambda finding: finding not in exact):
        key = finding.key(moved_from, harness.renamed)
        known[key] -= 1
        new += [finding] * (known[key] < 0)
    return new


def _judge(log: RunLog, harness: Harness, check: Check) -> tuple[CheckStatus, str, list[Finding]]:
    after = log.check(check, harness.with_change)
    if after.exit_code == 0:
        return CheckStatus.PASSED, "no findings", []
    before = log.check(check, harness.base, on_base=True)
    if before.exit_code is None or before.exit_code in COMMAND_NOT_FOUND:
        return CheckStatus.NOT_RUN, before.problem or "the command was not found", []
    new = [Finding("", after.problem)] if after.exit_code is None else _new_findings(harness, before, after)
    if new:
        return (
            CheckStatus.FAILED,
            counted(len(new), "new finding") if new[0].file else "fails only with the change",
            new,
        )
    return CheckStatus.FAILS_ON_BASE, "fails without the change too, and has no new finding", []


def _concerns(check: Check, harness: Harness) -> bool:
    paths = (path for path in harness.parts if harness.suite.is_governed_by(path))
    return any(not check.only_for or is_among(check.only_for, path) for path in paths)


def run_checks(log: RunLog, harness: Harness) -> Iterator[tuple[CheckResult, list[Failure]]]:
    for check in (check for check in harness.suite.checks if _concerns(check, harness)):
        status, summary, new = _judge(log, harness, check)
        by_file: dict[str, list[str]] = {}
        for finding in new:
            by_file.setdefault(finding.file, []).append(finding.text)
        failures = [
            Failure(
                f"{check.title}: {file}" if file else check.title,
                one_line("; ".join(texts[:3]))[:500],
                "\n".join([f"$ {check.command}", *texts[:MAX_SHOWN_FINDINGS]]),
                file,
                FailureKind.CHECK,
            )
            for file, texts in by_file.items()
        ]
        yield CheckResult(str(harness.suite), check.title, check.command, status, summary), failures
