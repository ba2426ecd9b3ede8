"""A stand-in for GitLab: real git over HTTP, and the part of the REST API that QUAD uses."""

import base64
import copy
import re
from contextlib import contextmanager
from urllib.parse import quote, unquote

from tests.support.forges.gitlab_notes import Notes
from tests.support.forges.gitlab_pipelines import Pipelines
from tests.support.forges.gitlab_requests import MergeRequests
from tests.support.forges.gitlab_shapes import (
    DEVELOPER,
    MAINTAINER,
    PROJECT,
    PROJECT_ID,
    REPORTER,
    paged,
    refusal,
    user,
)
from tests.support.forges.serving import Reply, serve_git, serving
from tests.support.remotes import Remote

ROOT = f"/api/v4/projects/{quote(PROJECT, safe='')}"


@contextmanager
def running_gitlab(folder, files):
    with serving(lambda site: GitLabStandIn(site, Remote(folder, files))) as stand_in:
        yield stand_in


class GitLabStandIn(MergeRequests, Notes, Pipelines):
    forge = "gitlab"

    def __init__(self, site, remote):
        self.site, self.remote, self.web, self.url = site, remote, f"{site}/{PROJECT}", f"{site}/{PROJECT}.git"
        self.git, self.commit = remote.git, remote.commit
        self.roles, self.grants = {"acme": MAINTAINER}, {}
        self.requests, self.exchanges, self.scripted = [], [], []
        self.token, self.version = self.new_token(), "18.9.1-ee"
        self.settings = {
            "id": PROJECT_ID,
            "path_with_namespace": PROJECT,
            "default_branch": "main",
            "archived": False,
            "merge_requests_access_level": "enabled",
            "squash_option": "default_off",
            "merge_commit_template": None,
            "ci_config_path": None,
            "only_allow_merge_if_pipeline_succeeds": False,
        }
        # The verb, the path below the project's, and the handler.
        self.routes = [
            ("GET", "", lambda _: Reply(200, self.settings)),
            ("GET", "/members/all", lambda request: paged(request, list(map(user, self.roles)))),
            ("GET", r"/members/all/(\d+)", self._get_member),
            ("GET", "/repository/branches/([^/]+)", self._get_branch),
        ]
        for part in (MergeRequests, Notes, Pipelines):
            part.__init__(self)

    def new_token(self, account="acme", scope="api"):
        token = f"glpat-{len(self.grants):020}"
        self.grants[token] = (account, scope)
        return token

    def new_account(self, can_write=True):
        name = f"person-{len(self.roles)}"
        self.roles[name] = DEVELOPER if can_write else REPORTER
        return name

    def script(self, reply, verb=None):
        """Answer the next API request, or the next with this verb, like this."""
        self.scripted.append((verb, reply))

    def require_a_pipeline(self):
        self.settings["only_allow_merge_if_pipeline_succeeds"] = True

    def archive(self):
        self.settings["archived"] = True

    def answer(self, request):
        if request.path.startswith(f"/{PROJECT}.git/"):
            return self._serve_git(request)
        self.requests.append(request)
        if self.scripted and self.scripted[0][0] in (None, request.verb):
            return self.scripted.pop(0)[1]
        reply = self._route(request)
        self.exchanges.append((request, copy.deepcopy(reply)))
        return reply

    def _route(self, request):
        if not request.path.startswith("/api/v4/"):
            return Reply(404, {"error": "404 Not Found"})
        request.account, scope = self.grants.get(request.headers.get("private-token"), ("", ""))
        if not request.account:
            return refusal(401, "401 Unauthorized")
        if request.verb != "GET" and scope != "api":
            cause = "The request requires higher privileges than provided by the access token."
            return Reply(403, {"error": "insufficient_scope", "error_description": cause, "scope": "api"})
        if request.path == "/api/v4/user":
            return Reply(200, user(request.account))
        if request.path == "/api/v4/version":
            return Reply(200, {"version": self.version})
        if request.path == "/api/v4/personal_access_tokens/self":
            return Reply(200, {"scopes": [scope]})
        if request.path == "/api/v4/users":
            return Reply(200, [user(name) for name in self.roles if name == request.query["username"].lower()])
        for verb, pattern, handler in self.routes:
            if verb == request.verb and (found := re.fullmatch(ROOT + pattern, request.path)):
                parts = [int(part) if re.fullmatch(r"\d{1,19}", part) else unquote(part) for part in found.groups()]
                try:
                    return handler(request, *parts)
                except KeyError:
                    return refusal(404, "404 Not found")
        return refusal(404, "404 Project Not Found")

    def _serve_git(self, request):
        credentials = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic ")).decode()
        if credentials.partition(":")[2] not in self.grants:
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitLab"'})
        return serve_git(request, self.remote.bare, request.path.removeprefix(f"/{PROJECT}.git"))

    def _get_member(self, _, user_id):
        name = {user(name)["id"]: name for name, role in self.roles.items() if role}[user_id]
        return Reply(200, user(name) | {"access_level": self.roles[name]})

    def _may_change(self, request, branch):
        """The default branch is protected."""
        return self.roles[request.account] >= (MAINTAINER if branch == "main" else DEVELOPER)

    def _get_branch(self, request, name):
        rules = {"protected": name == "main", "developers_can_merge": False}
        return Reply(200, {"name": name, "can_push": self._may_change(request, name), **rules})
