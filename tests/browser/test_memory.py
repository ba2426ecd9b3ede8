import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_setting_up_the_memory_from_its_tab(site, repository, teammate):
    page = site.open("/o/acme/code/shop", teammate)
    page.get_by_role("link", name="Memory").click()
    page.get_by_label("Cursor").check()
    page.get_by_role("button", name="Propose as a change").click()
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_role("heading", name="Scaffold the .ai/ folder")).to_be_visible()
    expect(page.locator("#diff")).to_contain_text(".cursor/rules/ai-workspace.mdc")
