import pytest
from playwright.sync_api import expect

from tests.browser.walking import axe, faults_of  # noqa: F401

pytestmark = pytest.mark.slow


def test_setting_up_the_memory_from_its_tab(site, repository, teammate, model, axe):  # noqa: F811
    model.reply("draft_memory", lambda call: "I would rather not.")
    page = site.open("/o/acme/code/shop", teammate)
    page.get_by_role("link", name="Memory").click()
    page.get_by_label("Cursor").check()
    page.get_by_label("Let a model draft").check()
    page.get_by_role("button", name="Propose as a change").click()
    expect(page.get_by_role("status").filter(has_text="Try again")).to_contain_text("The model gave no usable draft")
    assert not list(faults_of(page, "memory-failed-draft", axe))
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_role("heading", name="Scaffold the .ai/ folder")).to_be_visible()
    expect(page.locator("#diff")).to_contain_text(".cursor/rules/ai-workspace.mdc")
