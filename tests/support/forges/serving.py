"""The HTTP side of the GitHub and GitLab stand-ins."""

import hashlib
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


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
    was_unchanged: bool = False  # It was answered with 304.

    @property
    def body(self):
        return json.loads(self.content)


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
        reply = self.server.stand_in.answer(request)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        status, sent = reply.status, reply.headers
        if (request.verb, status) == ("GET", 200) and not isinstance(reply.body, bytes):
            etag = f'W/"{hashlib.sha256(body).hexdigest()}"'
            request.was_unchanged = headers.get("if-none-match") == etag
            status, body, sent = (304, b"", {}) if request.was_unchanged else (status, body, sent)
            sent = sent | {"ETag": etag}
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(body)} | sent).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def log_message(self, *_):
        pass


@contextmanager
def serving(stand_in_at):
    """`stand_in_at` is given the server's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.stand_in = stand_in_at(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.stand_in
        finally:
            server.shutdown()
