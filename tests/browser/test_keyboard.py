"""The main flow with no mouse. Every stop on the way must show that it has the focus."""

import pytest
from playwright.sync_api import expect

from tests.browser.walking import (
    FOCUS_IS_HIDDEN,
    axe,  # noqa: F401
    faults_of,
)
from tests.support.remotes import FIX
from tests.support.replies import THE_FIX

pytestmark = pytest.mark.slow


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
        assert not page.evaluate(FOCUS_IS_HIDDEN)
    pytest.fail(f"Tab never reaches {target}")


def test_from_the_board_to_an_approved_change(site, model, repository, remote, teammate, axe):  # noqa: F811
    model.reply("implement", THE_FIX)
    page = site.open("/o/acme/", teammate)

    def press(role, name):
        tab_to(page, page.get_by_role(role, name=name, exact=True).first)
        page.keyboard.press("Enter")

    def write(field, text):
        tab_to(page, page.locator(f"[name={field}]"))
        page.keyboard.type(text)

    press("link", "Skip to the content")
    expect(page.get_by_role("main")).to_be_focused()
    press("link", "New ticket")
    write("title", "Fifty ships free")
    write("description", "`shipping_cost(50)` in shop/shipping.py should be 0.")
    press("button", "Create ticket")
    press("button", "Implement")
    expect(page.get_by_role("region", name="Agent")).to_contain_text("Ready for review")
    press("link", "Review")
    expect(page.get_by_role("button", name="Approve and push")).to_be_enabled()

    press("link", "Comment on new line 6")
    expect(page.locator("[name=body]")).to_be_focused()
    page.keyboard.type("Fifty counts.")
    assert not list(faults_of(page, "open-review", axe))  # The walk of every page sees only an approved change.
    press("button", "Add comment")
    expect(page.locator("#diff")).to_contain_text("Fifty counts.")
    press("button", "Approve and push")

    expect(page.get_by_role("link", name="Pull request #1").first).to_be_visible()
    (branch,) = set(remote.branches()) - {"main"}
    assert FIX.encode() in remote.read("shop/shipping.py", branch)


def test_tab_indents_in_the_editor_and_f6_leaves_the_code(open_editor, repository):
    editor = open_editor("shop/tax.py")
    page, code = editor.page, editor.page.locator("#code:focus-within")
    editor.put_cursor_before("RATE")

    editor.press("Tab")
    editor.expect_text("    RATE = 0.2")
    expect(page.get_by_role("main")).to_contain_text("F6 leaves the code")
    editor.press("F6")

    expect(code).to_have_count(0)
    assert page.evaluate("document.activeElement !== document.body")
    assert not page.evaluate(FOCUS_IS_HIDDEN)
    editor.press("Shift+F6")
    expect(code).to_have_count(1)
