import re

import pytest
from playwright.sync_api import expect

from gitops.changes.services import Base
from gitops.drafts.services import draft_on_change, write_text
from gitops.models import PullRequest
from gitops.repositories.services import sync_repository
from quality.review.drafts import Draft
from quality.review.submission import submit_change
from tests.support.remotes import BUG, FIX, SHOP

pytestmark = pytest.mark.slow


def test_a_ticket_is_finished_from_the_first_edit_to_the_pull_request(open_editor, ticket, remote):
    editor = open_editor(ticket=ticket.key)
    page, dialog = editor.page, editor.page.get_by_role("dialog")
    page.get_by_role("treeitem", name="shop").click()
    page.get_by_role("treeitem", name="shipping.py").click()
    editor.expect_path("shop/shipping.py")
    editor.put_cursor_after("total >")
    editor.type("=")
    editor.reload()  # Before the pause after which it would be saved.
    editor.expect_text(FIX)

    page.get_by_role("button", name="New file").click()
    expect(dialog.get_by_label("Path")).to_have_value("shop/")
    editor.type("tax.py")
    editor.expect_refusals("status of 409")
    editor.press("Enter")
    expect(dialog).to_contain_text("shop/tax.py already exists")
    dialog.get_by_label("Path").fill("shop/prices.py")
    editor.press("Enter")
    editor.expect_path("shop/prices.py")
    editor.type("PRICE = with_tax")
    editor.press("F12")
    editor.expect_path("shop/tax.py")
    assert editor.run("workbench.selection.line") == 4

    page.get_by_role("treeitem", name="tax.py").press("F2")
    editor.type("vat")
    editor.press("Enter")
    editor.expect_path("shop/vat.py")
    expect(dialog).to_have_count(0)
    editor.press("Control+Shift+f")
    page.get_by_role("searchbox").fill("price = with")
    page.get_by_role("button", name="PRICE = with_tax").click()
    editor.expect_path("shop/prices.py")
    page.get_by_role("tab", name="Files").click()
    page.get_by_role("treeitem", name="prices.py").press("Delete")
    dialog.get_by_role("button", name="Delete").click()
    editor.expect_path("shop/vat.py")

    branch = editor.commit("Ship fifty free")
    editor.open_pull_request()

    assert branch == PullRequest.objects.get(tickets=ticket).head_branch == f"feature/{ticket.key}-ship-fifty-free"
    assert FIX.encode() in remote.read("shop/shipping.py", branch)
    assert remote.git("diff", "--name-only", "main", branch).split() == ["shop/shipping.py", "shop/vat.py"]
    expect(page.locator("#last-commit")).to_contain_text("Not run")


def test_branches_a_branch_that_moves_and_a_file_that_is_not_text(open_editor, connect, remote):
    remote.commit({"logo.png": b"\x89PNG\0"})
    repository = connect(remote)
    editor = open_editor("logo.png")
    page, dialog = editor.page, editor.page.get_by_role("dialog")
    expect(page.get_by_text("This is a binary file")).to_be_visible()
    editor.open_file("README.md")
    editor.replace("Shop", "Mine")

    page.locator("#branch").click()
    dialog.get_by_role("combobox").fill("feature/mine")
    editor.press("Enter")
    dialog.get_by_role("button", name="Create").click()
    expect(editor.messages).to_contain_text("You are now on feature/mine")
    remote.commit({"README.md": "# Theirs\n"}, branch="feature/mine")
    editor.send_commit("Rename the shop")
    expect(editor.messages).to_contain_text("Nothing was saved. feature/mine has new commits")
    page.get_by_role("button", name="Update my draft").click()
    editor.expect_text("# Mine\n=======\n# Theirs")
    editor.run("workbench.editor.setValue('# Ours\\n')")
    editor.commit()
    assert remote.read("README.md", "feature/mine") == b"# Ours\n"

    page.locator("#branch").click()
    dialog.get_by_role("option", name=re.compile("^main")).click()
    expect(page).to_have_url(re.compile("branch=main"))
    editor.wait_until_ready().expect_text("# Shop")
    remote.git("branch", "spare", "main")
    sync_repository(repository)
    page.locator("#branch").click()
    dialog.get_by_role("option", name="Delete a branch").click()
    page.get_by_role("dialog", name="Branch to delete").get_by_role("option", name="spare").click()
    dialog.get_by_role("button", name="Delete").click()
    expect(editor.messages).to_contain_text("Deleted spare")
    assert "spare" not in remote.branches()


def test_the_console_streams_and_stops_and_the_chat_gets_the_selection(open_editor, repository, model):
    model.reply("chat", "That is the new rate.")
    editor = open_editor("shop/tax.py")
    page, output = editor.page, editor.page.get_by_role("log")
    editor.replace("0.2", "0.375")

    editor.press("Control+`")
    editor.type("head -1 shop/tax.py; sleep 600")
    editor.press("Enter")
    expect(output).to_contain_text("RATE = 0.375")
    editor.reload()
    expect(output).to_contain_text("RATE = 0.375")
    page.locator("#console").get_by_role("button", name="Stop").click()
    expect(output).to_contain_text("Stopped")

    editor.select("0.375")
    editor.press("Control+Alt+c")
    expect(page.get_by_label("Include tax.py:1")).to_be_checked()
    editor.type("What is this?")
    editor.press("Enter")
    expect(page.get_by_role("article", name="Answer")).to_contain_text("That is the new rate.")
    assert "RATE = 0.375" in model.calls[0].prompt
    editor.reload()
    expect(page.get_by_role("article", name="Answer")).to_contain_text("That is the new rate.")


def test_edit_on_the_review_page_opens_the_diff_and_saves_a_revision(open_editor, site, repository, teammate):
    base = Base.head_of(repository)
    fixed = base.tree().with_files({"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, FIX).encode()})
    change = submit_change(base, Draft(fixed), "Fifty ships free", actor=teammate)
    page = site.open(change.get_absolute_url(), teammate)
    editor = open_editor(url=page.get_by_role("link", name="Edit", exact=True).get_attribute("href"))
    editor.expect_path("shop/shipping.py")
    expect(page.locator(".monaco-diff-editor")).to_contain_text(BUG.strip())

    editor.replace("FLAT_RATE = 5", "FLAT_RATE = 6")
    page.get_by_role("button", name="Save as revision 2").click()

    expect(page.locator("#explanation")).to_contain_text("Edited by Teammate.")
    expect(page.get_by_role("region", name="Changed files")).to_contain_text("FLAT_RATE = 6")


def test_a_conflict_without_markers_is_named_on_the_newer_revisions_page(open_editor, repository, teammate):
    base = Base.head_of(repository)
    first = submit_change(base, Draft(base.tree().with_files({"README.md": b"# Store\n"})), "Rename", actor=teammate)
    editor = open_editor(url=(draft := draft_on_change(teammate, first)).get_absolute_url())
    editor.replace("Store", "Mine")
    assert editor.draft == draft
    second = submit_change(
        base, Draft(base.tree().with_files({"README.md": None})), "Go", actor=teammate, previous=first
    )

    editor.reload().page.get_by_role("button", name="Update my draft").click()

    expect(editor.page).to_have_url(re.compile(str(second.pk)))
    expect(editor.wait_until_ready().messages).to_contain_text("Both sides changed README.md")
    expect(editor.reload().messages).not_to_contain_text("Both sides changed")


def test_an_ignored_file_stays_out_of_the_commit_until_it_is_ticked(open_editor, repository, remote):
    remote.commit({".gitignore": "*.log\n"})
    sync_repository(repository)
    editor = open_editor("shop/shipping.py")
    for path in ("a.log", "b.log"):
        write_text(editor.draft, path, "Noise\n")
    editor.reload().replace(BUG, FIX)
    editor.show_commit_form()
    editor.page.get_by_label("Include b.log").check()

    branch = editor.commit("Ship fifty free")

    assert remote.git("diff", "--name-only", "main", branch).split() == ["b.log", "shop/shipping.py"]
    expect(editor.page.get_by_label("Include a.log")).not_to_be_checked()
