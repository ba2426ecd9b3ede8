"""The MCP SDK's own client, and patches to send with it."""

from contextlib import asynccontextmanager

import httpx2
from asgiref.sync import async_to_sync
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from quad.accounts.tokens import create_token
from quad.asgi import application
from tests.support.remotes import git


@asynccontextmanager
async def connected(url, token, *, mode="auto", **options):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=300, trust_env=False, **options) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


class Agent:
    """Calls the real ASGI application, in this process and so within the test's transaction."""

    url = "http://127.0.0.1"

    def __init__(self, member, **token_options):
        self.token = create_token(actor=member, name="Agent", **token_options)

    @async_to_sync
    async def _run(self, work):
        async with connected(self.url, self.token, transport=httpx2.ASGITransport(application)) as client:
            return await work(client)

    def tools(self):
        return {tool.name: tool for tool in self._run(lambda client: client.list_tools()).tools}

    def call(self, tool, /, **arguments):
        result = self._run(lambda client: client.call_tool(tool, arguments))
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self._run(lambda client: client.call_tool(tool, arguments))
        assert result.is_error, result.content
        return result.structured_content["error"]


def patch_of(remote, files, onto="main"):
    """What `git diff` gives for these edits. None deletes a file. Nothing is pushed."""
    git(remote.clone, "fetch", "--quiet", remote.url, onto)
    git(remote.clone, "checkout", "--quiet", "--force", "--detach", "FETCH_HEAD")
    for path, text in files.items():
        file = remote.clone / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink() if text is None else file.write_text(text)
    git(remote.clone, "add", "--all", "--force")
    patch = git(remote.clone, "diff", "--cached", "--binary").decode()
    git(remote.clone, "reset", "--quiet", "--hard")
    return patch
