import json
import textwrap

import pytest

from quality.runners.detection import detect_suites
from quality.runners.python import PYTEST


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
        ({"requirements.txt": "pytest==8\n"}, "pip install -r requirements.txt && pip install pytest"),
        ({"requirements/dev.txt": "six\n"}, "pip install -r requirements/dev.txt && pip install pytest"),
        ({"pyproject.toml": '[project]\ndependencies = ["a>1; b"]\n'}, "pip install 'a>1; b' && pip install pytest"),
        ({"pyproject.toml": '[build-system]\nrequires = ["x"]\n'}, "pip install -e . && pip install pytest"),
        ({"pyproject.toml": "[[[ broken"}, "pip install pytest"),
        (
            {"tox.ini": "[testenv]\ndeps =\n  six>=1\n  old: mock\n  -r ci.txt\n", "ci.txt": ""},
            "pip install -r ci.txt && pip install 'six>=1' && pip install pytest",
        ),
        (
            {
                "pyproject.toml": '[dependency-groups]\ntest = [{include-group = "a"}]\n'
                'a = ["six", {include-group = "test"}]'
            },
            "pip install six && pip install pytest",
        ),
        (
            {"pyproject.toml": "[dependency-groups]\ntest = []\ndocs = []\n", "uv.lock": ""},
            "uv sync --frozen --inexact --group test && pip install pytest",
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.test]\noptional = true\n", "poetry.lock": ""},
            "poetry install --no-interaction --with test && pip install pytest",
        ),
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
    assert PYTEST.narrowed("pytest -q", ["a b.py"], ["C::test_x[1]"]) == "pytest -q './a b.py' -k test_x"
    assert PYTEST.narrowed("pytest && ruff", ["a.py"]) == "pytest && ruff"
    assert PYTEST.narrowed("make test", ["a.py"]) == "make test"
    assert PYTEST.narrowed("./migrate && pytest", ["a.py"]) == "./migrate && pytest ./a.py"


PYTHON, NODE = {"tests/test_a.py": ""}, {"package.json": package("jest", "jest")}


def workflow(job):
    return {".github/workflows/ci.yml": f"on: [push]\njobs:\n  test:\n{textwrap.indent(textwrap.dedent(job), '    ')}"}


def python_matrix(*versions):
    step = "{uses: actions/setup-python@v6, with: {python-version: '${{ matrix.python }}'}}"
    return workflow(f"strategy: {{matrix: {{python: [{', '.join(versions)}]}}}}\nsteps: [{step}]")


def requires(allowed):
    return PYTHON | {"pyproject.toml": f'[project]\nrequires-python = "{allowed}"\n'}


def manifest(**keys):
    return {"package.json": json.dumps({"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}, **keys})}


@pytest.mark.parametrize(
    ("files", "runtime", "source"),
    [
        (PYTHON, "python 3.12", ""),
        (requires(">=3.9") | {".python-version": "\ufeff3.11.4\r\n"}, "python 3.11.4", ".python-version"),
        (requires(">=3.9"), "python 3.12", "pyproject.toml"),
        (requires(">=3.14,<4.0"), "python 3.14", "pyproject.toml"),
        (requires(">=3.7, <3.11"), "python 3.10", "pyproject.toml"),
        (requires("~=3.10.2"), "python 3.10", "pyproject.toml"),
        (requires("==3.13.*"), "python 3.13", "pyproject.toml"),
        (PYTHON | python_matrix("3.9", "3.10", "pypy-3.11"), "python 3.10", ".github/workflows/ci.yml"),
        (requires(">=3.13") | python_matrix("3.12", "3.14"), "python 3.14", ".github/workflows/ci.yml"),
        (PYTHON | {".tool-versions": "nodejs 20.1.0\npython 3.13.1 3.9.0\n"}, "python 3.13.1", ".tool-versions"),
        (PYTHON | {"mise.toml": '[tools]\npython = {version = "3.11"}\n'}, "python 3.11", "mise.toml"),
        (
            PYTHON | {".gitlab-ci.yml": "test: {image: 'python:3.11-slim', script: pytest}"},
            "python 3.11",
            ".gitlab-ci.yml",
        ),
        (NODE | {".nvmrc": "v20.11.0\n"}, "node 20.11.0", ".nvmrc"),
        (NODE | {".nvmrc": "lts/iron"}, "node 20", ".nvmrc"),
        (NODE | {".nvmrc": "$(touch x)"}, "node 22", ""),
        (manifest(engines={"node": "^18.17 || ^20.3.0"}), "node 20", "package.json"),
        (manifest(engines={"node": ">= 24"}), "node 24", "package.json"),
        (manifest(packageManager="pnpm@9.1.0+sha512.ab"), "pnpm 9.1.0", "package.json"),
        (NODE | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, "pnpm 8", "pnpm-lock.yaml"),
        (NODE | {"yarn.lock": "# yarn lockfile v1"}, "yarn 1", "yarn.lock"),
        (NODE | {"yarn.lock": "__metadata:\n  version: 8\n"}, "yarn 4", "yarn.lock"),
        ({"go.mod": "module a\n\ngo 1.22.1\n"}, "go 1.22", "go.mod"),
        ({"go.mod": "go 1.22\ntoolchain go1.23.4\n"}, "go 1.23.4", "go.mod"),
        (
            {"Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "1.85"'},
            "rust 1.85",
            "rust-toolchain.toml",
        ),
        ({"pom.xml": "<p><maven.compiler.release>17</maven.compiler.release></p>"}, "java 17", "pom.xml"),
        (
            {"Gemfile": "gem 'rspec'", "spec/a_spec.rb": "", ".ruby-version": "ruby-3.2.2"},
            "ruby 3.2.2",
            ".ruby-version",
        ),
        (
            {"composer.json": '{"require": {"php": "^8.4"}, "require-dev": {"phpunit/phpunit": "*"}}'},
            "php 8.4",
            "composer.json",
        ),
        ({"a.csproj": "<TargetFramework>net9.0</TargetFramework>xunit"}, "dotnet 9.0", "TargetFramework"),
    ],
)
def test_a_runtimes_version_is_read_from_the_repository(files, runtime, source):
    [suite] = detect(files)
    assert (runtime, source) in [(str(one), one.source) for one in suite.runtimes]


def test_the_job_that_runs_the_tests_gives_the_services_and_variables():
    job = """
        env: {DEBUG: "1", TOKEN: "${{ secrets.TOKEN }}", FORCE_COLOR: "1"}
        strategy: {matrix: {db: [postgres, mysql]}}
        services:
          db: {image: "postgres:16", env: {POSTGRES_USER: shop}, ports: ["6543:5432"]}
        steps:
          - {run: sudo systemctl start mysql, if: matrix.db == 'mysql'}
          - run: docker compose up -d cache && sudo apt-get install -y libpq-dev
          - run: uv run alembic upgrade head
          - run: ./test.sh
            env: {DB: "${{ matrix.db }}"}
    """
    files = {
        "test.sh": "export A=b\ncoverage run -m pytest -m 'not slow' tests/ 2>&1 | tee log",
        "requirements.txt": "",
    }
    compose = {"compose.yml": "services: {cache: {image: redis}, other: {image: mysql}}"}
    [suite] = detect(PYTHON | files | compose | workflow(job))
    assert suite.services == ("postgresql", "redis")
    assert dict(suite.variables) == {
        "PGPORT": "6543",
        "PGUSER": "shop",
        "PGDATABASE": "shop",
        "DEBUG": "1",
        "DB": "postgres",
        "A": "b",
    }
    assert suite.test_command.startswith("alembic upgrade head && python -m pytest -m 'not slow' -o testpaths=tests ")
    assert {"libpq", "compilers"} <= {runtime.name for runtime in suite.runtimes}


def test_tests_that_ci_shares_out_all_run():
    steps = "steps: [{run: pytest tests/unit -m fast}, {run: pytest tests/web}]"
    [suite] = detect({"tests/unit/test_a.py": "", "tests/web/test_b.py": ""} | workflow(steps))
    assert suite.test_command == "python -m pytest -o 'testpaths=tests/unit tests/web' --junitxml={report}"


@pytest.mark.parametrize(
    "text", ["", "[", "jobs: 5", 'on: push\njobs: {a: {steps: [5, {run: [a]}, {run: "\'"}]}}', "a: &a [*a]"]
)
def test_a_broken_workflow_is_passed_over(text):
    assert list(map(str, detect(PYTHON | {".github/workflows/ci.yml": text, ".gitlab-ci.yml": text}))) == ["pytest"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": package("vitest --run", "vitest")}, "-- --reporter=default"),
        ({"package.json": package("nyc mocha -R tap", "mocha")}, "-- --no-bail --reporter json"),
        ({"package.json": package("xo && NODE_ENV=test c8 ava", "ava")}, "NODE_ENV=test npx --no-install ava --no-"),
        ({"package.json": package("tape test/*.js | tap-spec", "tape")}, "npx --no-install tape test/*.js"),
        ({"package.json": package("node check.js")}, "npm test"),
        ({"Makefile": "test: shop\n\t./shop\n"}, "make test"),
        (PYTHON | workflow("steps: [{run: python -m unittest discover -s tests}]"), "xmlrunner discover -s tests"),
    ],
)
def test_the_test_command(files, command):
    [suite] = detect(files)
    assert command in suite.test_command


def test_checks_are_those_that_the_repository_configures_and_rewrite_nothing():
    hooks = "repos: [{repo: x, rev: v0.9.1, hooks: [{id: ruff-format}]}]"
    steps = "steps: [{run: ruff check --fix --output-format github src}]"
    python, web = detect(
        {"manage.py": "", "shop/__init__.py": "", "shop/tests.py": "", "mypy.ini": "", ".pre-commit-config.yaml": hooks}
        | workflow(steps)
        | {
            "web/package.json": json.dumps(
                {"scripts": {"lint": "eslint --fix . && prettier -w .", "test": "cypress run"}}
            )
        }
    )
    assert [check.command for check in (*python.checks, *web.checks)] == [
        "ruff check --no-fix --output-format concise src",
        "ruff format --check .",
        "mypy --no-pretty shop",
        "python manage.py makemigrations --check --dry-run",
        "npx --no-install eslint .",
        "npx --no-install prettier --check .",
    ]
    assert "ruff 0.9.1" in map(str, python.runtimes)
    assert not web.test_command
