"""A newcomer's whole way, on a real `quad up`."""

import pytest
from playwright.sync_api import expect

from tests.support.instance import Instance
from tests.support.models import ModelServer
from tests.support.remotes import FIX
from tests.support.replies import FIX_SHIPPING, analysis, create, diff, modify


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


def test_from_the_first_run_link_to_a_merged_pull_request(page, remote, model_server):
    model_server.reply("connection_test", 401, "Ready.")
    model_server.reply("analyze", analysis())
    model_server.reply("implement", diff(FIX_SHIPPING, create("scratch.txt", "Not wanted.\n")))
    model_server.reply("fix", diff(modify("shop/shipping.py", (FIX, f"{FIX}  # Fifty counts."))))

    def press(name):
        page.get_by_role("button", name=name, exact=True).or_(
            page.get_by_role("link", name=name, exact=True)
        ).first.click()

    def fill(**fields):
        for label, value in fields.items():
            page.locator(f"[name={label}]").fill(value)

    with Instance().up() as quad:
        page.goto(quad.wait_for(r"http://\S+/setup/\S+\n").strip())
        fill(name="Lead", email="lead@example.com", password="a long enough phrase", organization_name="Acme")
        press("Create account")

        page.get_by_label("Provider", exact=True).select_option("openai_compatible")
        fill(
            base_url=model_server.url,
            model="coder",
            input_usd_per_mtok="3",
            output_usd_per_mtok="15",
            context_tokens="64000",
        )
        press("Save and test")
        expect(page.locator("#test").get_by_role("alert")).to_contain_text("key")
        press("Test")
        expect(page.locator("#test")).to_contain_text("Done")

        press("Connect a repository")
        fill(name="shop", project_key="SHOP", url=remote.url)
        press("Check and connect")
        press("Write a ticket")
        fill(title="Fifty ships free", description="`shipping_cost(50)` in shop/shipping.py should be 0.")
        press("Create ticket")

        press("Analyse")
        expect(page.get_by_role("complementary", name="Details")).to_contain_text("2 hours")
        press("Implement")
        expect(page.get_by_role("region", name="Agent")).to_contain_text("Ready for review")
        press("Review")

        page.locator(".file-diff", has_text="scratch.txt").get_by_role("button", name="Drop this file").click()
        expect(page.get_by_text("1 file changed")).to_be_visible()
        expect(page.get_by_role("button", name="Approve and push")).to_be_enabled()
        press("Comment on new line 6")
        fill(body="Say why.")
        press("Add comment")
        expect(page.get_by_text("1 line comment")).to_be_visible()
        press("Request changes")
        expect(page.locator("#diff")).to_contain_text("# Fifty counts.")
        assert set(remote.branches()) == {"main"}

        press("Approve and push")
        press("Pull request #1")
        press("Merge")
        expect(page.get_by_text("Merged into main")).to_be_visible()
        press("Board")
        expect(page.get_by_role("region", name="Done")).to_contain_text("SHOP-1")

    assert f"{FIX}  # Fifty counts.".encode() in remote.read("shop/shipping.py")
    assert "scratch.txt" not in remote.git("ls-tree", "main")
    assert "Traceback" not in quad.log.read_text()
