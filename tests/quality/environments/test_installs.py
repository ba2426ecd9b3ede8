"""Real package managers, from the registries that this machine reaches."""

import json

import pytest

from quality.environments.diagnosis import diagnose
from quality.environments.setups import Setup
from quality.runners.detection import detected_in
from quality.sandbox import Outcome
from quality.suites.services import suites_of
from quality.suites.suite_runner import SuiteRunner
from tests.quality.evidence.projects import PYTEST, Project, require_verdict
from tests.support.factories import OrganizationFactory

pytestmark = pytest.mark.slow

SIX = 'import six\n\n\ndef test_locked():\n    assert six.__version__ == "1.15.0"\n'
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.12"\ndependencies = ["six{}"]\n'
PYPROJECT += "[tool.poetry]\npackage-mode = false\n[tool.pdm]\ndistribution = false\n"
MS = 'require("node:test")("locked", () => require("node:assert").equal(require("ms/package.json").version, "2.1.1"));'


def package(version, manager, **more):
    data = {"name": "shop", "scripts": {"test": "node --test"}, "dependencies": {"ms": version, **more}}
    return json.dumps(data | ({"packageManager": manager} if manager else {}))


@pytest.fixture
def lock_file(connect):
    def lock_file(files, command, name, runtimes):
        """As the tool itself writes it."""
        suite = {"setup_command": f"{command} && cp {name} ~/lock", "test_command": "true", "runtimes": runtimes}
        project = Project(connect, files, name="locking", suites=[suite])
        [suite] = suites_of(project.repository, project.base.tree())
        setup = Setup(project.repository, suite, project.base.commit, project.base.tree())
        SuiteRunner(project.job, setup).prepare()
        return (setup.folder / "home" / "lock").read_text()

    return lock_file


def agreed(project, files):
    for setup in project.prove(files).awaited_setups:
        project.repository.setup_agreements.create(fingerprint=setup["fingerprint"])
    return project.prove(files)


@pytest.mark.parametrize(
    ("tool", "first", "again", "name"),
    [
        ("uv", "uv lock", "uv lock", "uv.lock"),
        ("poetry", "poetry lock", "poetry lock", "poetry.lock"),
        ("pdm", "pdm lock", "pdm lock --update-reuse", "pdm.lock"),
    ],
    ids=["uv", "Poetry", "PDM"],
)
def test_python_comes_from_the_lock_file_which_must_stay_in_step(connect, lock_file, tool, first, again, name):
    loosen = f"{first} && sed -i s/==1.15.0/\\>=1/ pyproject.toml && {again}"
    lock = lock_file({"pyproject.toml": PYPROJECT.format("==1.15.0")}, loosen, name, [tool])
    project = Project(connect, {"pyproject.toml": PYPROJECT.format(">=1"), name: lock, "tests/test_six.py": SIX})
    evidence = project.prove({"pyproject.toml": f"# Ours.\n{PYPROJECT.format('>=1')}"})
    assert (evidence.after, evidence.checks[0]["status"]) == ({"passed": 1, "failed": 0, "skipped": 0}, "passed")
    require_verdict(agreed(project, {"pyproject.toml": PYPROJECT.format('>=1", "idna')}), "failed", "ock file")


@pytest.mark.parametrize(
    ("manager", "install", "name"),
    [
        ("", "npm install", "package-lock.json"),
        ("pnpm@9.15.0", "pnpm install --no-frozen-lockfile", "pnpm-lock.yaml"),
        ("yarn@1.22.22", "yarn install", "yarn.lock"),
        ("yarn@4.5.0", "yarn install --no-immutable", "yarn.lock"),
        ("bun@1.2.0", "bun install", "bun.lock"),
    ],
    ids=lambda value: value if "@" in value else "",
)
def test_node_comes_from_the_lock_file_which_must_stay_in_step(connect, lock_file, manager, install, name):
    files = {"package.json": package("2.1.1", manager), "test/ms.test.js": MS}
    project = Project(connect, files | {name: lock_file(files, install, name, [manager or "node"])})
    evidence = project.prove({"package.json": f"{files['package.json']}\n"})
    assert (evidence.after, evidence.checks[0]["status"]) == ({"passed": 1, "failed": 0, "skipped": 0}, "passed")
    assert manager.partition("@")[2] in [
        runtime.version for runtime in detected_in(project.base.tree())[0].runtimes
    ] + [""]
    stale = agreed(project, {"package.json": package("2.1.1", manager, isarray="2.0.5")})
    require_verdict(stale, "failed", "Lock file")


def test_the_python_is_the_repositorys_even_where_that_patch_release_cannot_be_had(connect):
    test = "import sys\n\n\ndef test_version():\n    assert sys.version_info[:2] == (3, 10)\n"
    project = Project(connect, {".python-version": "3.10.99\n", "tests/test_version.py": test})
    assert project.prove({"README": "a"}).after["passed"] == 1


def test_the_standard_library_is_not_compiled_again_at_each_start(connect):
    imports = "python -v -c 'import ast, json' 2>&1"
    suite = {"runtimes": ["python"], "test_command": f"{imports} | grep 'ast.*pyc matches'"}
    require_verdict(Project(connect, {"a": "a"}, suites=[suite]).prove({"a": "b"}), "unproven")


def test_a_runtime_that_cannot_be_had_is_named(connect):
    project = Project(connect, PYTEST | {".python-version": "1.1\n"})
    require_verdict(project.prove({"README": "a"}), "not_run", "conda-forge could not provide pip, python 1.1")


def test_a_library_that_an_install_misses_is_added(connect):
    script = """ls /toolchain/include/yaml.h || { echo "fatal error: yaml.h: No such file"; exit 1; }"""
    suite = {"setup_command": script, "test_command": "test -e /toolchain/include/yaml.h"}
    require_verdict(Project(connect, {"a": "a"}, suites=[suite]).prove({"a": "b"}), "unproven")


def test_an_environment_is_shared_within_an_organization_only(connect):
    def folder(project):
        tree = project.base.tree()
        return Setup(project.repository, detected_in(tree)[0], project.base.commit, tree).folder

    one, two = Project(connect, PYTEST, name="one"), Project(connect, PYTEST | {"README": "b"}, name="two")
    assert folder(one) == folder(two)
    assert folder(one) != folder(Project(connect, PYTEST, name="theirs", organization=OrganizationFactory()))
    assert folder(one) != folder(Project(connect, PYTEST | {"requirements.txt": "pytest\nsix\n"}, name="more"))


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("ERROR: Package 'a' requires a different Python: 3.11.7 not in '>=3.14'", "it needs Python >=3.14"),
        ("x.c:1: fatal error: odd.h: No such file\nerror: subprocess-exited-with-error", "the header odd.h is missing"),
        ("ERROR: No matching distribution found for six==0.0.0.1\n", "no registry has six==0.0.0.1"),
        ("/bin/sh: 1: protoc: not found", "the program protoc is not installed"),
        ("npm error code E401", "a registry asked for credentials"),
        ("KeyError: 'STRIPE_KEY'\n1 error in 0.1s", "the variable STRIPE_KEY is not set"),
    ],
)
def test_a_failure_names_its_cause_and_a_remedy(output, cause):
    found = diagnose(Outcome(1, output, 0))
    assert found.cause == cause
    assert found.remedy
