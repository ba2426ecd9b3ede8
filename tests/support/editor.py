"""Drives the editor in a browser.

    def test_something(open_editor, repository):
        editor = open_editor("shop/tax.py")     # as `teammate`, on the shop's main branch
        editor.put_cursor_after("RATE = 0.2")
        editor.type("5")
        editor.expect_text("RATE = 0.25")
        editor.commit("Raise the rate")

Besides what `page` refuses, any console error fails the test. `editor.expect_refusals()` allows those of 4xx answers.
"""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from agents.editor import monaco
from gitops.models import EditorDraft

_SELECT = """([text, collapse]) => {
  const { editor } = workbench;
  const [found] = editor.getModel().findMatches(text, false, false, true, null, false, 1);
  if (!found) throw new Error(`The file has no ${text}`);
  editor.setSelection(collapse ? found.range[collapse]() : found.range);
  editor.focus();
}"""


class Editor:
    def __init__(self, page):
        self.page, self.errors, self.allowed = page, [], []
        self.messages = page.locator("#messages")
        self.proposal = page.locator("dialog.proposal")
        page.on("console", lambda line: line.type == "error" and self.errors.append(f"{line.text} {line.location}"))

    def expect_refusals(self, pattern="status of 4"):
        self.allowed.append(pattern)

    def wait_until_ready(self):
        expect(self.page.locator("#workbench:not([aria-busy])")).to_be_attached()
        return self

    def reload(self):
        self.page.reload()
        return self.wait_until_ready()

    def run(self, script, argument=None):
        """Evaluate JavaScript, in which `workbench` is what an extension gets."""
        return self.page.evaluate(script, argument)

    @property
    def draft(self):
        """The server's draft, with everything that has been typed."""
        return EditorDraft.objects.get(pk=self.run("workbench.flush().then(() => workbench.draftId)"))

    @property
    def text(self):
        return self.run("workbench.editor.getValue()")

    @property
    def path(self):
        return self.run("workbench.path")

    def expect_path(self, path):
        expect(self.page.get_by_role("tab", name=path, exact=True)).to_have_attribute("aria-selected", "true")

    def expect_text(self, text):
        """Wait until the open file contains it."""
        for _ in range(600):
            if text in self.text:
                return
            self.page.wait_for_timeout(100)
        assert text in self.text, self.messages.inner_text()

    def open_file(self, path):
        self.page.keyboard.press("Control+p")
        self.page.get_by_role("dialog").get_by_role("combobox").fill(path)
        self.page.keyboard.press("Enter")
        self.expect_path(path)

    def select(self, text):
        self.run(_SELECT, [text, None])

    def put_cursor_before(self, text):
        self.run(_SELECT, [text, "collapseToStart"])

    def put_cursor_after(self, text):
        self.run(_SELECT, [text, "collapseToEnd"])

    def type(self, text):
        self.page.keyboard.type(text)

    def press(self, keys):
        self.page.keyboard.press(keys)

    def replace(self, old, new):
        self.select(old)
        self.page.keyboard.insert_text(new)

    def choose_action(self, label):
        """From the toolbar's Actions menu."""
        self.page.locator("#actions-menu > summary").click()
        self.page.locator("#actions-menu").get_by_role("button", name=label).click()

    def accept(self):
        """The diff that is shown, or is about to be."""
        self.run("document.querySelector('#messages > .ok')?.remove()")
        self.proposal.get_by_role("button", name="Accept").click()
        expect(self.messages).to_contain_text("Accepted.")

    def show_commit_form(self):
        self.page.locator("#save").click()

    def send_commit(self, message=None, branch=None):
        self.show_commit_form()
        if message is not None:
            self.page.get_by_label("Commit message", exact=True).fill(message)
        if branch:
            self.page.get_by_label("New branch").fill(branch)
        self.page.get_by_role("button", name="Commit and push").click()

    def commit(self, message=None, branch=None):
        """Return the branch that got the commit."""
        self.send_commit(message, branch)
        expect(self.messages).to_contain_text(re.compile("Committed [0-9a-f]{8} to"))
        return self.run("workbench.branch")

    def open_pull_request(self):
        self.page.get_by_role("button", name="Open pull request").click()
        expect(self.messages).to_contain_text(re.compile(r"Pull request #\d+ is open"))


@pytest.fixture(scope="session")
def installed_monaco():
    monaco.install()


@pytest.fixture
def open_editor(site, installed_monaco, teammate):
    editor = Editor(site.page)

    def open_editor(path="", *, repository="shop", member=teammate, url="", **query):
        """`query` may hold `branch`, `line` and `ticket`. `url` is for a change's edit page."""
        query = urlencode({"path": path, **query} if path else query)
        site.open(f"{url or f'/o/acme/code/{repository}/editor'}?{query}", member)
        return editor.wait_until_ready()

    yield open_editor
    assert not [error for error in editor.errors if not any(pattern in error for pattern in editor.allowed)]
