"""Accepting and rejecting, leaving files out, and the chat beside the code."""

import pytest
from playwright.sync_api import expect

from gitops.drafts.services import read_text, write_text
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.support.replies import diff, modify

pytestmark = pytest.mark.slow


def test_a_rename_is_rejected_then_accepted_and_part_of_it_committed(open_editor, model, remote, connect, axe):  # noqa: F811
    till = "from shop.cart import Cart\n\nCart()\nprint(1)\n"
    remote.commit({"shop/cart.py": "class Cart:\n    pass\n", "shop/till.py": till})
    connect(remote)
    model.reply("suggest_name", {"names": [{"name": "Basket", "reason": "The usual word"}]})
    editor = open_editor("shop/cart.py")
    page, changed = editor.page, editor.page.get_by_role("group", name="Changed files")

    def rename():
        editor.put_cursor_after("class Ca")
        editor.choose_action("Suggest a better name")
        page.get_by_role("option", name="Basket").click()
        expect(editor.proposal).to_contain_text("shop/cart.py → shop/basket.py")

    rename()
    expect(editor.proposal).to_contain_text("from shop.basket import Basket")
    assert not list(faults_of(page, "editor-proposal", axe))
    editor.proposal.get_by_role("button", name="Reject").click()
    expect(editor.messages).to_contain_text("Rejected")
    assert not editor.draft.files.exists()

    rename()
    editor.press("Escape")
    editor.reload().messages.get_by_role("button", name="Show the diff").click()
    expect(editor.proposal).to_be_visible()
    write_text(editor.draft, "shop/till.py", f"{till}# From another window\n")
    editor.expect_refusals("status of 409")
    editor.press("Control+Enter")
    expect(editor.messages).to_contain_text("Nothing was changed, because you have edited shop/till.py")
    editor.messages.get_by_role("button", name="Show the new diff").click()
    editor.accept()
    editor.expect_path("shop/basket.py")
    assert read_text(editor.draft, "shop/till.py").endswith("Basket()\nprint(1)\n# From another window\n")

    editor.show_commit_form()
    changed.get_by_label("Include shop/basket.py").uncheck()
    editor.reload().show_commit_form()
    expect(page.locator("#left-out")).to_contain_text("1 of 2 files ticked")
    assert not list(faults_of(page, "editor-left-out", axe))
    branch = editor.commit("Use the basket")
    assert remote.git("diff", "--name-only", "--no-renames", "main", branch) == "shop/till.py"

    changed.get_by_role("button", name="Undo the rename of shop/cart.py").click()
    page.get_by_role("dialog").get_by_role("button", name="Undo the rename").click()
    editor.expect_path("shop/cart.py")
    editor.expect_text("class Cart")
    assert not editor.draft.files.exists()


def test_the_chat_works_on_the_open_branch_and_draft(open_editor, model, remote, connect, axe):  # noqa: F811
    remote.commit({"shop/gifts.py": "WRAP = 2\n\nCARD = 1\n"}, branch="feature/gifts")
    connect(remote)
    model.reply(
        "chat", "The rate is used at `shop/tax.py:5`.", diff(modify("shop/gifts.py", ("WRAP = 25", "WRAP = 30")))
    )
    editor = open_editor("shop/gifts.py", branch="feature/gifts")
    page, chat = editor.page, editor.page.locator("#chat-pane")
    editor.put_cursor_after("WRAP = 2")
    editor.type("5")
    editor.press("Control+Alt+c")
    expect(chat).to_contain_text("Reads feature/gifts with your draft")

    chat.get_by_role("textbox").fill("Is @shop/gift.py taxed?")
    editor.press("Enter")
    expect(chat).to_contain_text("there is no such file in feature/gifts with your draft. Did you mean shop/gifts.py?")
    chat.get_by_role("link", name="shop/tax.py:5").click()
    editor.expect_path("shop/tax.py")
    assert editor.run("workbench.selection.line") == 5

    chat.get_by_role("textbox").fill("Make wrapping cost 30")
    editor.press("Enter")
    expect(editor.messages).to_contain_text("is not in your draft until you accept it")
    assert not list(faults_of(page, "editor-chat", axe))
    chat.get_by_role("link", name="Show the diff").click()
    editor.accept()
    editor.expect_text("WRAP = 30")
    expect(chat.locator("[data-proposal]")).to_contain_text("Accepted")

    editor.press("Control+Shift+f")
    page.get_by_label("Kind of search").select_option("Regular expression")
    page.get_by_role("searchbox").fill(r"\d\.\d")
    page.get_by_role("button", name="RATE = 0.2").click()
    editor.expect_path("shop/tax.py")
    assert editor.run("workbench.selection.text") == "0.2"
