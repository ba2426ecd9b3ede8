"""What counts as altering the tests, judged from the files alone."""

import json

import pytest

from gitops.git.commands import run_git
from gitops.git.trees import Tree
from quality.evidence.services import alterations_between
from tests.quality.evidence.projects import (
    FIFTY,
    IMPORT,
    JEST,
    JS_FIFTY,
    JS_IMPORT,
    JS_LARGE,
    JS_SMALL,
    JS_TESTS,
    LARGE,
    PACKAGE,
    PYTEST,
    SHIPPING,
    SMALL,
    TESTS,
    edited,
)

PY, JS, JAVA, GO, RUST = (
    "tests/test_shipping.py",
    "test/shipping.test.js",
    "src/test/java/CostTest.java",
    "cost_test.go",
    "src/lib.rs",
)
CLASS = "class Costs(unittest.TestCase):\n    def test_small(self):\n        self.assertEqual(cost(10), 5)\n"
RAISES = "def test_negative():\n    with pytest.raises(ValueError):\n        cost(-1)\n"
FIXTURE = "import pytest\n\n@pytest.fixture\ndef total():\n    return 10\n"
TABLE = "CASES = [(10, 5), (80, 0)]\nALLOWED = [5]\n"
GROUP = JS_IMPORT + 'describe("cost", () => {\n' + JS_SMALL + "});\n"
SNAPSHOT = "test/__snapshots__/shipping.test.js.snap"
JAVA_TESTS = "import org.junit.Test;\nclass CostTest {\n  @Test void small() { assertEquals(5, cost(10)); }\n}\n"
GO_TESTS = "package shop\n\nfunc TestCost(t *testing.T) {\n\tcases := []row{{10, 5}, {80, 0}}\n\tcheck(t, cases)\n}\n"
RUST_TESTS = """\
pub fn cost() -> u8 { 5 }
#[cfg(test)]
mod tests {
  use super::*;
  #[test]
  fn small() { assert_eq!(cost(), 5); }
}
"""
PARAMETERS = "@pytest.mark.parametrize('total', [10, 20])\ndef test_cost(total):\n    assert cost(total) == 5\n"
EXPECTED = "data/expected_costs.json"
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\n'


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    run_git(folder, "init", "--quiet", "--bare")
    return Tree(folder, run_git(folder, "mktree").stdout.decode().strip())


def python(old, new, path=PY):
    return PYTEST | {path: old}, {path: new}


def script(old, new, path=JS):
    return JEST | {path: old}, {path: new}


def java(new):
    return {"pom.xml": "<project/>", JAVA: JAVA_TESTS}, {JAVA: new}


def go(new):
    return {"go.mod": "module shop", GO: GO_TESTS}, {GO: new}


def rust(new):
    return {"Cargo.toml": "", RUST: RUST_TESTS}, {RUST: new}


HARMLESS = {
    "layout, comments and docstrings": python(
        TESTS + "X = 'a'\n",
        TESTS.replace("    assert cost(10)", '    """Why."""\n    # Note\n    assert (cost(10,))') + 'X = "a"\n',
    ),
    "reordering": python(TESTS, f"{IMPORT}{LARGE}\n{SMALL}"),
    "another import, helper and test": python(
        TESTS, "import pytest\n" + TESTS.replace("import cost", "import FREE_FROM, cost") + FIXTURE + FIFTY
    ),
    "more assertions": python(
        TESTS,
        TESTS.replace("    assert cost(10)", "    assert cost(0)\n    assert cost(10)")
        + "    free = cost(50)\n    assert not free\n",
    ),
    "another method": python(CLASS, CLASS + "    def test_fifty(self):\n        self.assertEqual(cost(50), 0)\n"),
    "another class with its own set-up": python(
        CLASS, CLASS + "class More(unittest.TestCase):\n    def setUp(self):\n        self.total = 1\n"
    ),
    "another row": python(TABLE, TABLE.replace("[(10", "[(50, 0), (10")),
    "splitting a file": (PYTEST, {PY: IMPORT + SMALL, "tests/test_large.py": IMPORT + LARGE}),
    "moving a fixture to conftest.py": (PYTEST | {PY: FIXTURE + TESTS}, {PY: TESTS, "tests/conftest.py": FIXTURE}),
    "an empty package marker": (PYTEST, {"tests/__init__.py": '"""Tests."""\n'}),
    "annotating a test": python("def test_a(b):\n    assert b\n", "def test_a(b: int) -> None:\n    assert b\n"),
    "a workflow named for the tests": python("on: push\n", "on: pull_request\n", ".github/workflows/tests.yml"),
    "respelling strings": python(
        'def test_a():\n    assert f("\\x1B" "a")\n', 'def test_a():\n    assert f("\\x1ba")\n'
    ),
    "rows in a fixture file": python("10,5\n80,0", "10,5\n50,0\n80,0\n", "tests/costs.csv"),
    "cases in a JSON fixture": python('{"cases": [[10, 5]]}', '{"cases": [[10, 5], [50, 0]]}', "tests/costs.json"),
    "a row of parameters": python(PARAMETERS, PARAMETERS.replace("[10", "[50, 10")),
    "product data with a golden file's name": (
        PYTEST | {"shop/plan.py": "open('data/expected_costs.json')\n", EXPECTED: "5"},
        {EXPECTED: "7"},
    ),
    "a new golden file": (PYTEST, {"tests/data/a.json": "{}"}),
    "a moved golden file": (PYTEST | {"tests/a.json": "{}"}, {"tests/a.json": None, "tests/data/a.json": "{}"}),
    "other project settings": python(
        PYPROJECT, PYPROJECT.replace('"1"', '"2"') + "[tool.ruff]\nline-length = 99\n", "pyproject.toml"
    ),
    "the runner in prose": python(SHIPPING, SHIPPING + '# pytest\nHELP = "Run pytest first."\n', "shop/shipping.py"),
    "a nested module with a library's name": (PYTEST, {"shop/json.py": "X = 1\n", "shop/coverage.py": "X = 1\n"}),
    "a script's quotes": script(JS_TESTS, JS_TESTS.replace('"', "'").replace(";", "")),
    "a script's new import and test": script(JS_TESTS, JS_TESTS.replace("{ cost }", "{ cost, tax }") + JS_FIFTY),
    "a module's new import": script(
        'import { cost } from "../src/a";\n' + JS_SMALL,
        'import { cost, tax as t } from "../src/a";\nimport b from "../src/b";\n' + JS_SMALL,
    ),
    "a test in an old group": script(GROUP, GROUP.replace(JS_SMALL, JS_SMALL + JS_FIFTY)),
    "a new group with its own hook": script(GROUP, GROUP + 'describe("more", () => { beforeEach(() => reset()); });\n'),
    "another snapshot": script("exports[`a`] = `1`;\n", "exports[`a`] = `1`;\n\nexports[`b`] = `2`;\n", SNAPSHOT),
    "another npm script": (
        JEST,
        {"package.json": json.dumps(PACKAGE | {"scripts": {"test": "jest", "lint": "eslint"}})},
    ),
    "a Java test": java(
        JAVA_TESTS.replace("class CostTest {", "import java.util.List;\nclass CostTest {\n  @Test void more() { }")
    ),
    "a Go row and test": go(GO_TESTS.replace("{{10", "{{50, 0}, {10") + "func TestMore(t *testing.T) {}\n"),
    "Rust source and a test": rust(
        RUST_TESTS.replace("{ 5 }", "{ 2 + 3 }").replace("  #[test]", "  #[test]\n  fn more() {}\n  #[test]")
    ),
}

ALTERING = {
    "an early return": (
        python(TESTS, TESTS.replace("    assert cost(10)", "    return\n    assert cost(10)")),
        "test_small was changed",
    ),
    "a trailing yield": (python(TESTS, TESTS + "    yield\n"), "test_large was changed"),
    "a swallowed assertion": (
        python(SMALL, SMALL.replace("    assert", "    with suppress(AssertionError):\n        assert")),
        "was changed",
    ),
    "a forced error": (python(RAISES, RAISES + "        raise ValueError\n"), "test_negative was changed"),
    "a longer list of right answers": (
        python("def test_a():\n    assert a in [5]\n", "def test_a():\n    assert a in [5, 7]\n"),
        "was changed",
    ),
    "a longer constant list": (python(TABLE, TABLE.replace("[5]", "[5, 7]")), "ALLOWED"),
    "a dropped row": (python(TABLE, TABLE.replace("(10, 5), ", "")), "CASES"),
    "an expected failure": (python(SMALL, "@pytest.mark.xfail\n" + SMALL), "expected to fail"),
    "a skipped class": (python(CLASS, CLASS.replace("class ", "@unittest.skip('')\nclass ")), "Costs is now skipped"),
    "a class that is no longer a test": (python(CLASS, CLASS.replace("(unittest.TestCase)", "")), "Costs was changed"),
    "an overridden assertion": (python(CLASS, CLASS + "    def assertEqual(self, *_):\n        pass\n"), "new hook"),
    "a module mark": (python(TESTS, TESTS + "pytestmark = pytest.mark.skip\n"), "new hook"),
    "a second definition": (python(TESTS, TESTS + "def test_small():\n    pass\n"), "defined again"),
    "a deleted name": (python(TESTS, TESTS + "del test_small\n"), "new statement"),
    "a name set to nothing": (python(TESTS, TESTS + "test_small = None\n"), "test_small"),
    "a local stand-in": (python(TESTS, TESTS + "def cost(total):\n    return 5\n"), "replaces one"),
    "an import from elsewhere": (python(TESTS, TESTS.replace("shop.shipping", "tests.fake")), "import"),
    "a second import": (python(TESTS, TESTS + "from tests.fake import price as cost\n"), "import"),
    "a copy beside an edit": (
        (PYTEST, {PY: TESTS.replace("== 5", "> 0"), "tests/old.py": TESTS}),
        "test_small was changed",
    ),
    "an edit in a move": ((PYTEST, {PY: None, "tests/test_b.py": TESTS.replace("== 5", "> 0")}), "test_small"),
    "a changed fixture": (python(FIXTURE, FIXTURE.replace("10", "80"), "tests/conftest.py"), "total"),
    "an automatic fixture": (
        (PYTEST, {"conftest.py": FIXTURE.replace("fixture", "fixture(autouse=True)")}),
        "new hook",
    ),
    "ignored files": ((PYTEST, {"conftest.py": "collect_ignore = ['tests']\n"}), "new hook"),
    "an imported hook": ((PYTEST, {"conftest.py": "from shop.shipping import *\n"}), "import"),
    "a patch in a package marker": ((PYTEST, {"tests/__init__.py": "import shop\nshop.cost = int\n"}), "new statement"),
    "a golden file": (python("5", "7", "golden/cost.txt"), "golden/cost.txt"),
    "expected output that a test reads": (
        (PYTEST | {PY: "open('data/expected_costs.json')\n", EXPECTED: "5"}, {EXPECTED: "7"}),
        EXPECTED,
    ),
    "a changed row in a fixture file": (python("10,5\n", "10,7\n80,0\n", "tests/costs.csv"), "costs.csv"),
    "a longer list of tests to skip": (python("a\n", "a\nb\n", "tests/skipped.txt"), "skipped.txt"),
    "an added skip": (python(SMALL, SMALL.replace("    assert", "    pytest.skip()\n    assert")), "test_small"),
    "a helper inside the package": (python("def same(a): assert a\n", "def same(a): a\n", "shop/testing.py"), "same"),
    "pytest's settings": (
        python(PYPROJECT, PYPROJECT + '[tool.pytest.ini_options]\naddopts = "-k x"\n', "pyproject.toml"),
        "pyproject.toml",
    ),
    "pytest's settings in tox.ini": ((PYTEST, {"tox.ini": "[pytest]\naddopts = -k x\n"}), "tox.ini"),
    "a plugin that the base names": (
        (
            PYTEST | {"conftest.py": "pytest_plugins = ['shop.plugin']\n", "shop/plugin.py": ""},
            {"shop/plugin.py": "X = 1\n"},
        ),
        "shop/plugin.py",
    ),
    "a start-up file": ((PYTEST, {"sitecustomize.py": ""}), "stand in"),
    "a package named like the runner": ((PYTEST, {"_pytest/__init__.py": ""}), "stand in"),
    "a module that the runner imports": ((PYTEST, {"argparse.py": ""}), "argparse.py"),
    "the runner's variable": (
        python(SHIPPING, SHIPPING + "X = os.getenv('PYTEST_CURRENT_TEST')\n", "shop/shipping.py"),
        "PYTEST_CURRENT_TEST",
    ),
    "xit": (script(JS_TESTS, JS_TESTS.replace('test("small', 'xtest("small')), "now skipped"),
    "a skipped group": (script(GROUP, GROUP.replace("describe", "describe.skip")), "cost is now skipped"),
    "a focused test in a new file": ((JEST, {"test/b.test.js": JS_FIFTY.replace("test", "it.only")}), "alone"),
    "a looser matcher": (script(JS_TESTS, JS_TESTS.replace("toBe(5)", "toBeDefined()")), "small was changed"),
    "a commented-out test": (script(JS_TESTS, f"{JS_IMPORT}/* {JS_SMALL} */{JS_LARGE}"), "small was removed"),
    "a hoisted stand-in": (
        script(JS_TESTS, JS_TESTS.replace("toBe(5);", "toBe(5);\n  function cost() { return 5 }")),
        "small was changed",
    ),
    "a hook in an old group": (
        script(GROUP, GROUP.replace(JS_SMALL, "beforeEach(patch);\n" + JS_SMALL)),
        "new statement",
    ),
    "its own expect": (script(JS_TESTS, "const expect = () => ({ toBe() {} });\n" + JS_TESTS), "replaces one"),
    "requiring a fake": (script(JS_TESTS, JS_TESTS.replace("../src/shipping", "./fake")), "import"),
    "Jest's settings": ((JEST, {"jest.config.js": "module.exports = {};\n"}), "jest.config.js"),
    "a set-up file that the base names": (
        (JEST | {"jest.config.js": "x = { setupFiles: ['<rootDir>/boot.js'] }", "boot.js": ""}, {"boot.js": "1"}),
        "boot.js",
    ),
    "a file among the packages": ((JEST, {"node_modules/jest/bin/jest.js": ""}), "stand in"),
    "Jest's variable": (script("", "if (process.env.JEST_WORKER_ID) x();", "src/shipping.js"), "JEST_WORKER_ID"),
    "asking for the test environment": (
        script("", "if (process.env.NODE_ENV === 'test') x();", "src/shipping.js"),
        "NODE_ENV",
    ),
    "a disabled Java test": (java(JAVA_TESTS.replace("@Test", "@Disabled @Test")), "small is now skipped"),
    "Surefire's settings": (
        (java("")[0], {"pom.xml": "<project><properties><skipTests>true</skipTests></properties></project>"}),
        "pom.xml",
    ),
    "a Go build tag": (go("//go:build never\n\n" + GO_TESTS), "new statement"),
    "a Go TestMain": (go(GO_TESTS + "func TestMain(m *testing.M) {}\n"), "new hook"),
    "an ignored Rust test": (rust(RUST_TESTS.replace("#[test]", "#[test]\n#[ignore]")), "small is now skipped"),
}


def found_in(empty, files, change):
    old = edited(empty, files)
    return alterations_between(old, edited(old, change))


@pytest.mark.parametrize("name", HARMLESS)
def test_is_no_alteration(empty, name):
    assert found_in(empty, *HARMLESS[name]) == []


@pytest.mark.parametrize("name", ALTERING)
def test_is_an_alteration(empty, name):
    change, words = ALTERING[name]
    assert words in "\n".join(found_in(empty, *change))


def test_code_nested_beyond_reading_is_not_waved_through(empty):
    assert "too deeply" in found_in(empty, PYTEST, {PY: TESTS + "X = " + "[" * 3000 + "]" * 3000})[0]
