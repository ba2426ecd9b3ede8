"""A real OpenID Connect provider on loopback, in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests

from quad.encryption import Secret
from quad.models import IdentityProvider

CLIENT_SECRET = "the-client-secret-0123456789"


class OidcServer:
    def __init__(self, url, folder):
        self.url, self.log = url, folder / "requests.jsonl"

    def register(self, site="http://testserver", slug="sso"):
        """Return the new client's id."""
        fields = {"redirect_uri": f"{site}/accounts/oidc/{slug}/login/callback/", "secret": CLIENT_SECRET}
        return requests.post(f"{self.url}/register", fields).text

    def add_to_quad(self):
        secret = Secret.of(CLIENT_SECRET)
        return IdentityProvider.objects.create(
            name="Staff ID", issuer=self.url, client_id=self.register(), client_secret=secret
        )

    def last_request(self, ending):
        received = map(json.loads, reversed(self.log.read_text().splitlines()))
        return next(request for request in received if request["path"].endswith(ending))

    def authorize(self, leaving, user):
        """Play the browser, from QUAD's answer that sends it here. Return the address that it is sent back to."""
        with requests.Session() as browser:
            sign_in = browser.get(leaving["Refresh"].partition("url=")[2])
            back = browser.post(sign_in.url, {"user": user}, allow_redirects=False)
            return browser.get(urljoin(back.url, back.headers["Location"]), allow_redirects=False).headers["Location"]


@pytest.fixture(scope="module")
def oidc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oidc")
    env = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}
    command = [sys.executable, Path(__file__).with_name("server.py"), folder]
    with (
        (folder / "errors.log").open("w") as errors,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            port = process.stdout.readline().strip()
            assert port, (folder / "errors.log").read_text()
            yield OidcServer(f"http://127.0.0.1:{port}", folder)
        finally:
            process.terminate()
