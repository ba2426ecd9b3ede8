"""Reads runners' reports: JUnit XML, Jest's JSON, `go test -json` and Cargo's output."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from indexing.languages import PathIndex
from quality.suites.results import Case, Status
from quality.suites.suite import Suite

_COVERAGE = re.compile(r"^(?:TOTAL\s.*?([\d.]+)%\s*$|All files\s*\|\s*([\d.]+))|coverage: ([\d.]+)% of", re.MULTILINE)
_LOAD_FAILURES = re.compile(r"collection failure|Failed to import test module")
_TEST_FILE = re.compile(r"\.[cm]?[jt]sx?$")


class UnreadableReport(ValueError):
    pass


class Files:
    """Finds a test's file from what a report calls it."""

    def __init__(self, suite: Suite, paths: Iterable[str]) -> None:
        self._suite = suite
        self._index = PathIndex(path for path in paths if suite.holds(path))

    def named(self, name: str) -> str:
        if name.startswith("/"):
            return next((path for path in _endings(name) if path in self._index), "")
        path = self._suite.path(name)
        return path if path in self._index else min(self._index.ending_with(name), key=len, default="")

    def of_class(self, dotted: str) -> tuple[str, str]:
        """The file, and the classes inside it."""
        parts = dotted.partition("$")[0].split(".")
        for length in range(len(parts), 0, -1):
            for extension in (".py", ".java", ".kt"):
                if file := self.named("/".join(parts[:length]) + extension):
                    return file, "::".join(parts[length:])
        return "", ""


def _endings(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(1, len(parts)))


def _case(file: str, title: str, status: Status, detail: str = "", *, place: str = "", message: str = "") -> Case:
    name = "::".join(filter(None, [file or place, title])) or "(no name)"
    first_line = next((line.strip() for line in detail.splitlines() if line.strip()), "")
    return Case(name, title or name, status, file, message or first_line, detail)


def _junit_case(element: ElementTree.Element, groups: list[str], files: Files) -> Case:
    title, classname = element.get("name", ""), element.get("classname", "")
    # flakyFailure and flakyError are left out: they mean that Surefire's own rerun passed.
    problems = [child for child in element if child.tag in ("failure", "error")]
    skips = [child for child in element if child.tag == "skipped"]
    status = Status.FAILED if problems else Status.SKIPPED if skips else Status.PASSED
    message = next((child.get("message", "") for child in problems + skips), "")
    detail = "\n".join(filter(None, (child.text for child in problems)))
    if _LOAD_FAILURES.search(message) or (problems and classname.endswith("._FailedTest")):
        cause = [line.removeprefix("E ").strip() for line in detail.strip().splitlines()[-1:]]
        file = files.of_class(title)[0]
        return _case(file, "", Status.BROKEN, detail, place=title, message="".join(cause) or message)
    if _TEST_FILE.search(title) and (file := files.named(title)):  # Vitest and Node.js, for a whole file.
        return _case(file, "", Status.BROKEN if problems else status, detail, message=message)
    if not classname and (file := files.of_class(title)[0]):  # pytest, for a module that was skipped.
        return _case(file, "", status, detail, message=message)
    file, classes = (files.named(classname), "") if _TEST_FILE.search(classname) else files.of_class(classname)
    if classname == "test" and not file:  # Node.js names no class, and nests its groups.
        classname, title = "", " > ".join([*groups, title])
    title = "::".join(filter(None, [classes or classname.partition("$")[2], title]))
    return _case(file or files.named(element.get("file", "")), title, status, detail, place=classname, message=message)


def _junit_cases(element: ElementTree.Element, groups: list[str], files: Files) -> Iterator[Case]:
    for child in element:
        if child.tag == "testcase":
            yield _junit_case(child, groups, files)
        elif child.tag in ("testsuite", "testsuites"):
            yield from _junit_cases(child, [*groups, child.get("name", "")], files)


def _jest_cases(report: Any, files: Files) -> Iterator[Case]:
    statuses = {"passed": Status.PASSED, "failed": Status.FAILED}
    for result in report["testResults"]:
        file, tests = files.named(result["name"]), result["assertionResults"]
        for test in tests:
            title, status = " > ".join([*test["ancestorTitles"], test["title"]]), test["status"]
            yield _case(file, title, statuses.get(status, Status.SKIPPED), "\n".join(test["failureMessages"] or []))
        if result["status"] == "failed" and all(test["status"] != "failed" for test in tests):
            detail = result["message"].replace("● Test suite failed to run", "")
            yield _case(file, "", Status.BROKEN, detail, place=result["name"])


def read_report(content: bytes, files: Files) -> list[Case]:
    try:
        if content.lstrip().startswith(b"{"):
            return list(_jest_cases(json.loads(content), files))
        root = ElementTree.fromstring(content)
        if root.tag not in ("testsuite", "testsuites"):
            raise ValueError(f"it starts with <{root.tag[:40]}>")
        return list(_junit_cases(root, [], files))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ElementTree.ParseError) as error:
        raise UnreadableReport(str(error)) from error


def read_go_output(output: str) -> list[Case]:
    statuses = {"pass": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED}
    printed: dict[tuple[str, str], list[str]] = defaultdict(list)
    cases, has_failed_test = [], set()
    plain = "\n".join(line for line in output.splitlines() if not line.startswith("{"))  # Older compilers' errors.
    for line in output.splitlines():
        with suppress(ValueError, AttributeError):
            event = json.loads(line)
            package = str(event.get("Package") or event.get("ImportPath", "")).partition(" ")[0]
            test, status = str(event.get("Test", "")), statuses.get(str(event.get("Action")))
            if not str(event.get("Output", "")).startswith(("=== ", "--- ")):
                printed[package, test].append(str(event.get("Output", "")))
            detail = "".join(printed[package, test]) if status == Status.FAILED else ""
            if status and test:
                cases.append(_case("", re.sub(r"/(.*)", r"[\1]", test), status, detail, place=package))
                has_failed_test |= {package} if status == Status.FAILED else set()
            elif status == Status.FAILED and package not in has_failed_test:
                cases.append(_case("", "", Status.BROKEN, f"{plain}\n{detail}", place=package))
    return cases


def read_cargo_output(output: str) -> list[Case]:
    statuses = {"ok": Status.PASSED, "FAILED": Status.FAILED, "ignored": Status.SKIPPED}
    details = dict(re.findall(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)", output, re.MULTILINE | re.DOTALL))
    cases, target = [], ""
    for line in output.splitlines():
        if started := re.match(r"\s+(?:Running (?:unittests )?(\S+)|(Doc-tests \S+))", line):
            target = started[1] or started[2]
        elif test := re.match(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", line):
            title = re.sub(r" \(line \d+\)", "", test[1])
            cases.append(_case("", title, statuses[test[2]], details.get(test[1], ""), place=target))
    return cases


def with_distinct_names(cases: Iterable[Case]) -> list[Case]:
    """pytest reports a failure and its teardown's error as two cases. Other namesakes are separate tests."""
    kept: list[Case] = []
    seen: Counter[str] = Counter()
    for case in cases:
        if kept and kept[-1].name == case.name and "on teardown" in case.message:
            kept[-1] = kept[-1] if kept[-1].is_red else case
            continue
        seen[case.name] += 1
        kept.append(case if seen[case.name] == 1 else replace(case, name=f"{case.name} ({seen[case.name]})"))
    return kept


def read_coverage(output: str) -> float | None:
    """Go gives a figure for each package and none for the whole, so several figures make none."""
    figures = ["".join(groups) for groups in _COVERAGE.findall(output)]
    with suppress(ValueError):
        return float(figures[0]) if len(figures) == 1 and float(figures[0]) <= 100 else None
    return None
