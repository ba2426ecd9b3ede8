"""`go test`."""

import json
import re
from collections import defaultdict
from contextlib import suppress

from quality.runners.programs import Program, Runtime, register_programs
from quality.runners.project import DETECTORS, Detector, Project
from quality.runners.registry import Ecosystem, Runner, keywords_of, register
from quality.runners.reports import case_of
from quality.runners.results import Case, Status
from quality.runners.suite import Check, Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.versions import admits, find_runtime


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
                cases.append(case_of("", re.sub(r"/(.*)", r"[\1]", test), status, detail, place=package))
                has_failed_test |= {package} if status == Status.FAILED else set()
            elif status == Status.FAILED and package not in has_failed_test:
                cases.append(case_of("", "", Status.BROKEN, f"{plain}\n{detail}", place=package))
    return cases


GO_RUNTIME = Program("go", "go|gofmt", package="go-nocgo", default="1.25", aliases=("golang",))
GO = Ecosystem((".go",), "go.mod go.sum go.work", "")
GO_TEST = Runner(
    "Go",
    GO,
    r"\bgo test\b|\bgotestsum\b",
    select_tests=lambda titles: ["-run", f"^({'|'.join(keywords_of(titles))})$"],
    prints_results=r"\bgo test\b.* -json\b",
    read_output=read_go_output,
)


def _go(project: Project) -> Suite:
    module, manifest = project.text("go.mod"), project.path("go.mod")
    pins = [(version, manifest) for version in re.findall(r"^toolchain go([\d.]+)", module, re.MULTILINE)]
    least = "".join(re.findall(r"^go (1\.\d{1,3})", module, re.MULTILINE)[:1]) or "1.0"
    if admits(">=1.21", least):  # Before that, the line named the language's version and not a toolchain's.
        pins.append((least, manifest))
    formatting = [
        call.source for call in project.calls if re.search(r"\bgo ?fmt|gofumpt|goimports|golangci", call.line)
    ]
    formatting += [project.path(path) for path in project.paths() if path.startswith(".golangci.")]
    checks = [Check("gofmt", "! gofmt -l . | grep -v ^vendor/", source) for source in formatting[:1]]
    checks.append(Check("go vet", "go vet ./...", manifest))
    has_cgo = "go-sqlite3" in module or any(path.endswith((".c", ".h", "cgo.go")) for path in project.paths())
    suite = Suite(
        project.folder,
        GO_TEST,
        "go mod download && { go test -run=NONE ./...; go vet ./...; true; }",  # This fills the build cache.
        "go test -json -count=1 ./...",
        runtimes=(find_runtime(project, GO_RUNTIME, pins, (f">={least}", "")), *[Runtime("compilers")] * has_cgo),
        checks=tuple(checks),
        variables=(("CGO_ENABLED", "1"), ("CC", "gcc")) * has_cgo,
        lock_file=project.path("go.sum") if "go.sum" in project else "",
    )
    return with_surroundings(project, suite, module)


register_programs(GO_RUNTIME)
register(GO, GO_TEST)
DETECTORS.append(Detector(("go.mod",), _go))
