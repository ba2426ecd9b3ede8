"""pytest, unittest and Django's test runner."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

from indexing.languages.paths import PathKind, classify
from quality.runners.ci.commands import Invocation
from quality.runners.project import DETECTORS, Detector, Project
from quality.runners.python.checks import CHECK_FILES, tools_of
from quality.runners.python.installs import Install, find_install, python_of
from quality.runners.registry import HELPERS, Ecosystem, Runner, as_paths, keywords_of, register
from quality.runners.suite import Check, Suite
from quality.runners.surroundings import with_surroundings


def _as_modules(files: Sequence[str]) -> list[str]:
    return [file.removesuffix(".py").replace("/", ".") for file in files]


def _by_keywords(titles: Sequence[str]) -> list[str]:
    return [word for keyword in keywords_of(titles) for word in ("-k", keyword)]


PYTHON = Ecosystem(
    (".py",),
    "*requirements*.txt **/requirements/*.txt constraints*.txt pyproject.toml setup.py setup.cfg Pipfile "
    "Pipfile.lock poetry.lock uv.lock pdm.lock",
    "pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc noxfile.py manage.py runtests.py *.pyc "
    "sitecustomize.py usercustomize.py *.dist-info/ *.egg-info/ .venv/ venv/",
    CHECK_FILES,
    helpers=(Path(__file__).parent / "helpers" / "quad_django.py",),
)
PYTEST = Runner("pytest", PYTHON, r"\bpy\.?test\b", as_paths, lambda titles: ["-k", " or ".join(keywords_of(titles))])
DJANGO = Runner("Django", PYTHON, r"\b(?:manage\.py|django-admin|-m django) test\b", _as_modules, _by_keywords)
UNITTEST = Runner("unittest", PYTHON, r"(?:^|-m )(?:unittest|xmlrunner)\b", _as_modules, _by_keywords)

_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_PYTHON_MARKERS = (
    *("pytest.ini", "pyproject.toml", "setup.py", "setup.cfg", "tox.ini"),
    *("requirements.txt", "Pipfile", "manage.py"),
)
# Those of CI's options that decide which tests run, and how they are loaded.
_KEPT_OPTIONS = re.compile(
    r"(?<= )(?:(?:-m|-c|--ignore|--ignore-glob|--deselect|--ds|--settings|--exclude-tag|--import-mode)[ =]"
    r"(?:'[^']*'|[^\s']+)|--doctest-modules|--pyargs [\w.]+)(?!\S)"
)
_BEFORE_A_PATH = ("--ignore", "--deselect", "--cov", "--rootdir", "--basetemp", "--pyargs", "-m", "-k", "-p")
_MIGRATES = re.compile(r"(?:python[\d.]* )?(?:alembic upgrade|(?:\./)?manage\.py migrate|flask db upgrade)\b")


def _calls_of(project: Project, runner: Runner) -> list[Invocation]:
    pattern = rf"(?:python[\d.]* )?(?:\./)?(?:{runner.recognised_by})"
    return [call for call in project.calls if call.job and re.match(pattern, call.command)]


def _arguments(project: Project, calls: Sequence[Invocation], *, with_paths: bool = False) -> str:
    """CI may share the tests out among its jobs, so these are every job's paths, and the options that all have."""
    options = [_KEPT_OPTIONS.findall(call.command) for call in calls]
    kept = [one for one in next(iter(options), []) if all(one in row for row in options) and "$" not in one]
    places = {str(folder) for path in project.paths() for folder in PurePosixPath(path).parents} - {"."}
    named = [
        [word for before, word in pairwise(call.words) if word.rstrip("/") in places and before not in _BEFORE_A_PATH]
        for call in calls
    ]
    paths = sorted({path.rstrip("/") for row in named for path in row}) if with_paths and all(named) else []
    return "".join(f" {part}" for part in [*kept, *[f"-o {shlex.quote('testpaths=' + ' '.join(paths))}"] * bool(paths)])


def _preparation(project: Project, calls: Sequence[Invocation]) -> str:
    """The CI step that migrates the database before the tests."""
    earlier = [one for one in project.calls for test in calls[:1] if one.job is test.job and one.step < test.step]
    steps = {call.step for call in earlier if _MIGRATES.match(call.command)}
    own = (call for call in earlier if call.step in steps and call.job and call.source == call.job.path)
    return "".join(f"{call.command} && " for call in own if call.is_literal and " install" not in call.command)


def _runner_of(project: Project, install: Install) -> Runner:
    if "manage.py" in project and not re.search("pytest[-_]django", install.dependencies):
        return DJANGO
    uses_pytest = "pytest" in install.dependencies or "pytest.ini" in project or "conftest.py" in project
    is_unittest = _calls_of(project, UNITTEST) and not _calls_of(project, PYTEST) and not uses_pytest
    return UNITTEST if is_unittest else PYTEST


def _test_command(project: Project, runner: Runner, calls: Sequence[Invocation]) -> str:
    if runner is DJANGO:
        own = "--noinput --testrunner quad_django.Runner --junitxml={report}"
        return f'PYTHONPATH="{HELPERS}:$PYTHONPATH" python manage.py test{_arguments(project, calls)} {own}'
    if runner is UNITTEST:
        words = [word for word in calls[0].words[1:] if word not in ("-v", "-q", "-f", "-b", "--failfast", "--verbose")]
        discovery = shlex.join(words if words[1:] and calls[0].is_literal and len(calls) == 1 else [])
        return f"python -m xmlrunner {discovery} --output-file {{report}}".replace("  ", " ")
    return f"python -m pytest{_arguments(project, calls, with_paths=True)} --junitxml={{report}}"


def _python(project: Project) -> Suite | None:
    install = find_install(project)
    uses_pytest = "pytest" in install.dependencies or "pytest.ini" in project or "conftest.py" in project
    if not (uses_pytest or any(_PYTHON_TEST.search(path) for path in project.paths())):
        return None
    runner, tools = _runner_of(project, install), list(tools_of(project))
    calls = _calls_of(project, runner)
    # pip leaves alone what is there already, whichever tool installed it.
    packages = ["pytest" if runner is PYTEST else "unittest-xml-reporting"]
    packages += [f"{one.name}=={one.version}".rstrip("=") for tool, _, one in tools if tool.is_type_checker]
    is_uninstalled = not install.installs_project and any(re.fullmatch(r"src/.*\.py", one) for one in project.paths())
    migrations = Check("Migrations", "python manage.py makemigrations --check --dry-run", project.path("manage.py"))
    suite = Suite(
        project.folder,
        runner,
        " && ".join([*install.commands, f"pip install {shlex.join(packages)}"]),
        _preparation(project, calls) + "PYTHONPATH=src " * is_uninstalled + _test_command(project, runner, calls),
        runtimes=(python_of(project), *install.tools, *(one for tool, _, one in tools if not tool.is_type_checker)),
        checks=(
            *(check for _, check, _ in tools),
            *[replace(migrations, only_for="*.py", needs_services=True)] * ("manage.py" in project),
            *install.checks,
        ),
        lock_file=install.lock_file,
    )
    return with_surroundings(project, suite, install.dependencies)


def _with_loose_python(top: Project, suites: list[Suite]) -> list[Suite]:
    """The top folder is a suite if it has tests of its own, with or without a manifest, or if nothing else is."""
    nested = [suite for suite in suites if suite.folder]
    tests = (path for path in top.files if _PYTHON_TEST.search(path) and classify(path) is PathKind.TEST)
    if not any(not any(suite.holds(path) for suite in nested) for path in tests):
        return nested or suites
    own = suites[0] if len(suites) > len(nested) else _python(top)
    return [own, *nested] if own else nested


register(PYTHON, PYTEST, DJANGO, UNITTEST)
DETECTORS.append(Detector(_PYTHON_MARKERS, _python, complete=_with_loose_python))
