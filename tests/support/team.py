"""A team on a whole QUAD, with a scripted model and a forge, working through the API."""

from contextlib import contextmanager

import httpx

from tests.support.forges.github import running_github
from tests.support.instance import wait_until
from tests.support.providers.server import ModelServer
from tests.support.remotes import SHOP
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX

EMAIL, MODEL_KEY = "lead@example.com", "stand-in-key-0123456789"
# One client, because making one loads every certificate. It keeps no connection, since tests kill the server.
HTTP = httpx.Client(timeout=300, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))
CONFIGURATION = """
organization = "acme"
[[members]]
email = "{email}"
role = "admin"
[[providers]]
name = "stand-in"
kind = "openai_compatible"
base_url = "{model}"
api_key_env = "MODEL_KEY"
timeout_s = {timeout}
[[providers.models]]
name = "coder"
tiers = ["simple", "medium", "complex"]
input_usd_per_mtok = 3
output_usd_per_mtok = 15
context_tokens = 128000
[[repositories]]
name = "shop"
project = "SHOP"
url = "{url}"
forge = "github"
token_env = "FORGE_TOKEN"
"""


class Team:
    def __init__(self, quad, model, github, model_timeout):
        self.quad, self.model, self.github = quad, model, github
        model.reply("implement", THE_FIX)
        text = CONFIGURATION.format(email=EMAIL, model=model.url, url=github.url, timeout=model_timeout)
        (quad.folder / "team.toml").write_text(text)
        quad.output("configure", "team.toml", MODEL_KEY=MODEL_KEY, FORGE_TOKEN=github.token)
        self.token = quad.output("token", EMAIL)

    def request(self, path, body=None, **headers):
        headers["Authorization"] = f"Bearer {self.token}"
        method = "GET" if body is None else "POST"
        return HTTP.request(method, self.quad.url + path, json=body, headers=headers)

    def call(self, path, **body):
        answer = self.request(path, body or None)
        assert answer.is_success, f"{answer.text}\n{self.quad.log.read_text()[-4000:]}"
        return self.result_of(answer.json()["data"]["job_id"]) if answer.status_code == 202 else answer.json()["data"]

    def start(self, path, **body):
        answer = self.request(path, body, Prefer="respond-async")
        assert answer.status_code == 202, answer.text
        return answer.json()["data"]["job_id"]

    def outcome_of(self, job_id):
        """Waits through an outage too."""
        job = {}

        def has_settled():
            try:
                job.update(self.request(f"/api/jobs/{job_id}").raise_for_status().json()["data"])
            except httpx.HTTPError:
                return False
            return job["state"] not in ("queued", "running")

        wait_until(has_settled, pause=0.25)
        return job

    def result_of(self, job_id):
        job = self.outcome_of(job_id)
        assert job["state"] == "done", f"{job}\n{self.quad.log.read_text()[-4000:]}"
        return job["result"]

    def new_ticket(self):
        description = "shipping_cost(50) in shop/shipping.py returns 5. It should return 0."
        return self.call("/api/tickets", repository="shop", title="Fifty ships free", description=description)["key"]

    def propose(self):
        return self.call(IMPLEMENT, ticket_id=self.new_ticket())["message_id"]

    def open_pull_request(self):
        return self.call(APPROVE, message_id=self.propose(), create_pr=True)


@contextmanager
def team_on(quad, files=SHOP, model_timeout=120):
    with ModelServer() as model, running_github(quad.folder / "github", files) as github:
        yield Team(quad, model, github, model_timeout)
