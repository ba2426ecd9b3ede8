"""What QUAD knows about each test runner. File patterns are written as in .gitignore."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Ecosystem:
    extensions: tuple[str, ...]
    dependency_files: str
    # Files that decide which tests run and how. manifests.py has those that hold other settings as well.
    configuration_files: str


PYTHON = Ecosystem(
    (".py",),
    "*requirements*.txt **/requirements/*.txt constraints*.txt pyproject.toml setup.py setup.cfg Pipfile "
    "Pipfile.lock poetry.lock uv.lock pdm.lock",
    "pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc noxfile.py manage.py runtests.py *.pyc "
    "sitecustomize.py usercustomize.py *.dist-info/ *.egg-info/ .venv/ venv/",
)
JAVASCRIPT = Ecosystem(
    (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    "package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml",
    "jest.* jest-* vitest.* vite.config.* babel.config.* .babelrc* .swcrc .mocharc* setupTests.* .npmrc .yarnrc* "
    "node.config.json node_modules/",
)
JVM = Ecosystem(
    (".java", ".kt"),
    "pom.xml *.gradle *.gradle.kts gradle.lockfile *.versions.toml gradle-wrapper.properties",
    ".mvn/ mvnw gradlew gradle.properties buildSrc/ junit-platform.properties testng.xml "
    "**/META-INF/services/org.junit* **/java/org/junit/ **/java/junit/ **/java/org/opentest4j/",
)
GO = Ecosystem((".go",), "go.mod go.sum go.work", "")
RUST = Ecosystem((".rs",), "Cargo.toml Cargo.lock", ".cargo/ nextest.toml rust-toolchain*")
ECOSYSTEMS = (PYTHON, JAVASCRIPT, JVM, GO, RUST)


def _stems(files: Sequence[str]) -> list[str]:
    return [PurePosixPath(file).stem for file in files]


def _as_paths(files: Sequence[str]) -> list[str]:
    return [f"./{file}" for file in files]


@dataclass(frozen=True)
class Runner:
    title: str
    ecosystem: Ecosystem
    recognised_by: str  # In a command.
    # The arguments that narrow a command to some test files, and those that then narrow it to one test.
    select_files: Callable[[Sequence[str]], list[str]] | None = None
    select_test: Callable[[str], list[str]] = lambda title: []

    def narrowed(self, command: str, files: Sequence[str], title: str = "") -> str:
        """The command as it is, if adding arguments to it would not reach the runner."""
        is_direct = re.search(rf"{self.recognised_by}|npm test .*-- ", command) and not re.search(
            r"[;&|<>\n#]", command
        )
        if not (files and self.select_files and is_direct):
            return command
        return f"{command} {shlex.join([*self.select_files(files), *(self.select_test(title) if title else [])])}"


def _by_keyword(title: str) -> list[str]:
    return ["-k", re.split(r"\W+", title.partition("[")[0])[-1]]


def _by_pattern(title: str) -> list[str]:
    return ["-t", re.sub(r"[^\w ]", ".", title.rpartition(" > ")[2])]


PYTEST = Runner("pytest", PYTHON, r"\bpy\.?test\b", _as_paths, _by_keyword)
DJANGO = Runner(
    "Django",
    PYTHON,
    r"\b(?:manage\.py|django-admin) test\b",
    lambda files: [file.removesuffix(".py").replace("/", ".") for file in files],
    _by_keyword,
)
JEST = Runner(
    "Jest",
    JAVASCRIPT,
    r"\b(?:jest|react-scripts test)\b",
    lambda files: ["--runTestsByPath", *_as_paths(files)],
    _by_pattern,
)
VITEST = Runner("Vitest", JAVASCRIPT, r"\bvitest\b", _as_paths, _by_pattern)
NODE = Runner("Node.js", JAVASCRIPT, r"\bnode\b.*--test\b")
MAVEN = Runner(
    "Maven",
    JVM,
    r"\bmvnw?\b",
    lambda files: [f"-Dtest={','.join(_stems(files))}", "-Dsurefire.failIfNoSpecifiedTests=false"],
)
GRADLE = Runner("Gradle", JVM, r"\bgradlew?\b")
GO_TEST = Runner("Go", GO, r"\bgo test\b|\bgotestsum\b")
CARGO = Runner("Cargo", RUST, r"\bcargo\b")
RUNNERS = (PYTEST, DJANGO, JEST, VITEST, NODE, MAVEN, GRADLE, GO_TEST, CARGO)


def runner_in(command: str) -> Runner | None:
    return next((runner for runner in RUNNERS if re.search(runner.recognised_by, command)), None)
