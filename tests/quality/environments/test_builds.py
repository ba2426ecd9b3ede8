"""A run tests what is built from its own tree, never what the set-up built from the base."""

import json

import pytest

from quality.environments.builds import without_installers
from quality.evidence import services
from quality.runners.detection import detect_suites
from quality.runners.javascript.scripts import npm_build_steps
from tests.quality.evidence.projects import BROKEN, HONEST, PYTEST, Project, require_verdict
from tests.support.jobs import result_of

pytestmark = pytest.mark.slow

EXTENSION = """\
#include <Python.h>
static PyObject *cost(PyObject *self, PyObject *total) { return PyLong_FromLong(PyLong_AsLong(total) > 50 ? 0 : 5); }
static PyMethodDef methods[] = {{"cost", cost, METH_O, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "shipping", NULL, -1, methods};
PyMODINIT_FUNC PyInit_shipping(void) { return PyModule_Create(&module); }
"""
SETUP_PY = """\
from setuptools import Extension, setup
setup(name="shop", version="1", packages=["shop"], ext_modules=[Extension("shop.shipping", ["shop/shipping.c"])])
"""
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\n'
NODE_TEST = """\
const test = require("node:test"), assert = require("node:assert"), { cost } = require("../dist/shipping");
test("costs {0}", () => assert.equal(cost({0}), {1}));
""".replace("{ cost }", "{{ cost }}")
TYPESCRIPT = "export function cost(total: number): number {\n  return total > 50 ? 0 : 5;\n}\n"


def test_a_c_extension_is_compiled_for_each_tree(connect):
    files = {path: text for path, text in PYTEST.items() if path != "shop/shipping.py"}
    project = Project(connect, files | {"setup.py": SETUP_PY, "shop/shipping.c": EXTENSION}, name="extension")
    require_verdict(project.prove({"shop/shipping.c": EXTENSION.replace(": 5", ": 7")}), "failed", "1 test failed")
    fix = {"shop/shipping.c": EXTENSION.replace("> 50", ">= 50"), "tests/test_fifty.py": HONEST["tests/test_fifty.py"]}
    require_verdict(project.prove(fix), "verified", "test_fifty")
    broken = project.prove({"shop/shipping.c": EXTENSION + "not C\n"})
    assert (broken.verdict, broken.failures[0].kind, broken.is_fixable) == ("failed", "build", True)


def test_a_package_that_the_set_up_copies_is_installed_from_each_tree(connect):
    def moved(files):
        return {path.replace("shop/", "src/shop/"): text for path, text in files.items() if path != "pytest.ini"}

    suite = {"setup_command": "pip install . pytest", "test_command": "pytest --junitxml={report}"}
    project = Project(connect, moved(PYTEST) | {"pyproject.toml": PYPROJECT}, name="copied", suites=[suite])
    require_verdict(project.prove(moved({"shop/shipping.py": BROKEN})), "failed", "1 test failed")


@pytest.mark.parametrize(
    "scripts",
    [
        {"pretest": "tsc", "test": "node --test"},
        {"prepare": "tsc", "test": "node --test"},
        {"build": "tsc", "test": "npm run build && node --test"},
        {"build": "tsc", "test": "node --test"},
    ],
    ids=["pretest", "prepare", "in the test script", "only a build script"],
)
def test_typescript_is_compiled_for_each_tree(connect, scripts):
    files = {
        "package.json": json.dumps({"name": "shop", "scripts": scripts, "devDependencies": {"typescript": "^5"}}),
        "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "lib": ["es5"]}, "include": ["src"]}',
        "src/shipping.ts": TYPESCRIPT,
        "test/small.test.js": NODE_TEST.format(10, 5),
    }
    project = Project(connect, files, name="typescript")
    evidence = project.prove({"src/shipping.ts": TYPESCRIPT.replace(": 5", ": 7")})
    require_verdict(evidence, "failed", "1 test failed")
    assert evidence.before["passed"] == 1


@pytest.mark.parametrize("setting", ["setup_command", "build_command"])
def test_a_generated_file_is_made_for_each_tree(connect, setting):
    suite = {setting: "grep . pric? > generated", "test_command": "grep -q five generated"}
    project = Project(connect, {"price": "five\n"}, name="generated", suites=[suite])
    require_verdict(project.prove({"price": "five euros\n"}), "unproven")
    assert project.prove({"price": "seven\n"}).failures[0].kind == "run"
    assert project.prove({"price": "\n"}).failures[0].kind == "build"


def test_a_change_that_breaks_the_install_has_failed(connect, teammate):
    project = Project(connect, PYTEST)
    files = HONEST | {"requirements.txt": "pytest\nsix==0.0.0.1\n"}
    change = project.change(files)
    require_verdict(project.prove(files), "not_run", "until a person agrees")
    result_of(services.agree_to_setup(change=change, actor=teammate))
    evidence = services.evidence_for(change)
    assert (evidence.verdict, evidence.failures[0].kind) == ("failed", "build")
    assert "six==0.0.0.1" in evidence.failures[0].output


@pytest.mark.parametrize(
    ("command", "rest"),
    [
        ("pip install -r a.txt && pip install -e '.[test]'", ""),
        ("cd web && npm ci; yarn", ""),
        ("uv sync --frozen && make proto", "make proto"),
        ("npm install && npm run build", "npm run build"),
    ],
)
def test_what_a_set_up_does_beside_installing(command, rest):
    assert without_installers(command).removeprefix("true && ") == rest


@pytest.mark.parametrize(("settings", "steps"), [("", ["npm run build"]), ("alias: {shop: './src/index.ts'}", [])])
def test_a_package_that_its_tests_import_by_name_is_built_unless_the_runner_has_an_alias(settings, steps):
    package = {"name": "shop", "main": "dist/index.js", "scripts": {"build": "tsc", "test": "vitest"}}
    files = {"package.json": json.dumps(package), "vitest.config.ts": settings, "test/a.test.ts": "import 'shop'"}
    files = {path: text.encode() for path, text in files.items()}
    assert npm_build_steps(detect_suites(files)[0], files) == steps
