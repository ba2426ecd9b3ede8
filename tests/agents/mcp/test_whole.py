"""The SDK's client against a whole QUAD with two web processes."""

import asyncio
import signal
from contextlib import contextmanager

import httpx2
import psutil
import pytest

from tests.agents.loop.shop import FILES, SUITE
from tests.agents.mcp.test_verify_patch import FIFTY, FIXED
from tests.support.database import migrated
from tests.support.instance import Instance
from tests.support.mcp import connected, patch_of
from tests.support.remotes import Remote

CONFIGURATION = """
organization = "acme"
[[members]]
email = "lead@example.com"
role = "developer"
[[repositories]]
name = "shop"
project = "SHOP"
url = "{url}"
[[repositories.suites]]
setup_command = "{setup_command}"
test_command = "{test_command}"
"""
WAITERS = 20  # More than a web process has database connections.


def web_processes(quad):
    """The supervisor starts the web server first, and that forks the processes which answer."""
    web = min(psutil.Process(quad.process.pid).children(), key=lambda child: (child.create_time(), child.pid))
    return web.children()


@contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


async def converse(quad, token, mode, patch):
    one, other = web_processes(quad)
    limits = httpx2.Limits(max_keepalive_connections=0)  # Or every request would reach the process that took the first.
    async with connected(quad.url, token, mode=mode, limits=limits) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, f"{result.content}\n{quad.log.read_text()[-3000:]}"
            return result.structured_content

        with paused(one):
            job = await call("verify_patch", repository="shop", patch=patch, wait_seconds=0)
        with paused(other):
            follow = (call("get_job", job_id=job["job_id"], wait_seconds=120) for _ in range(WAITERS))
            found, *results = await asyncio.gather(call("search_code", repository="shop", query="with_tax"), *follow)
        return client.protocol_version, found, results


@pytest.mark.slow
def test_old_and_new_clients_work_whichever_process_answers():
    quad = migrated(Instance())
    quad.env |= {"QUAD_WEB_PROCESSES": "2", "QUAD_INTERACTIVE_WORKERS": "1", "QUAD_BATCH_WORKERS": "1"}
    remote = Remote(quad.folder / "shop", FILES)
    (quad.folder / "team.toml").write_text(CONFIGURATION.format(url=remote.url, **SUITE))
    with quad.up():
        quad.output("configure", "team.toml")
        token, patch = quad.output("token", "lead@example.com"), patch_of(remote, FIXED | FIFTY)
        versions = []
        for mode in ("legacy", "auto"):
            version, found, results = asyncio.run(converse(quad, token, mode, patch))
            versions.append(version)
            assert found["files"][0]["path"] == "shop/tax.py"
            assert {result["verdict"] for result in results} == {"verified"}
            assert results[0]["review_url"].startswith(f"{quad.url}/o/acme/")
    assert versions == ["2025-11-25", "2026-07-28"]
    assert "Traceback" not in quad.log.read_text()
