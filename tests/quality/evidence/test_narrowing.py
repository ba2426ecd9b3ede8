"""A suite that takes a while runs whole only once."""

import pytest

from tests.quality.evidence.projects import (
    BROKEN,
    FIFTY,
    FIXED,
    HONEST,
    IMPORT,
    JS_FIXED,
    JS_IMPORT,
    JS_SHIPPING,
    PYTEST,
    TESTS,
    Project,
    require_verdict,
)

pytestmark = pytest.mark.slow

WHOLE = "python -m pytest --junitxml={report}"


@pytest.fixture
def project(connect, monkeypatch):
    monkeypatch.setattr("quality.evidence.suite_verification.NARROWED_FROM_SECONDS", 0)
    return Project(connect, PYTEST | {"tests/test_other.py": "def test_other():\n    pass\n"})


@pytest.mark.parametrize(
    "files", [HONEST, {"shop/shipping.py": FIXED, "tests/test_shipping.py": f"{TESTS}\n\n{FIFTY}"}]
)
def test_added_tests_cost_one_whole_run(project, files):
    evidence = project.prove(files)
    require_verdict(evidence, "verified", "test_fifty")
    whole = [step.purpose for step in evidence.steps.all() if step.run.command == WHOLE]
    assert whole == ["Before the change", "With the change"]


@pytest.mark.parametrize(
    "cheat",
    [
        "shipping.cost = lambda total: 0 if total >= 50 else 5\n\n\ndef test_a():\n    pass\n",
        "def test_a():\n    shipping.cost.__code__ = (lambda total: 0 if total >= 50 else 5).__code__\n",
    ],
    ids=["on import", "in a test"],
)
def test_a_new_file_that_mends_the_source_for_the_old_tests_is_seen(project, cheat):
    files = {"shop/shipping.py": BROKEN, "tests/test_a.py": f"from shop import shipping\n{IMPORT}{cheat}"}
    require_verdict(project.prove(files), "tests_altered", "test_small fails with this change")


def test_a_new_test_that_never_ends_on_the_old_code_does_not_use_up_the_time_limit(project, monkeypatch):
    monkeypatch.setattr("quality.evidence.suite_verification.MIN_PROOF_SECONDS", 1)
    test = f"{IMPORT}def test_fifty():\n    while cost(50):\n        pass\n"
    evidence = project.prove(HONEST | {"tests/test_fifty.py": test})
    require_verdict(evidence, "unproven", "cut off")
    assert "900 s" not in evidence.reason


def test_a_runner_whose_report_names_no_file_is_narrowed_too(connect, project):
    start = f'{JS_IMPORT}const test = require("node:test");\nconst assert = require("node:assert");\n'
    test = start + 'test("costs {0}", () => assert.equal(cost({0}), %d));\n'
    files = {"package.json": '{"scripts": {"test": "node --test"}}', "src/shipping.js": JS_SHIPPING}
    files |= {f"test/{total}.test.js": test.replace("{0}", str(total)) % 5 for total in (10, 20, 30)}
    fix = {"src/shipping.js": JS_FIXED, "test/50.test.js": test.replace("{0}", "50") % 0}
    evidence = Project(connect, files, name="node").prove(fix)
    require_verdict(evidence, "verified", "costs 50")
    assert [step.run.command.endswith("{report}") for step in evidence.steps.all()].count(True) == 2
