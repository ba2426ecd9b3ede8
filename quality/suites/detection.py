"""Finds a repository's suites from its files."""

import json
import posixpath
import re
import shlex
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from indexing.paths import PathKind, classify
from quality.suites import runners
from quality.suites.manifests import dig
from quality.suites.suite import POSTGRESQL, Suite

MOST_SUITES = 50
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_PYTHON_MARKERS = ("pytest.ini", "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt", "manage.py")
_REQUIREMENTS = re.compile(
    r"(?:(?:dev|tests?)[-_])?requirements(?:[-_/](?:base|common|dev|local|tests?|testing))?\.txt"
)
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_POSTGRESQL_DRIVERS = re.compile(r'psycopg|asyncpg|"pg"|org\.postgresql|jackc/pgx|lib/pq|tokio-postgres')


@dataclass(frozen=True)
class Project:
    """A folder that may be one."""

    files: Mapping[str, bytes]
    folder: str

    def __contains__(self, name: str) -> bool:
        return posixpath.join(self.folder, name) in self.files

    def text(self, *names: str) -> str:
        contents = (self.files.get(posixpath.join(self.folder, name), b"") for name in names)
        return "\n".join(content.decode(errors="replace") for content in contents)

    def data(self, name: str, parse: Callable[[str], Any]) -> Any:
        with suppress(ValueError, RecursionError):
            return parse(self.text(name))
        return {}

    def paths(self) -> Iterator[str]:
        prefix = f"{self.folder}/" if self.folder else ""
        return (path.removeprefix(prefix) for path in self.files if path.startswith(prefix))

    def and_above(self) -> Iterator["Project"]:
        yield self
        if self.folder:
            yield from Project(self.files, posixpath.dirname(self.folder)).and_above()

    def suite(self, runner: runners.Runner, setup: str, test: str, *, needs: str, reports: str = "") -> Suite:
        services = (POSTGRESQL,) if _POSTGRESQL_DRIVERS.search(needs) else ()
        return Suite(self.folder, runner, setup, test, reports, services)


def _strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | dict) else []


def _python_installs(project: Project) -> tuple[list[str], str]:
    """Arguments for each call of pip, and the text that names what they install."""
    requirements = sorted(path for path in project.paths() if _REQUIREMENTS.fullmatch(path))
    installs = [f"-r {path}" for path in requirements]
    pyproject = project.data("pyproject.toml", tomllib.loads)
    places = ["project.dependencies", "tool.poetry.dev-dependencies"]
    for group in _TEST_GROUPS:
        places += [f"project.optional-dependencies.{group}", f"dependency-groups.{group}"]
        places.append(f"tool.poetry.group.{group}.dependencies")
    if listed := [name for place in places for name in _strings(dig(pyproject, place))]:
        installs.append(shlex.join(dict.fromkeys(listed)))
    if "setup.py" in project:
        installs.append(f"-e '.[{','.join(_TEST_GROUPS)}]'")
    elif dig(pyproject, "build-system") and dig(pyproject, "tool.poetry.package-mode") is not False:
        installs.append("-e .")
    return installs, project.text(*requirements, "pyproject.toml", "setup.py", "setup.cfg")


def _python(project: Project) -> Suite | None:
    installs, needs = _python_installs(project)
    uses_pytest = "pytest" in needs or "pytest.ini" in project or "conftest.py" in project
    if not (uses_pytest or any(_PYTHON_TEST.search(path) for path in project.paths())):
        return None
    is_django = "manage.py" in project and not re.search("pytest[-_]django", needs)
    listed = project.text(*filter(_REQUIREMENTS.fullmatch, project.paths()))
    if is_django or not re.search(r"^pytest\b[^;\n]*$", listed, re.MULTILINE):
        installs.append("unittest-xml-reporting" if is_django else "pytest")
    setup = " && ".join(f"pip install {arguments}" for arguments in installs)
    if re.search("setuptools[-_]scm|hatch-vcs", needs):  # The work tree has no git history to take a version from.
        setup = f"export SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0; {setup}"
    if is_django:
        test = "python manage.py test --noinput --testrunner xmlrunner.extra.djangotestrunner.XMLTestRunner"
        return project.suite(runners.DJANGO, setup, test, needs=needs, reports="TEST-*.xml")
    is_uninstalled = "-e " not in setup and any(re.fullmatch(r"src/.*\.py", path) for path in project.paths())
    test = f"{'PYTHONPATH=src ' if is_uninstalled else ''}python -m pytest --junitxml={{report}}"
    return project.suite(runners.PYTEST, setup, test, needs=needs)


def _javascript_install(project: Project) -> str:
    for place in project.and_above():
        if "pnpm-lock.yaml" in place:
            return "npx --yes pnpm install --frozen-lockfile"
        if "yarn.lock" in place:
            return "npx --yes yarn install"
        if "package-lock.json" in place:
            return "npm ci || npm install"  # A change may add a dependency without being able to lock it.
    return "npm install"


def _javascript(project: Project) -> Suite | None:
    package = project.data("package.json", json.loads)
    script = str(dig(package, "scripts.test") or "")
    installed = " ".join([*_strings(dig(package, "devDependencies")), *_strings(dig(package, "dependencies"))])
    runner = runners.runner_in(script) or next(filter(None, map(runners.runner_in, installed.split())), None)
    # The project's own script is kept where it can take arguments, because it may hold options that tests need.
    is_plain = runners.runner_in(script) and not re.search("[;&|]", script)
    if runner is runners.JEST:
        start = "npm test --silent --" if is_plain else "npx --no-install jest"
        test = f"{start} --ci --bail=0 --watchAll=false --json --outputFile={{report}}"
    elif runner is runners.VITEST:
        start = "npm test --silent --" if is_plain else "npx --no-install vitest"
        test = f"{start} --run --reporter=default --reporter=junit --outputFile.junit={{report}}"
    elif runner is runners.NODE and is_plain:
        reporters = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit"
        test = re.sub(r"--test(?![\w-])", f"--test {reporters} --test-reporter-destination={{report}}", script, count=1)
    else:
        return None
    setup = _javascript_install(project) if installed or project.folder else ""
    return project.suite(runner, setup, test, needs=project.text("package.json"))


def _maven(project: Project) -> Suite:
    # Maven fetches its test provider only when tests run, so the set-up runs them.
    setup = "mvn -B -Dmaven.repo.local=$HOME/.m2/repository -Dmaven.test.failure.ignore test"
    test = "mvn -B -o -Dmaven.repo.local=$HOME/.m2/repository -Dmaven.test.failure.ignore test"
    reports = "**/target/surefire-reports/TEST-*.xml"
    return project.suite(runners.MAVEN, setup, test, needs=project.text("pom.xml"), reports=reports)


def _gradle(project: Project) -> Suite:
    gradle = f"{'sh gradlew' if 'gradlew' in project else 'gradle'} --no-daemon --no-build-cache --continue"
    setup, test = f"{gradle} testClasses && {{ {gradle} test || true; }}", f"{gradle} --offline test"
    needs = project.text("build.gradle", "build.gradle.kts")
    return project.suite(runners.GRADLE, setup, test, needs=needs, reports="**/build/test-results/test/*.xml")


def _go(project: Project) -> Suite:
    return project.suite(
        runners.GO_TEST, "go mod download", "go test -json -count=1 ./...", needs=project.text("go.mod")
    )


def _cargo(project: Project) -> Suite:
    test = "cargo test --offline --workspace --no-fail-fast"
    return project.suite(runners.CARGO, "cargo fetch", test, needs=project.text("Cargo.toml"))


# With each, whether one build takes in the projects below it.
_DETECTORS: list[tuple[tuple[str, ...], Callable[[Project], Suite | None], bool]] = [
    (_PYTHON_MARKERS, _python, False),
    (("package.json",), _javascript, False),
    (("pom.xml",), _maven, True),
    (("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"), _gradle, True),
    (("go.mod",), _go, False),
    (("Cargo.toml",), _cargo, True),
]


def _is_project_folder(folder: str) -> bool:
    """Examples, fixtures and vendored code often have manifests of their own."""
    return classify(posixpath.join(folder, "main.c")) is PathKind.SOURCE


def detect_suites(files: Mapping[str, bytes]) -> list[Suite]:
    folders: dict[str, set[str]] = defaultdict(set)
    for path in files:
        folder, name = posixpath.split(path)
        folders[name].add(folder)
    found: list[Suite] = []
    for markers, detect, takes_in_nested in _DETECTORS:
        suites: list[Suite] = []
        for folder in sorted(filter(_is_project_folder, {folder for name in markers for folder in folders[name]})):
            if len(suites) == MOST_SUITES or (takes_in_nested and any(one.holds(f"{folder}/") for one in suites)):
                continue
            if suite := detect(Project(files, folder)):
                suites.append(suite)
        found += _with_loose_python(files, suites) if detect is _python else suites
    return sorted(found, key=lambda suite: suite.folder)


def _with_loose_python(files: Mapping[str, bytes], suites: list[Suite]) -> list[Suite]:
    """The top folder is a suite if it has tests of its own, with or without a manifest, or if nothing else is."""
    nested = [suite for suite in suites if suite.folder]
    tests = (path for path in files if _PYTHON_TEST.search(path) and classify(path) is PathKind.TEST)
    if not any(not any(suite.holds(path) for suite in nested) for path in tests):
        return nested or suites
    top = suites[0] if len(suites) > len(nested) else _python(Project(files, ""))
    return [top, *nested] if top else nested
