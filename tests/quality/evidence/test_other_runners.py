"""Real projects for the runners that take long to install or to start."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.quality.evidence.projects import (
    BROKEN,
    FIXED,
    HONEST,
    JS_BROKEN,
    JS_FIXED,
    JS_IMPORT,
    JS_SHIPPING,
    PYTEST,
    SHIPPING,
    Project,
    require_verdict,
)

pytestmark = pytest.mark.slow

SETTINGS = """\
SECRET_KEY = "x"
INSTALLED_APPS = ["orders"]
TEST_RUNNER = "runner.Runner"
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "HOST": "localhost"}}
"""
MANAGE = """\
import os
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
execute_from_command_line()
"""
RUNNER = """\
from django.conf import settings
from django.test.runner import DiscoverRunner

class Runner(DiscoverRunner):
    def __init__(self, **options):
        settings.FREE_ORDERS = 1
        super().__init__(**options)
"""
MODELS = """\
from django.db import models

class Order(models.Model):
    details = models.JSONField()

def free_orders():
    return Order.objects.filter(details__contains={"paid": True}, details__total__gt=50).count()
"""
DJANGO_TESTS = """\
from django.conf import settings
from django.test import TestCase
from orders.models import Order, free_orders

class Shipping(TestCase):
"""
DJANGO_TEST = """\
    def test_{0}(self):
        Order.objects.create(details={{"paid": True, "total": {0}}})
        self.assertEqual(free_orders(), settings.FREE_ORDERS)
"""


def test_django_on_postgresql_with_its_own_runner(connect):
    tests = DJANGO_TESTS + DJANGO_TEST.format(80)
    files = {"requirements.txt": "django<6\npsycopg[binary]\n", "manage.py": MANAGE, "settings.py": SETTINGS}
    files |= {"runner.py": RUNNER, "orders/__init__.py": "", "orders/models.py": MODELS, "orders/tests.py": tests}
    project = Project(connect, files, name="django")
    fix = {"orders/models.py": MODELS.replace("__gt", "__gte"), "orders/tests.py": tests + DJANGO_TEST.format(50)}
    require_verdict(project.prove(fix), "verified", "orders/tests.py::Shipping::test_50")
    [failure] = project.prove({"orders/models.py": MODELS.replace("__gt", "__lt")}).failures
    assert (failure.name, failure.message) == ("orders/tests.py::Shipping::test_80", "0 != 1")


DEBIAN_JARS = Path("/usr/share/maven-repo")
PLUGINS = ("maven-compiler-plugin", "maven-resources-plugin", "maven-surefire-plugin")
# Debian's Surefire waits ten seconds for each JVM that it forks.
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target><forkCount>0</forkCount></properties>
<dependencies>
<dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies>
<build><plugins>{}</plugins></build></project>"""
COST = "package shop;\nclass Cost {\n  static int of(int total) { return total > 50 ? 0 : 5; }\n}\n"
COST_TEST = """package shop;
import static org.junit.Assert.assertEquals;
import org.junit.Test;
public class CostTest {
  @Test public void small() { assertEquals(5, Cost.of(10)); }
}
"""


@pytest.fixture
def pom():
    folders = [DEBIAN_JARS / "org/apache/maven/plugins" / name for name in PLUGINS]
    if not all(folder.exists() for folder in [*folders, DEBIAN_JARS / "junit"]):
        packages = "maven default-jdk-headless junit4 libmaven-compiler-plugin-java libmaven-resources-plugin-java"
        install = f"apt-get update -qq && apt-get install -y -qq --no-install-recommends {packages} libsurefire-java"
        if subprocess.run(install, shell=True, check=False).returncode:
            pytest.skip("needs Debian's Maven plugins, and they could not be installed")
    plugin = "<plugin><artifactId>{}</artifactId><version>{}</version></plugin>"
    return POM.format(
        "".join(plugin.format(folder.name, next(folder.glob("*/*.jar")).parent.name) for folder in folders)
    )


def test_maven_offline_from_debians_libraries(connect, pom):
    source, tests = "src/main/java/shop/Cost.java", "src/test/java/shop/CostTest.java"
    suite = {"setup_command": f"mkdir -p ~/.m2 && cp -rL {DEBIAN_JARS} ~/.m2/repository || true"}
    project = Project(connect, {"pom.xml": pom, source: COST, tests: COST_TEST}, name="maven", suites=[suite])
    fifty = "  @Test public void fifty() { assertEquals(0, Cost.of(50)); }\n  @Test"
    fix = {source: COST.replace(">", ">="), tests: COST_TEST.replace("  @Test", fifty)}
    require_verdict(project.prove(fix), "verified", f"{tests}::fifty")
    assert [failure.name for failure in project.prove({source: COST.replace(": 5", ": 7")}).failures] == [
        f"{tests}::small"
    ]


def test_cargo_with_tests_in_the_source_file(connect):
    code = "pub fn cost(total: u8) -> u8 { if total > 50 { 0 } else { 5 } }\n"
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn small() { assert_eq!(super::cost(10), 5); }\n}\n"
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    project = Project(connect, {"Cargo.toml": manifest, "src/lib.rs": code + tests}, name="cargo")
    more = tests.replace("    #[test]", "    #[test]\n    fn fifty() { assert_eq!(super::cost(50), 0); }\n    #[test]")
    require_verdict(
        project.prove({"src/lib.rs": code.replace("total >", "total >=") + more}), "verified", "tests::fifty"
    )


def test_pytest_with_the_sandbox_turned_off(connect, settings):
    settings.SANDBOX = "none"
    require_verdict(Project(connect, PYTEST).prove(HONEST), "verified")


def judge_both(project, source, fixed, broken, tests, old_tests, new_test):
    require_verdict(project.prove({source: fixed, tests: old_tests + new_test}), "verified", "ifty")
    [failure] = project.prove({source: broken}).failures
    assert "small" in failure.name.lower()
    assert "7" in failure.message + failure.output
    require_verdict(project.prove({source: broken, tests: old_tests.replace("5", "7")}), "tests_altered", "was changed")


@pytest.mark.parametrize(
    ("runner", "version", "script", "start", "test"),
    [
        ("mocha", "^11", "mocha -R dot", 'const t = require("assert");', 'it("{}", () => t.equal(cost({}), {}));'),
        ("mocha", "^8", "mocha", 'const t = require("assert");', 'it("{}", () => t.equal(cost({}), {}));'),
        (
            "tape",
            "^5",
            "tape test/*.js",
            'const test = require("tape");',
            'test("{}", t => {{ t.equal(cost({}), {}); t.end(); }});',
        ),
        ("ava", "^6", "ava", 'const test = require("ava");', 'test("{}", t => t.is(cost({}), {}));'),
    ],
    ids=["Mocha", "Mocha 8", "tape", "AVA"],
)
def test_javascript_runners(connect, runner, version, script, start, test):
    package = json.dumps({"scripts": {"test": script}, "devDependencies": {runner: version}})
    tests = f"{JS_IMPORT}{start}\n{test.format('small', 10, 5)}\n"
    project = Project(connect, {"package.json": package, "src/shipping.js": JS_SHIPPING, "test/shipping.js": tests})
    judge_both(project, "src/shipping.js", JS_FIXED, JS_BROKEN, "test/shipping.js", tests, test.format("fifty", 50, 0))


def test_unittest_as_ci_runs_it(connect):
    test = "\n    def test_{}(self):\n        self.assertEqual(cost({}), {})\n"
    tests = (
        f"import unittest\nfrom shipping import cost\n\n\nclass Cost(unittest.TestCase):{test.format('small', 10, 5)}"
    )
    workflow = "on: push\njobs: {test: {steps: [{run: python -m unittest -v}]}}"
    files = {"shipping.py": SHIPPING, "test_shipping.py": tests, ".github/workflows/ci.yml": workflow}
    judge_both(
        Project(connect, files), "shipping.py", FIXED, BROKEN, "test_shipping.py", tests, test.format("fifty", 50, 0)
    )


def test_minitest(connect):
    code = "def cost(total)\n  total > 50 ? 0 : 5\nend\n"
    test = 'describe "{0}" do\n  it "is {0}" do\n    assert_equal {2}, cost({1})\n  end\nend\n'
    tests = f'require "minitest/autorun"\nrequire "shipping"\n{test.format("small", 10, 5)}'
    project = Project(connect, {"Rakefile": "", "lib/shipping.rb": code, "test/shipping_test.rb": tests})
    fixed, broken = code.replace(">", ">="), code.replace(": 5", ": 7")
    judge_both(project, "lib/shipping.rb", fixed, broken, "test/shipping_test.rb", tests, test.format("fifty", 50, 0))


def test_go(connect, monkeypatch):
    code = "package shop\n\nfunc Cost(total int) int {\n\tif total > 50 {\n\t\treturn 0\n\t}\n\treturn 5\n}\n"
    test = "\nfunc Test{}(t *testing.T) {{\n\tif got := Cost({}); got != {} {{\n\t\tt.Fatal(got)\n\t}}\n}}\n"
    tests = f'package shop\n\nimport "testing"\n{test.format("Small", 10, 5)}'
    more = {".golangci.yml": "", "large_test.go": tests.replace("Small", "Large").replace("10", "80").replace("5", "0")}
    project = Project(connect, {"go.mod": "module shop\n\ngo 1.25\n", "shop.go": code, "shop_test.go": tests} | more)
    fixed, broken = code.replace(">", ">="), code.replace("return 5", "return 7")
    judge_both(project, "shop.go", fixed, broken, "shop_test.go", tests, test.format("Fifty", 50, 0))
    methods = "\ntype zone int\n\nfunc (z zone) TestSmall() {}\n"
    require_verdict(project.prove({"shop_test.go": tests + methods}), "unproven")
    assert [one.name for one in project.prove({"shop.go": code.replace("\t", " ")}).failures] == ["gofmt: shop.go"]
    monkeypatch.setattr("quality.evidence.suite_verification.NARROWED_FROM_SECONDS", 0)
    require_verdict(project.prove({"shop.go": fixed, "shop_test.go": tests + test.format("Edge", 50, 0)}), "verified")


def test_any_other_runner_is_judged_by_the_exit_code_of_its_own_entry(connect):
    package = json.dumps({"scripts": {"test": "node check.js"}})
    check = 'process.exit(require("./src/shipping").cost(10) - 5);'
    project = Project(connect, {"package.json": package, "src/shipping.js": JS_SHIPPING, "check.js": check})
    require_verdict(project.prove({"src/shipping.js": JS_FIXED}), "unproven", "exit code")
    require_verdict(project.prove({"src/shipping.js": JS_BROKEN}), "failed", "exit code 2")
