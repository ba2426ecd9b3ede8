import json
import tomllib

from playwright.sync_api import expect

from tests.browser.walking import axe, faults_of  # noqa: F401


def test_each_client_gets_lines_to_copy(site, teammate, axe):  # noqa: F811
    site.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page, address = site.open("/o/acme/settings", teammate), f"{site.url}/mcp"
    page.get_by_role("link", name="Coding agents").click()

    def copied(client):
        section = page.locator("details", has=page.get_by_text(client, exact=True))
        if client != "Claude Code":
            section.locator("summary").click()
        section.get_by_role("button", name="Copy").click()
        expect(section.get_by_role("button")).to_have_text("Copied")
        return page.evaluate("navigator.clipboard.readText()")

    assert f'quad {address} --header "Authorization: Bearer $QUAD_TOKEN"' in copied("Claude Code")
    assert not list(faults_of(page, "coding-agents", axe))
    assert tomllib.loads(copied("Codex"))["mcp_servers"]["quad"]["url"] == address
    assert json.loads(copied("Cursor"))["mcpServers"]["quad"]["url"] == address
    assert copied("Another client") == address
    assert json.loads(copied("VS Code"))["servers"]["quad"]["url"] == address
