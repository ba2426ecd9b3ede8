import pytest
from playwright.sync_api import expect

from tests.browser.walking import (
    axe,  # noqa: F401
    faults_of,
    hidden_focus,
    walk,
)
from tests.test_every_url import (
    PAGES,
    page_url,
    things,  # noqa: F401
)

pytestmark = pytest.mark.slow


@pytest.fixture
def whole_pages(transactional_db, things, owner, client_as):  # noqa: F811
    client, found = client_as(owner), {}
    for route, name in PAGES:
        answer = client.get(url := page_url(route, name, things))
        if answer.status_code == 200 and not answer.streaming and b"<html" in answer.content[:200]:
            found[name] = url
    return found


def test_every_page_is_accessible_and_its_links_lead_somewhere(whole_pages, request, owner, axe):  # noqa: F811
    site = request.getfixturevalue("site")  # Only now, since `things` cannot be made beside Playwright's event loop.
    faults = walk(site, {"sign_in": "/sign-in", **whole_pages}, owner, axe)
    assert len(whole_pages) > 30
    assert not faults, "\n".join(sorted(faults))


def test_the_editor_is_accessible_in_each_of_its_views(open_editor, repository, model, axe):  # noqa: F811
    model.reply("chat", "That is the **rate** of tax.")
    editor = open_editor()
    page, faults = editor.page, set()

    def look(name):
        faults.update(f"{name}: {fault}" for fault in faults_of(page, f"editor-{name}", axe, axe_in_every_look=True))

    look("welcome")
    faults.update(hidden_focus(page))
    editor.open_file("shop/tax.py")
    editor.replace("0.2", "0.25")
    look("file")
    editor.press("Control+p")
    look("go-to-a-file")
    editor.press("Escape")
    editor.press("Control+Shift+f")
    page.get_by_role("searchbox").fill("rate")
    expect(page.get_by_role("group", name="Results")).to_contain_text("RATE")
    look("search")
    editor.show_commit_form()
    page.locator("#toggle-diff").click()
    expect(page.locator(".monaco-diff-editor")).to_contain_text("0.25")
    look("changes")
    page.locator("#toggle-diff").click()
    page.locator("#toggle-console").click()
    page.locator("#actions-menu > summary").click()
    look("console-and-actions")
    page.locator("#toggle-chat").click()
    page.get_by_role("textbox", name="Message", exact=True).fill("What is this?")
    editor.press("Enter")
    expect(page.get_by_role("article", name="Answer")).to_contain_text("rate of tax")
    look("chat")
    page.get_by_title("Close tax.py").click()
    expect(page.get_by_text("Open a file to begin")).to_be_visible()
    assert not faults, "\n".join(sorted(faults))
