"""The GitHub stand-in's requests and replies."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

HELP = {"documentation_url": "https://docs.github.com/rest"}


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
    account: str = ""  # Whose token it carries.

    @property
    def body(self):
        return json.loads(self.content)


def refusal(status, message, **headers):
    return Reply(
        status, {"message": message, **HELP}, {name.replace("_", "-"): value for name, value in headers.items()}
    )


def invalid(**error):
    errors = [{"resource": "PullRequest", "code": "custom"} | error]
    return Reply(422, {"message": "Validation Failed", "errors": errors, **HELP})


def paged(request, items, key=None, **more):
    """With a key, the list lies inside an object."""
    page, size = int(request.query.get("page", 1)), min(int(request.query.get("per_page", 30)), 100)
    following = f"http://{request.headers['host']}{request.path}?{urlencode(request.query | {'page': page + 1})}"
    shown = items[(page - 1) * size : page * size]
    link = {"Link": f'<{following}>; rel="next"'} if len(items) > page * size else {}
    return Reply(200, {"total_count": len(items), key: shown, **more} if key else shown, link)


def serve_git(request, bare, path):
    env = {
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": str(bare),
        "GIT_HTTP_EXPORT_ALL": "1",
        "REMOTE_USER": "x-access-token",
        "REQUEST_METHOD": request.verb,
        "PATH_INFO": path,
        "QUERY_STRING": urlencode(request.query),
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
    }
    served = subprocess.run(["git", "http-backend"], input=request.content, env=env, capture_output=True, check=False)
    head, _, body = served.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Reply(int(headers.pop("Status", "200")[:3]), body, headers)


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
