"""A stand-in for GitHub Enterprise: real git over HTTP, and the part of the REST API that QUAD uses."""

import base64
import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.remotes import Remote

FULL_NAME = "acme/shop"
METHODS = {"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    verb: str
    path: str
    query: dict
    headers: dict
    content: bytes

    @property
    def body(self):
        return json.loads(self.content)


@dataclass
class Grant:
    """What a token may do. Only a classic one has scopes."""

    writes: tuple = ("contents", "pull_requests")
    scopes: str | None = None


def refusal(status, message, **headers):
    return Reply(status, {"message": message}, {name.replace("_", "-"): value for name, value in headers.items()})


def invalid(**error):
    return Reply(
        422, {"message": "Validation Failed", "errors": [{"resource": "PullRequest", "code": "custom"} | error]}
    )


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        address = urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), headers, content)
        reply = self.server.github.answer(request)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def log_message(self, *_):
        pass


@contextmanager
def running_github(folder, files):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.github = GitHubStandIn(f"http://127.0.0.1:{server.server_port}", Remote(folder, files))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.github
        finally:
            server.shutdown()


class GitHubStandIn:
    forge = "github"

    def __init__(self, site, remote):
        self.site, self.remote, self.url = site, remote, f"{site}/{FULL_NAME}.git"
        self.git, self.commit = remote.git, remote.commit
        self.grants, self.pulls, self.requests, self.scripted = {}, {}, [], []
        self.token = self.new_token()
        self.settings = {"full_name": FULL_NAME, "private": True, "archived": False, "default_branch": "main"}
        self.methods, self.methods_of_branch, self.needs_review = set(METHODS), set(METHODS), False
        self.routes = [
            ("GET", "", None, self._get_repository),
            ("POST", "/git/refs", "contents", lambda _: refusal(422, "Object does not exist")),
            ("GET", "/pulls", None, self._list_pulls),
            ("POST", "/pulls", "pull_requests", self._create_pull),
            ("GET", r"/pulls/(\d+)", None, lambda _, number: Reply(200, self.pull_request(number))),
            ("PATCH", r"/pulls/(\d+)", "pull_requests", self._edit_pull),
            ("PUT", r"/pulls/(\d+)/merge", "contents", self._merge_pull),
        ]

    def new_token(self, **grant):
        token = f"github_pat_{len(self.grants):022}"
        self.grants[token] = Grant(**grant)
        return token

    def script(self, reply, verb=None):
        """Answer the next API request, or the next with this verb, like this."""
        self.scripted.append((verb, reply))

    def pull_request(self, number):
        found = self._summary(number)
        state = "blocked" if self.needs_review else "clean" if self._merged_tree(found) else "dirty"
        return found | {"merged": bool(found["merged_at"]), "mergeable": state != "dirty", "mergeable_state": state}

    def merge(self, number):
        self._land(number, "merge", "")
        self.git("branch", "--delete", "--force", self.pulls[number]["head"]["ref"])

    def close(self, number):
        self._summary(number)["state"] = "closed"

    def allow_only_squashing(self):
        self.methods = {"squash"}

    def require_a_review(self):
        """As for an administrator's token, the merge call itself would still succeed."""
        self.needs_review = True

    def archive(self):
        self.settings["archived"] = True

    def answer(self, request):
        if request.path.startswith(f"/{FULL_NAME}.git/"):
            return self._serve_git(request)
        self.requests.append(request)
        if self.scripted and self.scripted[0][0] in (None, request.verb):
            return self.scripted.pop(0)[1]
        grant = self.grants.get(request.headers.get("authorization", "").partition(" ")[2])
        if grant is None:
            return refusal(401, "Bad credentials")
        reply = self._route(request, grant)
        if grant.scopes is not None:
            reply.headers["X-OAuth-Scopes"] = grant.scopes
        return reply

    def _route(self, request, grant):
        for verb, pattern, permission, handler in self.routes:
            if verb == request.verb and (found := re.fullmatch(f"/api/v3/repos/{FULL_NAME}{pattern}", request.path)):
                numbers = [int(number) for number in found.groups()]
                if permission and permission not in grant.writes:
                    return refusal(403, "Resource not accessible by personal access token")
                if all(number in self.pulls for number in numbers):
                    return handler(request, *numbers)
        return refusal(404, "Not Found")

    def _serve_git(self, request):
        credentials = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic ")).decode()
        grant = self.grants.get(credentials.partition(":")[2])
        if grant is None:
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        if "receive-pack" in request.path + request.query.get("service", "") and "contents" not in grant.writes:
            return Reply(403, b"Write access to repository not granted.", {"Content-Type": "text/plain"})
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.remote.bare),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "x-access-token",
            "REQUEST_METHOD": request.verb,
            "PATH_INFO": request.path.removeprefix(f"/{FULL_NAME}.git"),
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        served = subprocess.run(
            ["git", "http-backend"], input=request.content, env=env, capture_output=True, check=False
        )
        head, _, body = served.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), body, headers)

    def _get_repository(self, _):
        names = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
        return Reply(200, self.settings | {name: method in self.methods for method, name in names.items()})

    def _summary(self, number):
        """As in a list, which says nothing of mergeability."""
        found = self.pulls[number]
        if found["state"] == "open":
            found["head"]["sha"] = self.remote.branches()[found["head"]["ref"]]
        return found

    def _list_pulls(self, request):
        query = request.query
        head = query.get("head", "").partition(":")[2]  # Without the owner, GitHub ignores the filter.
        found = [
            self._summary(number)
            for number, pull in reversed(self.pulls.items())
            if query.get("state", "open") in ("all", pull["state"])
            and head in ("", pull["head"]["ref"])
            and query.get("base") in (None, pull["base"]["ref"])
        ]
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100)
        link = {"Link": f'<{self.site}{request.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
        return Reply(200, found[(page - 1) * size : page * size], link if len(found) > page * size else {})

    def _create_pull(self, request):
        fields, branches = request.body, self.remote.branches()
        head, base = fields["head"], fields["base"]
        for name in ("base", "head"):
            if fields[name] not in branches:
                return invalid(field=name, code="invalid")
        if len(fields.get("body", "")) > 65536:
            return invalid(message="body is too long (maximum is 65536 characters)")
        if any(pull["state"] == "open" and pull["head"]["ref"] == head for pull in self.pulls.values()):
            return invalid(message=f"A pull request already exists for acme:{head}.")
        if not self.git("rev-list", f"{base}..{head}"):
            return invalid(message=f"No commits between {base} and {head}")
        number = len(self.pulls) + 1
        self.pulls[number] = {
            "number": number,
            "url": f"{self.site}/api/v3/repos/{FULL_NAME}/pulls/{number}",
            "html_url": f"{self.site}/{FULL_NAME}/pull/{number}",
            "state": "open",
            "title": fields["title"],
            "body": fields.get("body"),
            "head": {"ref": head, "sha": branches[head]},
            "base": {"ref": base, "sha": branches[base]},
            "merged_at": None,
            "merge_commit_sha": "f" * 40,  # The trial merge.
        }
        return Reply(201, self.pulls[number] | {"mergeable": None, "mergeable_state": "unknown"})

    def _edit_pull(self, request, number):
        if len(request.body.get("body", "")) > 65536:
            return invalid(message="body is too long (maximum is 65536 characters)")
        self.pulls[number].update(request.body)
        return Reply(200, self.pull_request(number))

    def _merge_pull(self, request, number):
        fields, found = request.body, self._summary(number)
        method = fields.get("merge_method", "merge")
        if found["state"] != "open" or not self._merged_tree(found):
            return refusal(405, "Pull Request is not mergeable")
        if fields.get("sha") not in (None, found["head"]["sha"]):
            return refusal(409, "Head branch was modified. Review and try the merge again.")
        if method not in self.methods & self.methods_of_branch:
            return refusal(405, f"{METHODS[method]} are not allowed on this repository.")
        commit = self._land(number, method, fields.get("commit_message", ""))
        return Reply(200, {"sha": commit, "merged": True, "message": "Pull Request successfully merged"})

    def _merged_tree(self, found):
        try:
            return self.git("merge-tree", "--write-tree", found["base"]["ref"], found["head"]["sha"])
        except AssertionError:  # A conflict.
            return None

    def _land(self, number, method, message):
        found = self._summary(number)
        base = found["base"]["ref"]
        parents = ["-p", base, *(["-p", found["head"]["sha"]] if method == "merge" else [])]
        commit = self.git("commit-tree", self._merged_tree(found), *parents, "-m", f"Merge #{number}\n\n{message}")
        self.git("update-ref", f"refs/heads/{base}", commit)
        found.update(state="closed", merged_at="2026-01-01T00:00:00Z", merge_commit_sha=commit)
        return commit
