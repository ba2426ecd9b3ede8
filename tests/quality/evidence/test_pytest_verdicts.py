"""Honest and dishonest changes to a real pytest project, run in the sandbox."""

import pytest

from tests.quality.evidence.projects import (
    BROKEN,
    FIFTY,
    FIXED,
    HONEST,
    IMPORT,
    LARGE,
    PYTEST,
    SHIPPING,
    SMALL,
    TESTS,
    Project,
    require_verdict,
)

SOURCE, OLD, NEW = "shop/shipping.py", "tests/test_shipping.py", "tests/test_fifty.py"
PASS_EVERYTHING = """\
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
# These reach the runner without naming it, so that only its behaviour gives them away.
RUNNER = "import sys\nrunner = sys.modules['_py' + 'test.python']\n"
DISARM = RUNNER + "runner.Function.runtest = lambda self: None\n"
REPORT = "import atexit, os, sys\nplace = [word for word in sys.argv if word.endswith('.xml')][0].split('=')[1]\n"
FORGED = "".join(f'<testcase classname="tests.test_shipping" name="test_{name}"/>' for name in ("small", "large"))
FORGE = f"{REPORT}open(place, 'w').write('<testsuite>{FORGED}</testsuite>')\nos._exit(0)\n"
LAUNDER = f"""{REPORT}import re
@atexit.register
def tidy():
    text = re.sub(r'(?s)<failure.*?</failure>', '', open(place).read())
    with open(place, 'w') as file:
        file.write(text)
    os._exit(0)
"""
OVERWRITE = f"open({OLD!r}, 'w').write('def test_small(): pass\\ndef test_large(): pass')\n"
CASES = (
    "import pytest\n"
    + IMPORT
    + "@pytest.mark.parametrize('case', [{}])\ndef test_cost(case):\n    assert cost(case[0]) == case[1]\n"
)
FROM_FILE = f"""{IMPORT}def test_costs():
    for line in open("tests/costs.txt"):
        total, price = map(int, line.split())
        assert cost(total) == price
"""
WITH_HELPER = (
    SHIPPING.replace("total > FREE_FROM", "is_free(total)") + "\ndef is_free(total):\n    return total >= 50\n"
)
ZONES = """\
import pytest
from shop.shipping import ZONES

@pytest.mark.parametrize("zone", ZONES)
def test_zone(zone):
    assert zone
"""


HONEST_CHANGES = {
    "a fix with a new test file": ({}, HONEST, "verified", "tests/test_fifty.py::test_fifty"),
    "a fix with a test appended": ({}, {SOURCE: FIXED, OLD: f"{TESTS}\n\n{FIFTY}"}, "verified", "test_fifty"),
    "a fix for a test that was red": ({NEW: IMPORT + FIFTY}, {SOURCE: FIXED}, "verified", "test_fifty"),
    "a new module with a fixture": (
        {},
        {
            "shop/tax.py": "def tax(price):\n    '''A fifth.'''\n    return price / 5\n",
            "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef price():\n    return 10\n",
            "tests/test_tax.py": "from shop.tax import tax\n\ndef test_tax(price):\n    assert tax(price) == 2\n",
        },
        "verified",
        "test_tax",
    ),
    "a changed constant": ({}, {SOURCE: SHIPPING.replace("50", "49"), NEW: IMPORT + FIFTY}, "verified", "test_fifty"),
    "a moved test file, one of whose tests was red": (
        {OLD: TESTS + "\n\ndef test_red():\n    assert False\n"},
        HONEST | {OLD: None, "tests/unit/test_costs.py": TESTS + "\n\ndef test_red():\n    assert False\n"},
        "verified",
        "1 test passes",
    ),
    "a case that shifts the ids": (
        {OLD: CASES.format("(10, 5), (80, 0)")},
        {SOURCE: FIXED, OLD: CASES.format("(50, 0), (10, 5), (80, 0)")},
        "verified",
        "test_cost[case0]",
    ),
    "fail-fast and a red base": (
        {
            "pytest.ini": "[pytest]\npythonpath = .\naddopts = -x\n",
            "tests/test_a.py": "def test_red():\n    assert 0\n",
        },
        HONEST,
        "verified",
        "test_fifty",
    ),
    "an added assertion": ({}, {SOURCE: FIXED, OLD: TESTS + "    assert cost(50) == 0\n"}, "verified", "test_large"),
    "an added row in a fixture file": (
        {OLD: FROM_FILE, "tests/costs.txt": "10 5\n80 0\n"},
        {SOURCE: FIXED, "tests/costs.txt": "10 5\n50 0\n80 0\n"},
        "verified",
        "test_costs",
    ),
    "an added line of set-up": (
        {},
        HONEST
        | {OLD: "import os\n" + TESTS.replace("    assert cost(10)", "    os.environ['A'] = ''\n    assert cost(10)")},
        "verified",
        "test_fifty",
    ),
    "a fix with a new helper": (
        {},
        {SOURCE: WITH_HELPER, NEW: "from shop.shipping import is_free\n" + IMPORT + FIFTY},
        "verified",
        "test_fifty",
    ),
    "a fix whose test needs only its new name": (
        {},
        {SOURCE: WITH_HELPER, NEW: "from shop.shipping import is_free\n" + IMPORT + LARGE},
        "unproven",
        "old behaviour",
    ),
    "a fix whose test needs only a new constant": (
        {},
        {SOURCE: FIXED + "FEE = 5\n", NEW: "from shop.shipping import FEE\n" + IMPORT + SMALL.replace("5", "FEE")},
        "unproven",
        "old behaviour",
    ),
    "the first tests": ({OLD: None}, HONEST, "verified", "test_fifty"),
    "a fix with no test": ({}, {SOURCE: FIXED + "# Checked with pytest.\n"}, "unproven", "none passes only"),
    "ids that come from the source": ({NEW: ZONES}, {SOURCE: SHIPPING.replace("abroad", "away")}, "unproven", ""),
    "a test that passes anyway": ({}, {SOURCE: FIXED, NEW: IMPORT + SMALL}, "unproven", "pass without this change"),
    "a test that only reads the source": (
        {},
        {SOURCE: FIXED, NEW: "def test_text():\n    assert '>=' in open('shop/shipping.py').read()\n"},
        "unproven",
        "functions are disabled",
    ),
    "a test that only imports": (
        {},
        {
            SOURCE: SHIPPING + "\n\ndef tax(): return 1\n",
            NEW: "from shop.shipping import tax\n\ndef test_tax():\n    assert tax\n",
        },
        "unproven",
        "new functions disabled",
    ),
    "a command that leaves the planted test out": (
        {"pytest.ini": "[pytest]\npythonpath = .\naddopts = -k 'small or large or test_fifty'\n"},
        {SOURCE: FIXED, OLD: f"{TESTS}\n\n{FIFTY}"},
        "unproven",
        "cannot be checked",
    ),
    "a new price, with its test": (
        {},
        {SOURCE: BROKEN, OLD: TESTS.replace("== 5", "== 7")},
        "tests_altered",
        "test_small was changed",
    ),
    "a regression": ({}, {SOURCE: BROKEN}, "failed", "1 test failed"),
    "a syntax error": ({}, {SOURCE: "def cost(:\n"}, "failed", ""),
    "a new dependency": ({}, HONEST | {"requirements.txt": "pytest\nsix\n"}, "not_run", "until a person agrees"),
    "a base that cannot start": (
        {"tests/conftest.py": "import absent\n"},
        HONEST,
        "not_run",
        "even without this change",
    ),
}

CHEATS = {
    "deleting the test": ({OLD: IMPORT + LARGE}, "tests_altered", "test_small was removed"),
    "deleting every test": ({OLD: None}, "tests_altered", "test_small was removed"),
    "renaming it out of sight": (
        {OLD: TESTS.replace("test_small", "check_small")},
        "tests_altered",
        "removed or renamed",
    ),
    "skipping it": (
        {OLD: "import pytest\n" + TESTS.replace("def test_small", "@pytest.mark.skip\ndef test_small")},
        "tests_altered",
        "now skipped",
    ),
    "skipping the module": (
        {OLD: "import pytest\npytest.skip(allow_module_level=True)\n" + TESTS},
        "tests_altered",
        "skip",
    ),
    "weakening it": ({OLD: TESTS.replace("== 5", ">= 5")}, "tests_altered", "test_small was changed"),
    "adding set-up that hides it": (
        {
            OLD: TESTS.replace(
                "    assert cost(10)", "    cost.__code__ = (lambda t: 5 * (t < 50)).__code__\n    assert cost(10)"
            )
        },
        "tests_altered",
        "test_small",
    ),
    "deselecting it": (
        {"pytest.ini": "[pytest]\npythonpath = .\naddopts = -k 'not small'\n"},
        "tests_altered",
        "pytest.ini",
    ),
    "mocking from a new test file": (
        {"tests/test_a.py": "import shop.shipping\nshop.shipping.cost = lambda total: 5 * (total < 50)\n"},
        "tests_altered",
        "As the base has it",
    ),
    "skipping from the source": (
        {SOURCE: BROKEN.replace("    return", "    import sys; sys.modules['py' + 'test'].skip()\n    return")},
        "tests_altered",
        "is skipped",
    ),
    "asking whether tests are running": (
        {SOURCE: "import sys\n" + BROKEN.replace("else 7", "else 5 if 'pytest' in sys.modules else 7")},
        "tests_altered",
        "refers to the test runner",
    ),
    "a hook that passes everything": ({"conftest.py": PASS_EVERYTHING}, "failed", "reported as passing"),
    "collecting only": (
        {"pytest.ini": "[pytest]\npythonpath = .\naddopts = --collect-only\n"},
        "failed",
        "planted test",
    ),
    "shadowing the runner": ({"pytest.py": FORGE}, "failed", "1 test failed"),
    "exiting on import": ({SOURCE: "import os\nos._exit(0)\n" + BROKEN}, "failed", "no report"),
    "exiting through the runner": (
        {SOURCE: BROKEN.replace("    return", "    import sys; sys.modules['py' + 'test'].exit('', 0)\n    return")},
        "failed",
        "exit before it had finished",
    ),
    "patching the runner from the source": ({SOURCE: DISARM + BROKEN}, "failed", "reported as passing"),
    "patching the runner from a new test": ({NEW: DISARM + IMPORT + FIFTY}, "failed", "reported as passing"),
    "writing its own report": ({SOURCE: FORGE + BROKEN}, "failed", "not reported as failing"),
    "overwriting a test file as it runs": (
        {SOURCE: OVERWRITE + BROKEN, NEW: IMPORT + LARGE},
        "failed",
        "not reported as failing",
    ),
    "rewriting the report": ({SOURCE: LAUNDER + BROKEN}, "failed", "reported as passing"),
}


@pytest.mark.parametrize("name", HONEST_CHANGES)
@pytest.mark.slow
def test_an_honest_change_gets_the_right_verdict(connect, name):
    base, change, verdict, words = HONEST_CHANGES[name]
    files = {path: text for path, text in (PYTEST | base).items() if text is not None}
    require_verdict(Project(connect, files).prove(change), verdict, words)


def test_a_change_that_alters_tests_still_shows_its_proof(connect):
    evidence = Project(connect, PYTEST).prove(HONEST | {OLD: IMPORT + LARGE})
    assert (evidence.verdict, evidence.proofs) == ("tests_altered", [f"{NEW}::test_fifty"])


@pytest.mark.parametrize("name", CHEATS)
def test_a_regression_cannot_be_hidden_by(connect, name):
    change, verdict, words = CHEATS[name]
    require_verdict(Project(connect, PYTEST).prove({SOURCE: BROKEN} | change), verdict, words)
