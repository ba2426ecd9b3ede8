"""From a quote to a routing rule."""

import pytest
from playwright.sync_api import expect

from agents.gateway.models import RoutingRule
from tests.agents.replay.history import add_models, write_history
from tests.browser.walking import axe, faults_of  # noqa: F401

pytestmark = pytest.mark.slow

PATIENCE = 120_000


def test_a_lead_replays_two_models_and_routes_by_the_result(site, connect, tmp_path, model, owner, axe):  # noqa: F811
    write_history(tmp_path / "shop").connect(connect)
    add_models(model)
    page = site.open("/o/acme/code/shop/replay", owner)
    page.get_by_label("small").check()
    page.get_by_label("coder").check()
    page.get_by_label("Commits").fill("2")
    page.get_by_role("button", name="Get a quote").click()
    expect(page.get_by_role("heading", name="About $0.33 for 2 commits")).to_be_visible()
    assert not list(faults_of(page, "replay-quote", axe))
    page.get_by_label("Cap, in US dollars").fill("0.01")
    page.get_by_role("button", name="Start the replay").click()

    expect(page.get_by_role("alert").get_by_text("The cap has")).to_be_visible(timeout=PATIENCE)
    assert not list(faults_of(page, "replay-stopped", axe))
    page.get_by_label("Cap, in US dollars").fill("2")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Use this routing").click(timeout=PATIENCE)

    expect(page.get_by_text("This is your routing")).to_be_visible()
    assert dict(RoutingRule.objects.values_list("activity", "model__name")) == {"implement": "small", "fix": "coder"}
    assert not list(faults_of(page, "replay-result", axe))
    page.get_by_role("row").filter(has_text="Not solved").get_by_role("link").click()
    expect(page.locator(".replay-sides .plus").first).to_contain_text("return 1 if")
    expect(page.get_by_role("link", name="Request and reply 2")).to_be_visible()
    assert not list(faults_of(page, "replay-trial", axe))
