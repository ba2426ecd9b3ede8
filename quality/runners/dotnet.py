"""`dotnet test`."""

import json
import re
import shlex
from collections.abc import Iterator
from xml.etree import ElementTree

from indexing.manifests import dig
from quality.runners.ci.workflows import text_of
from quality.runners.programs import Program, register_programs
from quality.runners.project import DETECTORS, Detector, Project
from quality.runners.registry import Ecosystem, Runner, keywords_of, register
from quality.runners.reports import XML_READERS, Files, case_of
from quality.runners.results import Case, Status
from quality.runners.suite import Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.versions import find_runtime

DOTNET_RUNTIME = Program("dotnet", package="dotnet-sdk", needs=("dotnet-aspnetcore",), default="8.0")
DOTNET = Ecosystem(
    (".cs",), "*.csproj Directory.*.props packages.lock.json nuget.config", "*.runsettings xunit.runner.json"
)
DOTNET_TEST = Runner(
    ".NET",
    DOTNET,
    r"\bdotnet test\b",
    select_tests=lambda titles: ["--filter", "|".join(keywords_of([title.partition("(")[0] for title in titles]))],
)


def _trx_cases(root: ElementTree.Element, files: Files) -> Iterator[Case]:
    statuses = {"Passed": Status.PASSED, "NotExecuted": Status.SKIPPED}
    for result in root.iterfind("{*}Results/{*}UnitTestResult"):
        detail = "\n".join(part.text or "" for part in result.iterfind("{*}Output/{*}ErrorInfo/*"))
        yield case_of("", result.get("testName", ""), statuses.get(result.get("outcome", ""), Status.FAILED), detail)


def _dotnet(project: Project) -> Suite | None:
    names = sorted(path for path in project.paths() if path.endswith((".sln", ".slnx", ".csproj")))
    text = project.text(*(name for name in names if name.endswith(".csproj")), "Directory.Build.props")
    if not re.search(r"Test\.Sdk|xunit|nunit|mstest", text, re.IGNORECASE):
        return None
    target = shlex.quote(min((name for name in names if "/" not in name), key=lambda name: name.endswith("proj")))
    sdk = text_of(dig(project.data("global.json", json.loads), "sdk.version"))
    frameworks = sorted(re.findall(r"\bnet(\d+\.\d)\b", text), key=float)[-1:]
    pins = [(sdk, project.path("global.json")), *((version, "TargetFramework") for version in frameworks)]
    suite = Suite(
        project.folder,
        DOTNET_TEST,
        f"dotnet restore {target}",
        f"dotnet test {target} --no-restore --logger trx",
        "**/TestResults/*.trx",
        runtimes=(find_runtime(project, DOTNET_RUNTIME, pins),),
    )
    return with_surroundings(project, suite, text)


register_programs(DOTNET_RUNTIME)
register(DOTNET, DOTNET_TEST)
XML_READERS["TestRun"] = _trx_cases
DETECTORS.append(Detector(("*.sln", "*.slnx", "*.csproj"), _dotnet, takes_in_nested=True))
