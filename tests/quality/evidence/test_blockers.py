"""What does not work on the base may hide what a change breaks, until a maintainer accepts that."""

import pytest
from django.urls import reverse

from quad.core.errors import Forbidden
from quality.evidence import services
from tests.quality.evidence.projects import BROKEN, HONEST, IMPORT, PYTEST, SMALL, Project, require_verdict
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.slow

UNLOADABLE = {"tests/test_a.py": f"import absent\n{IMPORT}{SMALL}"}
NEEDS_A_SERVER = "import socket\ndef test_a():\n    socket.create_connection(('127.0.0.1', 9))\n"
BASES = {
    "a file that cannot load": (UNLOADABLE, "not_run", "tests/test_a.py"),
    "one that reaches the code through another module": (
        {"tests/test_a.py": "import absent, shop.cart\n", "shop/cart.py": IMPORT},
        "not_run",
        "tests/test_a.py",
    ),
    "one that cannot reach the code": ({"tests/test_a.py": "import absent\n"}, "verified", "1 test also fails"),
    "a test that lacks a server": ({"tests/test_a.py": IMPORT + NEEDS_A_SERVER}, "not_run", "ConnectionRefused"),
    "a test that ran and failed": (
        {"tests/test_a.py": IMPORT + "def test_a():\n    assert cost(1) == 2\n"},
        "verified",
        "1 test also fails",
    ),
    "no passing test": ({"tests/test_shipping.py": "def test_a():\n    assert 0\n"}, "not_run", "test_a"),
}


@pytest.mark.parametrize("name", BASES)
def test_a_base_with(connect, name):
    files, verdict, words = BASES[name]
    require_verdict(Project(connect, PYTEST | files).prove(HONEST), verdict, words)


def test_a_maintainer_accepts_failures_for_the_repository_and_can_withdraw_that(
    connect, client_as, maintainer, teammate
):
    project = Project(connect, PYTEST | UNLOADABLE)
    change, client = project.change(HONEST), client_as(maintainer)
    assert [row["name"] for row in project.prove(HONEST).as_data()["blockers"]] == ["tests/test_a.py"]
    with pytest.raises(Forbidden):
        services.accept_failures(change=change, actor=teammate)

    assert "Accept these failures" in client.get(reverse("quality:evidence", args=["acme", change.pk])).text
    client.post(reverse("quality:accept_failures", args=["acme", change.pk]))
    run_jobs()
    require_verdict(services.evidence_for(change), "verified", "1 test also fails")
    require_verdict(project.prove({"shop/shipping.py": BROKEN}), "failed")
    assert "tests/test_a.py" in client.get(reverse("quality:suites", args=["acme", "shop"])).text

    accepted = project.repository.accepted_failures.get()
    client.post(reverse("quality:withdraw_acceptance", args=["acme", "shop", accepted.pk]))
    require_verdict(project.prove(HONEST), "not_run", "tests/test_a.py")


def test_a_change_runs_a_sibling_project_that_uses_its_code(connect):
    suites = [
        {"folder": "api", "test_command": "true"},
        {"folder": "web", "test_command": "grep -q 1 ../api/value"},
    ]
    project = Project(connect, {"api/value": "1", "web/value": "1"}, name="shell", suites=suites)
    require_verdict(project.prove({"api/value": "2"}), "failed")
