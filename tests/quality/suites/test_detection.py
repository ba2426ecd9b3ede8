import json

import pytest

from quality.suites.detection import detect_suites
from quality.suites.runners import PYTEST


def detect(files):
    return detect_suites({path: text.encode() for path, text in files.items()})


def package(script, *tools):
    return json.dumps({"scripts": {"test": script}, "devDependencies": dict.fromkeys(tools, "*")})


def test_a_monorepo_has_a_suite_for_each_project():
    suites = detect(
        {
            "pyproject.toml": "[tool.ruff]\n",
            "api/manage.py": "",
            "api/requirements.txt": "django\npsycopg\n",
            "api/orders/tests.py": "",
            "billing/pom.xml": "",
            "billing/core/pom.xml": "",
            "cli/Cargo.toml": "",
            "jobs/requirements.txt": "pytest\n",
            "jobs/test_jobs.py": "",
            "mobile/settings.gradle.kts": "",
            "mobile/app/build.gradle.kts": "",
            "proxy/go.mod": "",
            "ui/package.json": package("vitest", "vitest"),
            "web/package.json": package("jest", "jest"),
            "web/node_modules/x/package.json": package("jest"),
            "examples/demo/go.mod": "",
            "jobs/tests/fixture/pom.xml": "",
        }
    )
    assert list(map(str, suites)) == [
        "Django in api",
        "Maven in billing",
        "Cargo in cli",
        "pytest in jobs",
        "Gradle in mobile",
        "Go in proxy",
        "Vitest in ui",
        "Jest in web",
    ]
    assert [suite.folder for suite in suites if suite.services] == ["api"]
    assert all(suite.has_report for suite in suites)


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        ({}, "pip install pytest"),
        ({"requirements.txt": "pytest==8\n"}, "pip install -r requirements.txt"),
        ({"requirements/dev.txt": "six\n"}, "pip install -r requirements/dev.txt && pip install pytest"),
        ({"pyproject.toml": '[project]\ndependencies = ["a>1; b"]\n'}, "pip install 'a>1; b' && pip install pytest"),
        ({"pyproject.toml": '[build-system]\nrequires = ["x"]\n'}, "pip install -e . && pip install pytest"),
        ({"pyproject.toml": "[[[ broken"}, "pip install pytest"),
    ],
)
def test_python_dependencies(files, setup):
    [suite] = detect(files | {"tests/test_a.py": ""})
    assert suite.setup_command == setup


@pytest.mark.parametrize("text", ["", "[]", '{"scripts": 5}', '{"scripts": {"test": "echo no"}}'])
def test_a_package_without_a_runner_is_no_suite(text):
    assert detect({"package.json": text, "app.py": ""}) == []


def test_a_script_that_cannot_take_arguments_is_bypassed():
    [suite] = detect({"package.json": package("eslint . && jest", "jest")})
    assert suite.test_command.startswith("npx --no-install jest")


def test_only_a_plain_command_is_narrowed_and_names_are_quoted():
    assert PYTEST.narrowed("pytest -q", ["a b.py"], "C::test_x[1]") == "pytest -q './a b.py' -k test_x"
    assert PYTEST.narrowed("pytest && ruff", ["a.py"]) == "pytest && ruff"
    assert PYTEST.narrowed("make test", ["a.py"]) == "make test"
