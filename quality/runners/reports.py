"""Reads runners' reports: JUnit XML, the JSON of Jest and Mocha, and the formats that other modules register."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from indexing.languages import PathIndex
from quality.runners.results import Case, Status
from quality.runners.suite import Suite

_COVERAGE = re.compile(r"^(?:TOTAL\s.*?([\d.]+)%\s*$|All files\s*\|\s*([\d.]+))|coverage: ([\d.]+)% of", re.MULTILINE)
_LOAD_FAILURES = re.compile(r"collection failure|Failed to import test module")
_TEST_FILE = re.compile(r"\.[cm]?[jt]sx?$")
_FAILED_WORDS = {"fail", "failed", "failure", "error", "errored", "timeout", "timedout", "crashed"}
_SKIPPED_WORDS = {"disabled", "notrun", "not_run", "skip", "skipped", "ignored", "suppressed", "pending", "todo"}


class UnreadableReport(ValueError):
    pass


class Files:
    """Finds a test's file from what a report calls it."""

    def __init__(self, suite: Suite, paths: Iterable[str]) -> None:
        self._suite = suite
        self._index = PathIndex(path for path in paths if suite.holds(path))

    def named(self, name: str) -> str:
        if not (name := name.removeprefix("./")):
            return ""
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


def case_of(file: str, title: str, status: Status, detail: str = "", *, place: str = "", message: str = "") -> Case:
    name = "::".join(filter(None, [file or place, title])) or "(no name)"
    first_line = next((line.strip() for line in detail.splitlines() if line.strip()), "")
    return Case(name, title or name, status, file, message or first_line, detail)


def _junit_case(element: ElementTree.Element, groups: list[str], files: Files) -> Case:
    title, classname = element.get("name", ""), element.get("classname", "")
    problems = [child for child in element if child.tag in ("failure", "error")]
    skips = [child for child in element if child.tag == "skipped"]
    # GoogleTest, CTest and others say in an attribute what became of a test.
    stated = {element.get(name, "").lower() for name in ("status", "result")}
    is_red, is_skipped = problems or stated & _FAILED_WORDS, skips or stated & _SKIPPED_WORDS
    status = Status.FAILED if is_red else Status.SKIPPED if is_skipped else Status.PASSED
    message = next((child.get("message", "") for child in problems + skips), "")
    detail = "\n".join(filter(None, (child.text for child in problems)))
    if _LOAD_FAILURES.search(message) or (problems and classname.endswith("._FailedTest")):
        cause = [line.removeprefix("E ").strip() for line in detail.strip().splitlines()[-1:]]
        file = files.of_class(title)[0]
        return case_of(file, "", Status.BROKEN, detail, place=title, message="".join(cause) or message)
    if _TEST_FILE.search(title) and (file := files.named(title)):  # Vitest and Node.js, for a whole file.
        return case_of(file, "", Status.BROKEN if problems else status, detail, message=message)
    if not classname and (file := files.of_class(title)[0]):  # pytest, for a module that was skipped.
        return case_of(file, "", status, detail, message=message)
    file, classes = (files.named(classname), "") if _TEST_FILE.search(classname) else files.of_class(classname)
    if classname == "test" and not file:  # Node.js names no class, and nests its groups.
        classname, title = "", " > ".join([*groups, title])
    title = "::".join(filter(None, [classes or classname.partition("$")[2], title]))
    case = case_of(
        file or files.named(element.get("file", "")), title, status, detail, place=classname, message=message
    )
    return replace(case, was_retried=any(child.tag in ("flakyFailure", "flakyError") for child in element))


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
            case = case_of(file, title, statuses.get(status, Status.SKIPPED), "\n".join(test["failureMessages"] or []))
            yield replace(case, was_retried=test.get("invocations", 1) > 1)
        if result["status"] == "failed" and all(test["status"] != "failed" for test in tests):
            detail = result["message"].replace("● Test suite failed to run", "")
            yield case_of(file, "", Status.BROKEN, detail, place=result["name"])


def _mocha_cases(report: Any, files: Files) -> Iterator[Case]:
    for key, status in (("passes", Status.PASSED), ("pending", Status.SKIPPED), ("failures", Status.FAILED)):
        for test in report[key]:
            title = " > ".join(filter(None, [test["fullTitle"].removesuffix(test["title"]).strip(), test["title"]]))
            detail, message = (str(test["err"].get(part, "")) for part in ("stack", "message"))
            case = case_of(files.named(test.get("file") or ""), title, status, detail, message=message)
            yield replace(case, was_retried=bool(test.get("currentRetry")))


# By a key that only that runner's JSON has, and by the name of the root element.
JSON_READERS: dict[str, Callable[[Any, Files], Iterator[Case]]] = {"testResults": _jest_cases, "passes": _mocha_cases}
XML_READERS: dict[str, Callable[[ElementTree.Element, Files], Iterator[Case]]] = dict.fromkeys(
    ("testsuite", "testsuites"), lambda root, files: _junit_cases(root, [], files)
)


def read_report(content: bytes, files: Files) -> list[Case]:
    try:
        if content.lstrip().startswith(b"{"):
            report = json.loads(content)
            if not (keys := JSON_READERS.keys() & report.keys()):
                raise ValueError("it is JSON of no runner that QUAD knows")
            return list(JSON_READERS[min(keys)](report, files))
        root = ElementTree.fromstring(content)
        if not (read := XML_READERS.get(root.tag.rpartition("}")[2])):
            raise ValueError(f"it starts with <{root.tag[:40]}>")
        return list(read(root, files))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ElementTree.ParseError) as error:
        raise UnreadableReport(str(error)) from error


def _is_rerun(earlier: Case, later: Case, exit_code: int | None) -> bool:
    """Two tests may have one title, but not one function's name. Nor does a runner succeed while a test fails."""
    if later.file.endswith(".py"):  # pytest-rerunfailures reports a failed try as if it had passed.
        return True
    is_function = later.name != later.title and re.fullmatch(r"[\w:]+(\(\))?", later.family)
    return earlier.is_red and (exit_code == 0 or bool(is_function and not _TEST_FILE.search(later.file)))


def with_distinct_names(cases: Iterable[Case], exit_code: int | None) -> list[Case]:
    """A test that was run again is one test, and so are a failure and its teardown's error. Namesakes are numbered."""
    kept: list[Case] = []
    last: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for case in cases:
        earlier = kept[last[case.name]] if case.name in last else None
        if earlier and "on teardown" in case.message:
            kept[last[case.name]] = earlier if earlier.is_red else replace(case, name=earlier.name)
        elif earlier and _is_rerun(earlier, case, exit_code):
            is_hidden = earlier.is_red and case.status == Status.SKIPPED
            kept[last[case.name]] = earlier if is_hidden else replace(case, name=earlier.name, was_retried=True)
        else:
            seen[case.name] += 1
            last[case.name] = len(kept)
            kept.append(case if seen[case.name] == 1 else replace(case, name=f"{case.name} ({seen[case.name]})"))
    return kept


def read_coverage(output: str) -> float | None:
    """Go gives a figure for each package and none for the whole, so several figures make none."""
    figures = ["".join(groups) for groups in _COVERAGE.findall(output)]
    with suppress(ValueError):
        return float(figures[0]) if len(figures) == 1 and float(figures[0]) <= 100 else None
    return None
