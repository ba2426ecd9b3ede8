"""In Chromium. The fixtures fail a test on a console error or an outside request."""

import threading

import pytest
from playwright.sync_api import expect

from gitops.drafts.services import read_text
from tests.agents.editor.actions.shop import CART, DOCUMENTED, TEST_FILE, TESTS, fenced
from tests.support.models import Says, Stall

GHOST = ".ghost-text-decoration, .ghost-text"


def wait_until(editor, has_happened):
    for _ in range(1200):
        if has_happened():
            return
        editor.page.wait_for_timeout(100)
    raise AssertionError("It never happened.")


def test_a_ticket_is_finished_without_a_checkout(open_editor, model, remote, repository, suite):
    model.reply("complete", "min(prices, default=None)")
    model.reply("document", "The sum, with tax.")
    model.reply("generate_tests", fenced(TESTS))
    model.reply("commit_message", "Find the cheapest price")
    editor = open_editor("shop/cart.py")
    page = editor.page

    editor.select("raise NotImplementedError")
    editor.type("return ")
    assert not model.calls
    editor.press("Tab")
    expect(page.locator(GHOST).first).to_be_visible()
    editor.press("Tab")
    editor.expect_text("    return min(prices, default=None)\n")

    editor.put_cursor_after("return sum")
    editor.choose_action("Document")
    editor.accept()
    editor.expect_text('"""The sum, with tax."""')

    editor.put_cursor_after("def total")
    editor.choose_action("Generate tests")
    expect(editor.proposal).to_contain_text("Wrote 1 test in tests/test_cart.py. The suite was run with them: 2 of 2")
    editor.accept()
    assert (editor.path, editor.text) == ("tests/test_cart.py", TEST_FILE)

    editor.open_file("shop/cart.py")
    editor.put_cursor_after("elif paid")
    editor.choose_action("Simplify conditions")
    editor.accept()
    editor.expect_text("# QM-AGENT-SIMPLIFIED\n    if paid:")
    written = editor.text

    editor.show_commit_form()
    page.get_by_role("button", name="Write it for me").click()
    expect(page.get_by_role("button", name="Write it for me")).to_be_enabled()
    expect(page.get_by_label("Commit message", exact=True)).to_have_value("Find the cheapest price")
    branch = editor.commit(branch="feature/cheapest")
    editor.open_pull_request()

    assert remote.read("shop/cart.py", branch).decode() == written
    assert remote.read("tests/test_cart.py", branch).decode() == TEST_FILE
    assert remote.read("shop/cart.py").decode() == CART
    assert remote.git("log", "-1", "--format=%s", branch) == "Find the cheapest price"
    assert repository.pull_requests.get().head_branch == branch
    assert [call.operation for call in model.calls] == ["complete", "document", "generate_tests", "commit_message"]


@pytest.mark.slow
def test_tab_still_indents_and_a_completion_can_be_declined(open_editor, model, repository):
    model.reply("complete", "print(1)", Stall())
    editor = open_editor("shop/cart.py")
    editor.put_cursor_before("return sum")
    editor.press("Tab")
    editor.expect_text("        return sum")
    editor.press("Control+z")
    assert not model.calls

    editor.press("Control+End")
    editor.press("Alt+Backslash")
    expect(editor.page.locator(GHOST).first).to_be_visible()
    editor.press("Escape")
    expect(editor.page.locator(GHOST)).to_have_count(0)

    editor.press("Control+Shift+Space")
    wait_until(editor, lambda: len(model.calls) == 2)
    editor.press("ArrowUp")
    wait_until(editor, model.hung_up.is_set)
    assert editor.text == CART
    expect(editor.messages).to_be_empty()


@pytest.mark.slow
def test_tests_stream_into_a_panel_and_stop_leaves_none(open_editor, model, repository):
    model.reply("generate_tests", Says(fenced(TESTS * 40), fault="stall"))
    editor = open_editor("shop/cart.py")
    editor.put_cursor_after("def total")
    editor.choose_action("Generate tests")
    expect(editor.page.locator(".action-panel")).to_contain_text("test_totals_with_tax")

    editor.reload()
    expect(editor.page.locator(".action-panel")).to_contain_text("test_totals_with_tax")
    editor.messages.get_by_role("button", name="Stop").click()
    expect(editor.messages).to_contain_text("Stopped. Nothing was changed.")
    editor.expect_path("shop/cart.py")
    assert not editor.draft.files.exists()


@pytest.mark.slow
def test_typing_during_an_action_is_kept_and_not_interrupted(open_editor, model, repository):
    has_typed = threading.Event()
    model.reply("document", lambda call: has_typed.wait(120) and "The sum, with tax.")
    editor = open_editor("shop/cart.py")
    editor.put_cursor_after("def total")
    editor.choose_action("Document")
    expect(editor.messages).to_contain_text("Document: total")
    editor.put_cursor_after("return False")
    editor.type("  # Mine")
    has_typed.set()
    editor.messages.get_by_role("button", name="Show the diff").click()
    expect(editor.proposal).to_contain_text("nothing but comments changed")
    editor.accept()
    assert editor.text == DOCUMENTED.replace("return False", "return False  # Mine")
    editor.press("Control+z")
    assert read_text(editor.draft, "shop/cart.py") == CART.replace("return False", "return False  # Mine")


@pytest.mark.slow
def test_explaining_naming_implementing_and_custom_actions(open_editor, model, remote, request):
    remote.commit({".ai/prompts/find-bugs.md": "Any bugs in {{ symbol }}?"})
    request.getfixturevalue("repository")
    model.reply("explain", "It adds **tax**. <img src=x>")
    model.reply("suggest_name", {"names": [{"name": "gross", "reason": "The usual word"}]})
    model.reply("implement_function", "return min(prices)")
    model.reply("chat", "None that I can see.")
    editor = open_editor("shop/tax.py")
    page = editor.page

    editor.put_cursor_after("def with")
    editor.choose_action("Explain")
    expect(page.get_by_role("tabpanel", name="Answer").locator("strong")).to_have_text("tax")

    editor.choose_action("Suggest a better name")
    page.get_by_role("option", name="gross").click()
    editor.accept()
    editor.expect_text("def gross(price)")
    editor.open_file("shop/cart.py")
    editor.expect_text("sum(gross(price)")

    editor.put_cursor_after("def cheapest")
    editor.choose_action("Implement this function")
    editor.accept()
    editor.expect_text('None."""\n    return min(prices)\n')
    editor.expect_refusals()
    editor.choose_action("Implement this function")
    expect(editor.messages).to_contain_text("cheapest already has a body")

    editor.choose_action("Find bugs")
    expect(page.locator("#chat-pane")).to_contain_text("None that I can see.")
    assert "Any bugs in cheapest?" in model.calls_to("chat")[0].prompt
