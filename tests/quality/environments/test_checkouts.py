"""A run has what a developer's clone has, and the evidence names what it lacks."""

import pytest

from tests.quality.evidence.projects import BROKEN, HONEST, IMPORT, PYTEST, Project, require_verdict

pytestmark = pytest.mark.slow

SOURCE = "shop/shipping.py"
NEEDS = IMPORT + "import os, subprocess\n\ndef test_needs():\n    {}\n    assert cost(10) == 5\n"


@pytest.mark.parametrize(
    "statement",
    [
        "assert subprocess.check_output(['git', 'log', '--oneline'])",
        "assert b'shop/shipping.py' in subprocess.check_output(['git', 'ls-files'])",
        "assert 'tangerine' in open('.env.test').read()",
        "assert not {'NO_COLOR', 'FORCE_COLOR'} & set(os.environ)",
    ],
)
def test_a_test_that_needs_an_ordinary_clone_catches_a_regression(connect, statement):
    files = PYTEST | {"tests/test_shipping.py": NEEDS.format(statement), ".env.test": "PASSWORD=tangerine\n"}
    evidence = Project(connect, files).prove({SOURCE: BROKEN})
    assert [(one.name, one.message) for one in evidence.failures] == [
        ("tests/test_shipping.py::test_needs", "assert 7 == 5 + where 7 = cost(10)")
    ]


def test_a_fixtures_values_are_masked_in_what_is_stored(connect):
    test = NEEDS.format("print(open('.env.test').read().split('=')[1])")
    files = PYTEST | {"tests/test_shipping.py": test, ".env.test": "PASSWORD=tangerine\n"}
    evidence = Project(connect, files).prove({SOURCE: BROKEN})
    stored = [evidence.failures[0].output, *(step.run.output for step in evidence.steps.all())]
    assert "[secret]" in stored[1] + stored[2]
    assert "tangerine" not in "".join(stored)


def test_a_withheld_file_is_named_and_a_test_that_needs_it_holds_up_the_verdict(connect):
    files = PYTEST | {
        "tests/test_needs.py": NEEDS.format("assert 'tanger' in open('.env').read()"),
        ".env": "PASSWORD=tangerine\n",
    }
    evidence = Project(connect, files).prove(HONEST)
    require_verdict(evidence, "not_run", "test_needs")
    assert [row["path"] for row in evidence.as_data()["left_out"]] == [".env"]
    assert "`.env`" in evidence.as_markdown()
