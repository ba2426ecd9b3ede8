"""Watching and steering a running job, and having the agent find a test set-up."""

import pytest
from playwright.sync_api import expect

from quality.suites.services import configure_suites
from tests.agents.loop.shop import FIFTY, FILES, SUITE
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.support.replies import FIX_SHIPPING, calls, edit_files, last_results, run

pytestmark = pytest.mark.slow

PATIENCE = 60_000


@pytest.fixture
def repository(connect):
    return connect(FILES)


def test_a_person_watches_a_job_writes_to_it_and_keeps_its_work(site, model, ticket, teammate, axe):  # noqa: F811
    configure_suites(ticket.repository, [SUITE])
    works = calls(run("grep -n FREE_FROM shop/*.py"), edit_files(FIX_SHIPPING, FIFTY))
    asks = calls(("ask", {"question": "Does this hold abroad too?"}))
    model.reply("implement", works, asks, calls(run("echo '<b>warming up</b>'; sleep 100")))
    page = site.open("/o/acme/tickets/SHOP-1", teammate)
    page.get_by_role("button", name="Implement", exact=True).click()

    page.get_by_role("button", name="Use your judgement").click(timeout=PATIENCE)
    expect(page.locator(".timeline pre").get_by_text("<b>warming up</b>")).to_be_visible(timeout=PATIENCE)
    assert "judgement" in last_results(model.calls[2])
    page.get_by_text("$ grep -n FREE_FROM").click()
    page.get_by_text("The change so far").click()
    page.get_by_label("A message for the agent").fill("Mention it in the README.")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".timeline blockquote")).to_have_text("Mention it in the README.")
    expect(page.get_by_text("shop/shipping.py:1:FREE_FROM = 50")).to_be_visible()
    expect(page.locator(".work .plus").first).to_contain_text(">= FREE_FROM")
    assert not list(faults_of(page, "agent-running", axe))

    page.get_by_role("button", name="Stop and keep").click()
    expect(page.get_by_role("link", name="Review", exact=True)).to_be_visible(timeout=PATIENCE)
    expect(page.get_by_text("This came too late for the agent")).to_be_visible()
    assert len(model.calls) == 3


def test_a_maintainer_saves_the_recipe_that_the_agent_found(site, model, repository, maintainer, axe):  # noqa: F811
    configure_suites(repository, [SUITE | {"setup_command": "exit 3"}])
    model.reply("set_up", calls(("try_recipe", SUITE)))
    page = site.open("/o/acme/code/shop/tests", maintainer)
    page.get_by_role("button", name="Check set-up").click()
    page.get_by_role("button", name="Let the agent work it out").click(timeout=PATIENCE)

    expect(page.get_by_role("button", name="Save this set-up")).to_be_visible(timeout=PATIENCE)
    assert not list(faults_of(page, "agent-recipe", axe))
    page.get_by_role("button", name="Save this set-up").click()

    expect(page.get_by_role("button", name="Let the agent work it out")).to_be_hidden(timeout=PATIENCE)
    assert repository.suite_settings.get().setup_command == "true"
