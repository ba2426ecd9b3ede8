"""Real projects for the runners that take long to install or to start."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.quality.evidence.projects import HONEST, PYTEST, Project, require_verdict

pytestmark = pytest.mark.slow

SETTINGS = """\
SECRET_KEY = "x"
INSTALLED_APPS = ["orders"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "HOST": "localhost"}}
"""
MANAGE = """\
import os
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
execute_from_command_line()
"""
MODELS = """\
from django.db import models

class Order(models.Model):
    details = models.JSONField()

def free_orders():
    return Order.objects.filter(details__contains={"paid": True}, details__total__gt=50).count()
"""
DJANGO_TESTS = """\
from django.test import TestCase
from orders.models import Order, free_orders

class Shipping(TestCase):
"""
DJANGO_TEST = """\
    def test_{0}(self):
        Order.objects.create(details={{"paid": True, "total": {0}}})
        self.assertEqual(free_orders(), 1)
"""


def test_django_on_postgresql(connect):
    tests = DJANGO_TESTS + DJANGO_TEST.format(80)
    files = {"requirements.txt": "django<6\npsycopg[binary]\n", "manage.py": MANAGE, "settings.py": SETTINGS}
    files |= {"orders/__init__.py": "", "orders/models.py": MODELS, "orders/tests.py": tests}
    project = Project(connect, files, name="django")
    fix = {"orders/models.py": MODELS.replace("__gt", "__gte"), "orders/tests.py": tests + DJANGO_TEST.format(50)}
    require_verdict(project.prove(fix), "verified", "orders/tests.py::Shipping::test_50")
    [failure] = project.prove({"orders/models.py": MODELS.replace("__gt", "__lt")}).failures
    assert (failure.name, failure.message) == ("orders/tests.py::Shipping::test_80", "0 != 1")


DEBIAN_JARS = Path("/usr/share/maven-repo")
PLUGINS = ("maven-compiler-plugin", "maven-resources-plugin", "maven-surefire-plugin")
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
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
    suite = {"setup_command": f"mkdir ~/.m2 && cp -rL {DEBIAN_JARS} ~/.m2/repository || true"}
    project = Project(connect, {"pom.xml": pom, source: COST, tests: COST_TEST}, name="maven", suites=[suite])
    fifty = "  @Test public void fifty() { assertEquals(0, Cost.of(50)); }\n  @Test"
    fix = {source: COST.replace(">", ">="), tests: COST_TEST.replace("  @Test", fifty)}
    require_verdict(project.prove(fix), "verified", f"{tests}::fifty")
    assert [failure.name for failure in project.prove({source: COST.replace(": 5", ": 7")}).failures] == [
        f"{tests}::small"
    ]


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Cargo")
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
