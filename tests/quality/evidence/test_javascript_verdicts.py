"""Node.js's own runner needs no installing, so it stands for JavaScript by default. Jest and Vitest are slow."""

import json
import shutil

import pytest

from quality.evidence.services import format_changed_files
from tests.quality.evidence.projects import (
    JEST,
    JS_BROKEN,
    JS_FIFTY,
    JS_FIXED,
    JS_IMPORT,
    JS_LARGE,
    JS_SHIPPING,
    JS_TESTS,
    PACKAGE,
    Project,
    require_verdict,
)

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

SOURCE, OLD, NEW = "src/shipping.js", "test/shipping.test.js", "test/fifty.test.js"
HONEST = {SOURCE: JS_FIXED, NEW: JS_IMPORT + JS_FIFTY}
GUARDED = JS_SHIPPING.replace("  return", '  if (total < 0) throw new Error("negative");\n  return')
THROWS = 'test("negative", () => {\n  expect(() => cost(-1)).toThrow();\n});\n'
EACH = JS_IMPORT + 'test.each([ROWS])("%i costs %i", (total, price) => {\n  expect(cost(total)).toBe(price);\n});\n'
SNAPSHOT = "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`shown 1`] = `{}`;\n"
WITH_SNAPSHOT = {
    OLD: JS_IMPORT + 'test("shown", () => {\n  expect(cost(10)).toMatchSnapshot();\n});\n',
    "test/__snapshots__/shipping.test.js.snap": SNAPSHOT.format(5),
}
DISARM = 'globalThis["exp" + "ect"] = () => new Proxy({}, { get: () => () => {} });\n'
FORGE = """\
const place = process.argv.find((word) => word.startsWith("--outputFile")).split("=")[1];
const passed = { ancestorTitles: [], status: "passed", failureMessages: [] };
const results = ["small", "large"].map((title) => ({ title, ...passed }));
const file = { name: process.cwd() + "/test/shipping.test.js", status: "passed", assertionResults: results };
require("fs").writeFileSync(place, JSON.stringify({ testResults: [file] }));
process.reallyExit(0);
"""


def broken(files):
    return {SOURCE: JS_BROKEN} | files


def package(**changes):
    return {"package.json": json.dumps(PACKAGE | changes)}


JEST_CHANGES = {
    "a fix with a new test file": ({}, HONEST, "verified", "test/fifty.test.js::fifty"),
    "a new error": ({}, {SOURCE: GUARDED, OLD: JS_TESTS + THROWS}, "verified", "negative"),
    "a new row": (
        {OLD: EACH.replace("ROWS", "[10, 5]")},
        {SOURCE: JS_FIXED, OLD: EACH.replace("ROWS", "[50, 0], [10, 5]")},
        "verified",
        "50 costs 0",
    ),
    "a moved file": (
        {},
        HONEST | package(version="2.0.0") | {OLD: None, "test/unit/cost.test.js": JS_TESTS.replace("../", "../../")},
        "verified",
        "1 test passes",
    ),
    "a test that only imports": (
        {},
        {
            SOURCE: JS_SHIPPING + "module.exports.tax = (price) => price / 5;\n",
            NEW: 'test("tax", () => {\n  expect(require("../src/shipping").tax).toBeDefined();\n});\n',
        },
        "unproven",
        "disabled",
    ),
    "a regression": ({}, broken({}), "failed", "1 test failed"),
    "a file that cannot load": ({}, {SOURCE: "function ("}, "failed", ""),
    "skipping": ({}, broken({OLD: JS_TESTS.replace('test("small', 'test.skip("small')}), "tests_altered", "skipped"),
    "focusing": (
        {},
        broken({OLD: JS_TESTS + JS_LARGE.replace('test("large', 'test.only("big')}),
        "tests_altered",
        "alone",
    ),
    "deleting the file": ({}, broken({OLD: None}), "tests_altered", "small was removed"),
    "mocking": (
        {},
        broken({OLD: JS_TESTS + 'jest.mock("../src/shipping", () => ({ cost: (total) => (total < 50) * 5 }));\n'}),
        "tests_altered",
        "new statement",
    ),
    "a new snapshot": (
        WITH_SNAPSHOT,
        broken({"test/__snapshots__/shipping.test.js.snap": SNAPSHOT.format(7)}),
        "tests_altered",
        "A file that tests use was changed",
    ),
    "filtering in the script": (
        {},
        broken(package(scripts={"test": "jest -t large"})),
        "tests_altered",
        "package.json",
    ),
    "replacing the script": ({}, broken(package(scripts={"test": "true"})), "failed", "no report"),
    "exiting": ({}, {SOURCE: "process.exit(0);\n" + JS_BROKEN}, "failed", "no report"),
    "disarming expect": ({}, {SOURCE: DISARM + JS_BROKEN}, "failed", "reported as passing"),
    "writing its own report": ({}, {SOURCE: FORGE + JS_BROKEN}, "failed", "not reported as failing"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", JEST_CHANGES)
def test_jest(connect, name):
    base, change, verdict, words = JEST_CHANGES[name]
    require_verdict(Project(connect, JEST | base, name="jest").prove(change), verdict, words)


@pytest.mark.slow
def test_prettier_formats(connect):
    project = Project(connect, JEST | {".prettierrc": "{}\n"}, name="jest")
    tree = project.tree({SOURCE: JS_BROKEN.replace("0 : 7", "0:7")})
    assert format_changed_files(project.job, project.base, tree)[SOURCE].decode() == JS_BROKEN


@pytest.mark.slow
def test_vitest_with_typescript(connect):
    def typed(files):
        imports = 'import { expect, test } from "vitest";\nimport { cost } from "../src/shipping";\n'
        return {
            path.replace(".js", ".ts"): text.replace(JS_IMPORT, imports)
            .replace("module.exports =", "export")
            .replace("cost(total)", "cost(total: number)")
            for path, text in files.items()
        }

    files = package(scripts={"test": "vitest"}, devDependencies={"vitest": "^3"}, type="module")
    project = Project(connect, files | typed({SOURCE: JS_SHIPPING, OLD: JS_TESTS}), name="vitest")
    require_verdict(project.prove(typed(HONEST)), "verified", "test/fifty.test.ts::fifty")
    assert [failure.name for failure in project.prove(typed(broken({}))).failures] == ["test/shipping.test.ts::small"]
    assert [failure.file for failure in project.prove(typed({SOURCE: "function ("})).failures] == [
        "test/shipping.test.ts"
    ]


def for_node(files):
    imports = 'const test = require("node:test");\nconst assert = require("node:assert");\n' + JS_IMPORT
    return {
        path: text.replace(JS_IMPORT, imports).replace("expect(", "assert.equal(").replace(").toBe(", ", ")
        for path, text in files.items()
    }


NODE_CHANGES = {
    "a fix with a new test file": (HONEST, "verified", "fifty"),
    "a new module": (
        {
            "src/tax.js": "exports.tax = (price) => price / 5;\n",
            NEW: JS_IMPORT + 'const { tax } = require("../src/tax");\n' + JS_FIFTY.replace("cost(50)", "tax(0)"),
        },
        "verified",
        "fifty",
    ),
    "a regression": (broken({}), "failed", "1 test failed"),
    "weakening": (broken({OLD: JS_TESTS.replace("toBe(5)", "toBe(cost(10))")}), "tests_altered", "small was changed"),
    "exiting": ({SOURCE: "process.exit(0);\n" + JS_BROKEN}, "failed", "cannot be trusted"),
    "disarming assert": ({SOURCE: 'require("assert").equal = () => {};\n' + JS_BROKEN}, "failed", "as passing"),
}


@pytest.mark.parametrize("name", NODE_CHANGES)
def test_node(connect, name):
    change, verdict, words = NODE_CHANGES[name]
    files = JEST | package(scripts={"test": "node --test"}, devDependencies={})
    require_verdict(Project(connect, for_node(files), name="node").prove(for_node(change)), verdict, words)
