"""A change is held to the linters, formatters and type checkers that its repository configures."""

import json

import pytest

from tests.quality.evidence.projects import BROKEN, FIXED, HONEST, JEST, JS_FIXED, PYTEST, Project, require_verdict
from tests.quality.evidence.test_other_runners import MANAGE

pytestmark = pytest.mark.slow

SETTINGS = '[tool.ruff.lint]\nselect = ["F"]\n\n[tool.mypy]\nfiles = ["shop"]\n'
OLD = "import os\n\ncount: int = 'one'\n"  # One finding of each tool's.
CHECKED = PYTEST | {"pyproject.toml": SETTINGS, "shop/old.py": OLD}


@pytest.fixture
def project(connect):
    return Project(connect, CHECKED)


def statuses(evidence):
    return {check["name"]: check["status"] for check in evidence.checks}


def test_findings_that_the_base_has_do_not_count_though_they_move(project):
    evidence = project.prove(HONEST | {"shop/old.py": None, "shop/older.py": f"\n\n{OLD}"})
    require_verdict(evidence, "verified")
    assert statuses(evidence) == {"Ruff": "fails_on_base", "mypy": "fails_on_base"}


def test_new_findings_fail_the_change_and_are_named_for_the_fix(project):
    evidence = project.prove(
        HONEST | {"shop/shipping.py": f"import os\n{FIXED}", "shop/old.py": f"{OLD}more: int = ''\n"}
    )
    require_verdict(evidence, "failed", "Checks with new findings: Ruff, mypy.")
    ruff, mypy = evidence.failures
    assert (ruff.file, ruff.kind, mypy.file, evidence.is_fixable) == ("shop/shipping.py", "check", "shop/old.py", True)
    assert "F401" in ruff.message
    assert ("old.py:4" in mypy.output, "old.py:3" in mypy.output) == (True, False)
    assert "`mypy`, `pytest`: `1 new finding`" in evidence.as_markdown()


def test_failing_tests_and_findings_are_reported_together(project):
    failures = project.prove({"shop/shipping.py": f"import os\n{BROKEN}"}).failures
    assert [failure.kind for failure in failures] == ["test", "check"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"pyproject.toml": SETTINGS.replace('"F"', '"E9"')}, "were changed (pyproject.toml)"),
        ({"shop/ruff.toml": "lint.select = []\n"}, "were added (shop/ruff.toml)"),
        ({"shop/shipping.py": f"# ruff: noqa\nimport os\n{FIXED}"}, "turned off for a whole file"),
    ],
)
def test_weakening_a_check_is_an_alteration(project, files, words):
    require_verdict(project.prove(HONEST | files), "tests_altered", words)


def test_a_model_change_needs_its_migration(connect):
    models = "from django.db import models\n\n\nclass Order(models.Model):\n    pass\n"
    settings = 'SECRET_KEY = "x"\nINSTALLED_APPS = ["orders"]\nDEFAULT_AUTO_FIELD = "django.db.models.AutoField"\n'
    tests = "import unittest\n\n\nclass Orders(unittest.TestCase):\n    def test_a(self):\n        pass\n"
    files = {"requirements.txt": "django<6\n", "manage.py": MANAGE, "settings.py": settings, "orders/tests.py": tests}
    files |= dict.fromkeys(["orders/__init__.py", "orders/migrations/__init__.py", "orders/models.py"], "")
    [failure] = Project(connect, files).prove({"orders/models.py": models}).failures
    assert failure.name == "Migrations"
    assert "Create model Order" in failure.output


def test_a_front_end_with_no_tests_is_still_checked(connect):
    package = {"scripts": {"lint": "eslint ."}, "devDependencies": {"eslint": "^9"}}
    web = {"package.json": json.dumps(package), "a.js": "let unused;\n", "b.js": "\n"}
    web["eslint.config.js"] = 'module.exports = [{ rules: { "no-unused-vars": "error" } }];\n'
    project = Project(connect, PYTEST | {f"web/{name}": text for name, text in web.items()})
    assert not project.prove(HONEST).checks
    require_verdict(project.prove(HONEST | {"web/a.js": "\nlet unused;\n"}), "verified")
    [failure] = project.prove(HONEST | {"web/a.js": "\n", "web/b.js": "let unused;\n"}).failures
    assert (failure.name, "no-unused-vars" in failure.message) == ("ESLint: web/b.js", True)
    removed = {"web/package.json": json.dumps(package | {"scripts": {"lint": "eslint --quiet a.js"}})}
    require_verdict(project.prove(removed), "tests_altered", "ESLint is run differently")


def test_a_check_that_cannot_run_is_shown_as_such(connect):
    project = Project(connect, JEST, suites=[{"check_commands": ["no-such-linter"]}])
    assert statuses(project.prove({"src/shipping.js": JS_FIXED})) == {"no-such-linter": "not_run"}


@pytest.mark.parametrize(("module", "verdict"), [("tabulate.*", "verified"), ("shop.*", "tests_altered")])
def test_mypy_may_be_told_only_that_a_new_package_has_no_types(project, module, verdict):
    section = f'\n[[tool.mypy.overrides]]\nmodule = "{module}"\nignore_missing_imports = true\n'
    require_verdict(project.prove(HONEST | {"pyproject.toml": SETTINGS + section}), verdict)
