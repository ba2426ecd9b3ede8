"""Who gets in, with which tools, and what a wrong request is told."""

import subprocess
import sys
from datetime import timedelta

import httpx2
import pytest
from asgiref.sync import async_to_sync
from django.utils import timezone

from agents.mcp.tools import TOOLS
from quad.asgi import application
from quad.models import ApiToken

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
READING = "list_repositories search_code get_code_map get_lessons list_tickets get_ticket get_change get_job"


@async_to_sync
async def post(token, url="http://127.0.0.1/mcp", content=None, message=LIST, **headers):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", **headers}
    body = {"content": content} if content else {"json": message}
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(application), trust_env=False) as http:
        del http.headers["Accept"]  # As Python's urllib sends none.
        return await http.post(url, headers=headers, **body)


def refusal(response):
    return response.status_code, response.json()["error"]["data"]["code"]


def test_tokens_and_their_rate_limit_are_those_of_the_api(agent, settings):
    assert len(post(agent.token).json()["result"]["tools"]) == len(TOOLS)
    assert refusal(wrong := post("wrong")) == (401, "authentication_failed")
    assert wrong.headers["WWW-Authenticate"] == "Bearer"
    assert "Create a new one" in wrong.json()["error"]["message"]

    settings.MAX_API_CALLS_PER_MINUTE = 0
    assert refusal(throttled := post(agent.token)) == (429, "throttled")
    assert int(throttled.headers["Retry-After"]) > 0

    ApiToken.objects.update(expires_at=timezone.now() - timedelta(days=1))
    assert refusal(post(agent.token)) == (401, "token_expired")


@pytest.mark.parametrize("accept", ["*/*", "application/json", "application/json, text/event-stream"])
def test_a_script_needs_no_handshake(agent, accept):
    assert post(agent.token, Accept=accept).json()["result"]["tools"]


def test_a_script_waits_as_for_the_api_and_a_client_does_not(agent, repository, monkeypatch):
    monkeypatch.setattr("agents.mcp.server.WAIT_SECONDS", 0)
    arguments = {"repository": "shop", "query": "with_tax"}
    assert agent.call("search_code", **arguments)["state"] == "queued"

    call = LIST | {"method": "tools/call", "params": {"name": "search_code", "arguments": arguments}}
    assert post(agent.token, message=call).json()["result"]["structuredContent"]["files"][0]["path"] == "shop/tax.py"


def test_hosts_and_origins_follow_the_settings(agent, settings):
    assert refusal(post(agent.token, Host="quad.test")) == (400, "unknown_host")
    assert refusal(post(agent.token, Origin="http://elsewhere.test")) == (403, "wrong_origin")
    assert post(agent.token, "http://127.0.0.1/mcp/", Origin="http://127.0.0.1").status_code == 200

    settings.ALLOWED_HOSTS, settings.PUBLIC_URL = ["quad.test"], "https://quad.test"
    settings.SECURE_SSL_REDIRECT, settings.SECURE_PROXY_SSL_HEADER = True, ("HTTP_X_FORWARDED_PROTO", "https")
    assert refusal(post(agent.token, Host="quad.test")) == (400, "not_https")
    behind_a_proxy = {"Host": "quad.test", "X-Forwarded-Proto": "https", "Origin": "https://quad.test"}
    assert post(agent.token, **behind_a_proxy).status_code == 200


def test_a_body_over_the_limit_is_refused_whether_or_not_it_states_its_length(agent, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = settings.MAX_REPLY_BYTES = 100

    async def pieces():
        yield b" " * 300

    assert refusal(post(agent.token, content=b" " * 300)) == (413, "too_large")
    assert post(agent.token, content=pieces()).status_code == 413


@pytest.mark.parametrize(("is_read_only", "code"), [(False, "forbidden"), (True, "read_only_token")])
def test_a_viewer_and_a_read_only_token_can_only_read(agent_as, viewer, owner, ticket, is_read_only, code):
    agent = agent_as(owner if is_read_only else viewer, is_read_only=is_read_only)
    tools = agent.tools()
    assert set(tools) == set(READING.split())
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert {agent.refusal(name)["code"] for name in TOOLS.keys() - tools.keys()} == {code}
    assert agent.call("get_ticket", ticket=ticket.key)["title"] == ticket.title


def test_a_token_for_mcp_only_does_not_open_the_api(agent_as, api, owner, ticket):
    agent = agent_as(owner, is_mcp_only=True)
    assert agent.call("update_ticket", ticket=ticket.key, title="New")["title"] == "New"
    api.token = agent.token
    for method, path in [("POST", "/api/ai/dev-agent/approve"), ("GET", f"/api/tickets/{ticket.key}")]:
        assert api.refusal(403, path, method)["code"] == "mcp_only_token"


def test_settings_offers_a_token_for_mcp_only(client_as, teammate):
    client = client_as(teammate)
    assert 'value="mcp" selected' in client.get("/o/acme/settings/tokens?access=mcp").text
    client.post("/o/acme/settings/tokens/new", {"name": "My editor", "access": "mcp"})
    assert teammate.tokens.get().is_mcp_only


def test_a_wrong_argument_is_named(agent, repository):
    schema = agent.tools()["verify_patch"].input_schema
    assert (schema["required"], "caller" in schema["properties"]) == (["repository", "patch"], False)

    def message(tool, **arguments):
        return agent.refusal(tool, **arguments)["message"]

    assert message("search_code", repository="shop") == "query: Field required."
    assert "no repository named shed" in message("search_code", repository="shed", query="tax")
    assert "NUL" in message("search_code", repository="sh\0p", query="tax")
    assert "no argument base_commit" in message("verify_patch", repository="shop", patch="", base_commit="main")
    assert "'in_review'" in message("list_tickets", status="finished")
    assert "job_id: Input should be a valid UUID" in message("get_job", job_id="7")
    assert "QUAD_MAX_TEXT_BYTES" in message("create_ticket", repository="shop", title="A", description="a " * 150_000)


def test_the_sdk_is_not_loaded_before_a_client_calls():
    code = "import sys, quad.asgi, quad.urls, agents.tasks, agents.mcp.endpoint; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
