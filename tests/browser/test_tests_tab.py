"""From a set-up that fails to a change that its checks refuse."""

import pytest
from playwright.sync_api import expect

from quality.evidence.services import start_validation
from quality.review.models import Suggestion
from quality.suites.services import configure_suites
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.quality.evidence.projects import FIXED, HONEST, PYTEST, Project

pytestmark = pytest.mark.slow

WORKFLOW = """\
on: push
jobs:
  test:
    env: {SHOP_MODE: testing}
    services: {cache: {image: redis}}
    steps: [{run: ruff check .}, {run: pytest}]
"""
FILES = PYTEST | {".python-version": "3.12\n", ".github/workflows/ci.yml": WORKFLOW, "ruff.toml": 'lint.select = ["F"]'}
PATIENCE = 180_000


def test_a_maintainer_mends_the_set_up_and_sees_the_checks(site, connect, maintainer, settings, axe):  # noqa: F811
    project = Project(connect, FILES)
    configure_suites(project.repository, [{"setup_command": "curl -f http://downloads.example.invalid/data.zip"}])
    page = site.open("/o/acme/code/shop/tests", maintainer)
    page.get_by_role("button", name="Check set-up").click()
    expect(page.get_by_role("button", name="Allow downloads.example.invalid")).to_be_visible(timeout=PATIENCE)

    page.get_by_text("Paste several").click()
    page.get_by_label("Variables", exact=True).fill("A=1\nB")
    page.get_by_role("button", name="Save variables").click()
    expect(page.get_by_text("Line 2 is not NAME=value")).to_be_visible()
    assert not list(faults_of(page, "tests-refused", axe))
    page.get_by_label("Variables", exact=True).fill("A=1\nB=2")
    page.get_by_role("button", name="Save variables").click()
    expect(page.get_by_text("Saved 2 variables.")).to_be_visible()
    expect(page).to_have_url(f"{site.url}/o/acme/code/shop/tests")

    page.get_by_role("link", name="Edit", exact=True).click()
    expect(page.get_by_label("Redis")).to_be_checked()
    assert not list(faults_of(page, "tests-suite", axe))
    page.get_by_label("Set-up command").fill("")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Check set-up").click()
    expect(page.get_by_text("2 of 2 passing")).to_be_visible(timeout=PATIENCE)
    expect(page.get_by_text("from .python-version")).to_be_visible()
    assert not list(faults_of(page, "tests-working", axe))

    change = project.change(HONEST | {"shop/shipping.py": f"import os\n{FIXED}"})
    Suggestion.objects.create(change=change)
    start_validation(change, maintainer)
    site.open(f"/o/acme/changes/{change.pk}")
    expect(page.get_by_text("Checks with new findings: Ruff")).to_be_visible(timeout=PATIENCE)
    page.get_by_text("Test details").click()
    expect(page.get_by_text("Ruff: 1 new finding")).to_be_visible()
    assert not list(faults_of(page, "review-checks", axe))
