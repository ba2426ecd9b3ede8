"""A stand-in for GitHub Enterprise: real git over HTTP, and the part of the REST API that QUAD uses."""

import base64
import functools
import re
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.forges.github_actions import Actions
from tests.support.forges.github_conversations import Conversations
from tests.support.forges.github_pulls import Pulls
from tests.support.forges.github_replies import refusal
from tests.support.forges.github_shapes import FULL_NAME, Shapes
from tests.support.forges.serving import Reply, serve_git, serving
from tests.support.remotes import Remote

__all__ = ["GitHubStandIn", "Reply", "app_key", "refusal", "running_github"]

PERMISSIONS = ("contents", "pull_requests", "issues", "statuses", "checks", "actions")
APP_ID = "4711"


@dataclass
class Grant:
    """What a token may do. Only a classic one has scopes."""

    writes: tuple = PERMISSIONS
    reads: tuple = PERMISSIONS
    scopes: str | None = None
    account: str = "acme"


@functools.cache
def app_key(name="the App's"):
    key = rsa.generate_private_key(65537, 2048)
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    return key.private_bytes(*form).decode()


@contextmanager
def running_github(folder, files):
    with serving(lambda site: GitHubStandIn(site, Remote(folder, files))) as stand_in:
        yield stand_in


class GitHubStandIn(Pulls, Conversations, Actions):
    forge = "github"

    def __init__(self, site, remote):
        self.site, self.remote, self.url, self.shapes = site, remote, f"{site}/{FULL_NAME}.git", Shapes(site)
        self.git, self.commit = remote.git, remote.commit
        self.grants, self.requests, self.exchanges, self.scripted = {}, [], [], []
        self.token, self.settings, self.writers = self.new_token(), self.shapes.repository(), {"acme": True}
        self.installation, self.app_token_life = None, timedelta(hours=1)
        self.git_user = "x-access-token"
        # The verb, the path below the repository's, the permission, and the handler.
        self.routes = [
            ("GET", "", None, self._get_repository),
            ("POST", "/git/refs", "contents", lambda _: refusal(422, "Object does not exist")),
            ("GET", "/collaborators/([^/]+)/permission", None, self._get_permission),
        ]
        for part in (Pulls, Conversations, Actions):
            part.__init__(self)

    def new_token(self, **grant):
        token = f"github_pat_{len(self.grants):022}"
        self.grants[token] = Grant(**grant)
        return token

    def new_account(self, can_write=True):
        name = f"person-{len(self.writers)}"
        self.writers[name] = can_write
        return name

    def install_app(self):
        """Return the fields that connect as it."""
        self.installation = self.shapes.installation()
        return {"new_token": "", "app_id": APP_ID, "new_app_key": app_key()}

    def script(self, reply, verb=None):
        """Answer the next API request, or the next with this verb, like this."""
        self.scripted.append((verb, reply))

    def archive(self):
        self.settings["archived"] = True

    def answer(self, request):
        if request.path.startswith(f"/{FULL_NAME}.git/"):
            return self._serve_git(request)
        if request.path.startswith("/storage/user/"):
            return self._serve_upload(request)
        if request.path.startswith("/storage/"):
            return self._serve_log(request)
        self.requests.append(request)
        if self.scripted and self.scripted[0][0] in (None, request.verb):
            return self.scripted.pop(0)[1]
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        reply = self._answer_app(request, token) if scheme == "Bearer" else self._answer_token(request, token)
        self.exchanges.append((request, reply))
        return reply

    def _answer_app(self, request, proof):
        key = serialization.load_pem_private_key(app_key().encode(), None, unsafe_skip_rsa_key_validation=True)
        try:
            jwt.decode(proof, key.public_key(), ["RS256"], issuer=APP_ID, options={"require": ["iat", "exp"]})
        except jwt.PyJWTError:
            return refusal(401, "A JSON web token could not be decoded")
        path = request.path.removeprefix("/api/v3")
        if path == "/app":
            return Reply(200, self.shapes.app("quad"))
        if self.installation and path == f"/repos/{FULL_NAME}/installation":
            return Reply(200, self.installation)
        if self.installation and path == f"/app/installations/{self.installation['id']}/access_tokens":
            expiry = f"{datetime.now(UTC) + self.app_token_life:%Y-%m-%dT%H:%M:%SZ}"
            return Reply(201, {"token": self.new_token(account="quad[bot]"), "expires_at": expiry})
        return refusal(404, "Not Found")

    def _answer_token(self, request, token):
        if (grant := self.grants.get(token)) is None:
            return refusal(401, "Bad credentials")
        request.account = grant.account
        reply = self._route(request, grant)
        if grant.scopes is not None:
            reply.headers["X-OAuth-Scopes"] = grant.scopes
        return reply

    def _route(self, request, grant):
        if request.path == "/api/v3/user" and not grant.account.endswith("[bot]"):
            return Reply(200, self.shapes.profile(grant.account))
        if request.path == "/api/graphql":
            answer = self._last_edit if "lastEditedAt" in request.body["query"] else self._list_threads
            return answer(request.body["variables"])
        for verb, pattern, permission, handler in self.routes:
            if verb == request.verb and (found := re.fullmatch(f"/api/v3/repos/{FULL_NAME}{pattern}", request.path)):
                if permission and permission not in (grant.reads if verb == "GET" else grant.writes):
                    return refusal(403, "Resource not accessible by personal access token")
                parts = [int(part) if re.fullmatch(r"\d{1,19}", part) else unquote(part) for part in found.groups()]
                try:
                    return handler(request, *parts)
                except KeyError:
                    break
        return refusal(404, "Not Found")

    def _serve_git(self, request):
        credentials = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic ")).decode()
        grant = self.grants.get(credentials.partition(":")[2])
        if grant is None or credentials.partition(":")[0] != self.git_user:
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        if "receive-pack" in request.path + request.query.get("service", "") and "contents" not in grant.writes:
            return Reply(403, b"Write access to repository not granted.", {"Content-Type": "text/plain"})
        return serve_git(request, self.remote.bare, request.path.removeprefix(f"/{FULL_NAME}.git"))

    def _get_repository(self, _):
        names = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
        return Reply(200, self.settings | {name: method in self.methods for method, name in names.items()})

    def _get_permission(self, _, account):
        level = "write" if self.writers[account] else "read"
        return Reply(200, {"permission": level, "role_name": level, "user": None})
