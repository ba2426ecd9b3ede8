"""Flaky tests, and tests that depend on the day, neither prove a change nor count against it."""

import pytest

from tests.quality.evidence.projects import (
    BROKEN,
    FIXED,
    HONEST,
    IMPORT,
    PYTEST,
    SHIPPING,
    Project,
    require_verdict,
    running_job,
)

pytestmark = pytest.mark.slow

SOURCE = "shop/shipping.py"
# Each run takes the next letter of a script: P passes and F fails. The last letter repeats.
SCRIPTED = """\
def test_scripted():
    script = open({0!r}).read()
    open({0!r}, "w").write(script[1:] or script)
    assert cost(10) == 5 and script[0] == "P"
"""


@pytest.fixture
def script(settings, tmp_path):
    settings.SANDBOX = "none"  # Only without it can one run leave a mark for the next.
    return tmp_path / "script"


@pytest.fixture
def project(connect, script):
    return Project(connect, PYTEST | {"tests/test_scripted.py": IMPORT + SCRIPTED.format(str(script))})


def test_a_comment_is_never_proven(project, script):
    script.write_text("FP")
    require_verdict(project.prove({SOURCE: SHIPPING + "# Why.\n"}), "unproven")


@pytest.mark.parametrize("results", ["FPPFPFP", "FPPFPFFPFF", "FPPFPFFFPFPP"])
def test_a_flaky_test_is_no_proof(project, script, results):
    script.write_text(results)
    evidence = project.prove({SOURCE: FIXED})
    require_verdict(evidence, "unproven", "flaky")
    assert (evidence.proofs, evidence.flaky) == ([], ["tests/test_scripted.py::test_scripted"])


def test_a_test_that_has_begun_to_fail_on_the_base_too_is_not_blamed(project, script):
    script.write_text("P")
    require_verdict(project.prove({SOURCE: FIXED}), "unproven")
    script.write_text("F")
    project.job = running_job(project.repository.organization)
    evidence = project.prove(HONEST)
    require_verdict(evidence, "verified", "1 test also fails without it")
    assert (evidence.failures, evidence.already_failing) == ([], ["tests/test_scripted.py::test_scripted"])


def test_a_test_that_is_flaky_on_the_base_is_blamed_only_if_it_never_passes(project, script):
    script.write_text("PFFPFP")
    evidence = project.prove(HONEST)
    require_verdict(evidence, "verified")
    assert evidence.flaky == ["tests/test_scripted.py::test_scripted"]
    script.write_text("PPPFP")
    assert "tests/test_scripted.py::test_scripted" in [one.name for one in project.prove({SOURCE: BROKEN}).failures]
