"""A set-up's only way out: an HTTP proxy that admits package registries, and adds the operator's credentials."""

import http.client
import re
import select
import socket
import socketserver
import ssl
import threading
import urllib.request
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from quad.core.errors import QuadError
from quad.security.addresses import require_public_address
from quality.sandbox.certificates import Authority, machine_bundle
from quality.sandbox.mirrors import Mirrors, Origin

REGISTRIES = frozenset(
    {
        *("pypi.org", "pypi.python.org", "files.pythonhosted.org"),
        *("registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "repo.yarnpkg.com", "npm.jsr.io"),
        *("proxy.golang.org", "sum.golang.org"),
        *("crates.io", "index.crates.io", "static.crates.io"),
        *("repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"),
        *("rubygems.org", "index.rubygems.org"),
        *("packagist.org", "repo.packagist.org", "getcomposer.org"),
        *("api.nuget.org", "globalcdn.nuget.org"),
    }
)
WEB_PORTS = (80, 443)
TIMEOUT_SECONDS = 180
MAX_REFUSED_HOSTS = 20
MAX_BODY_BYTES = 16 * 1024 * 1024
CHUNK_BYTES = 256 * 1024
HOST_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]{,251}[a-z0-9])?")
_HOP_HEADERS = {"connection", "keep-alive", "proxy-connection", "proxy-authorization", "transfer-encoding", "upgrade"}


class Refused(Exception):
    pass


def _dial(host: str, port: int) -> socket.socket:
    """Through the machine's own proxy, if it has one."""
    outer = urllib.request.getproxies().get("http" if port == 80 else "https")
    if not outer or urllib.request.proxy_bypass(host):
        return socket.create_connection((host, port), TIMEOUT_SECONDS)
    logins = Mirrors()
    origin = Origin.of(logins.admit(outer if "://" in outer else f"http://{outer}"))
    tunnel = http.client.HTTPConnection(*origin, timeout=TIMEOUT_SECONDS)
    login = logins.authorizations.get(origin)
    tunnel.set_tunnel(host, port, {"Proxy-Authorization": login} if login else {})
    tunnel.connect()
    return tunnel.sock


class RegistryProxy:
    """`allowed_hosts` are a repository's own. Unlike the registries and the mirrors, they must be public."""

    def __init__(self, mirrors: Mirrors, allowed_hosts: Collection[str] = ()) -> None:
        self.mirrors, self.allowed_hosts = mirrors, allowed_hosts
        self.refused_hosts: list[str] = []

    @cached_property
    def authority(self) -> Authority:
        return Authority()

    @cached_property
    def client_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=machine_bundle().decode("ascii", errors="ignore"))

    @cached_property
    def trusted_certificates(self) -> bytes:
        own = self.authority.certificate if self.mirrors.authorizations else b""
        return machine_bundle() + b"\n" + own

    def _address_of(self, origin: Origin) -> str:
        if origin in self.mirrors.origins or (origin.host in REGISTRIES and origin.port in WEB_PORTS):
            return origin.host
        if origin.host in self.allowed_hosts and origin.port in WEB_PORTS:
            with suppress(QuadError):
                return require_public_address(f"https://{origin.host}")[0]
        name = origin.host if origin.port in WEB_PORTS else f"{origin.host}:{origin.port}"
        is_new = name not in self.refused_hosts and len(self.refused_hosts) < MAX_REFUSED_HOSTS
        if is_new and HOST_NAME.fullmatch(origin.host):
            self.refused_hosts.append(name)
        raise Refused

    def connect(self, origin: Origin) -> socket.socket:
        return _dial(self._address_of(origin), origin.port)

    @contextmanager
    def serving(self, unix_socket: Path | None) -> Iterator[int]:
        """On the unix socket or, without one, on a loopback port, whose number it yields."""
        server = _Server(unix_socket, self)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield 0 if unix_socket else server.socket.getsockname()[1]
        finally:
            server.shutdown()
            server.server_close()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 256

    def __init__(self, unix_socket: Path | None, proxy: RegistryProxy) -> None:
        self.proxy, self.address_family = proxy, socket.AF_UNIX if unix_socket else socket.AF_INET
        address: Any = str(unix_socket) if unix_socket else ("127.0.0.1", 0)
        super().__init__(address, _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Package managers drop connections as they please, and report what they miss."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout, rbufsize = TIMEOUT_SECONDS, 0  # Unbuffered, so that a tunnel's first bytes are not read ahead.
    protocol_version = "HTTP/1.1"
    tunnel: Origin | None = None  # Set once the proxy itself speaks TLS to the client.

    def log_message(self, format: str, *args: Any) -> None:
        pass

    @contextmanager
    def _answering_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, http.client.HTTPException) as error:  # First, since a bad certificate is a ValueError too.
            self.send_error(HTTPStatus.BAD_GATEWAY, "The registry could not be reached", type(error).__name__)
        except (Refused, ValueError):
            self.send_error(HTTPStatus.FORBIDDEN, "Not a package registry, so QUAD refused it")

    def do_CONNECT(self) -> None:
        proxy, self.close_connection = self.server.proxy, True
        with self._answering_errors():
            if self.tunnel:
                raise Refused
            origin = Origin.of(f"https://{self.path}")
            if origin in proxy.mirrors.authorizations:
                self._intercept(origin)
                return
            with proxy.connect(origin) as upstream:
                self._accept_tunnel()
                _splice(self.connection, upstream)

    def _accept_tunnel(self) -> None:
        self.send_response_only(HTTPStatus.OK)
        self.end_headers()

    def _intercept(self, origin: Origin) -> None:
        self._accept_tunnel()
        if self.connection.recv(1, socket.MSG_PEEK) == b"\x16":  # Some clients tunnel plain HTTP too.
            context = self.server.proxy.authority.server_context(origin.host)
            self.request = context.wrap_socket(self.connection, server_side=True)
        self.tunnel = origin
        self.setup()
        with self.request:
            self.handle_one_request()

    def do_GET(self) -> None:
        self.close_connection = True
        with self._answering_errors():
            parts = urlsplit(self.path)
            is_secure = isinstance(self.connection, ssl.SSLSocket) if self.tunnel else parts.scheme == "https"
            path = parts._replace(scheme="", netloc="").geturl() or "/"
            self._forward(self.tunnel or Origin.of(self.path), path, is_secure)

    do_HEAD = do_POST = do_GET

    def _forward(self, origin: Origin, path: str, is_secure: bool) -> None:
        proxy, length = self.server.proxy, int(self.headers.get("Content-Length", 0))
        headers = {name.title(): value for name, value in self.headers.items() if name.lower() not in _HOP_HEADERS}
        # The client does not choose the site, or credentials could go to another on the same server.
        headers["Host"] = origin.host if origin.port in WEB_PORTS else f"{origin.host}:{origin.port}"
        is_as_configured = is_secure or origin in proxy.mirrors.unencrypted
        if self.command != "POST" and is_as_configured and origin in proxy.mirrors.authorizations:
            headers["Authorization"] = proxy.mirrors.authorizations[origin]  # For reading only: nothing is published.
        if not 0 <= length <= MAX_BODY_BYTES:
            raise Refused
        body = b""
        while len(body) < length and (chunk := self.rfile.read(length - len(body))):
            body += chunk
        with closing(http.client.HTTPConnection(*origin)) as upstream:
            upstream.sock = proxy.connect(origin)
            if is_secure:
                upstream.sock = proxy.client_context.wrap_socket(upstream.sock, server_hostname=origin.host)
            upstream.request(self.command, path, body or None, headers)
            self._relay(upstream.getresponse())

    def _relay(self, answer: http.client.HTTPResponse) -> None:
        is_chunked = answer.length is None
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in (*_HOP_HEADERS, "set-cookie"):  # A session is as good as the credentials.
                self.send_header(name, value)
        if is_chunked:
            self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        while chunk := answer.read(CHUNK_BYTES):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk) if is_chunked else chunk)
        self.wfile.write(b"0\r\n\r\n" * is_chunked)


def _splice(one: socket.socket, other: socket.socket) -> None:
    peers, waiting = {one.fileno(): (one, other), other.fileno(): (other, one)}, select.poll()
    for number in peers:
        waiting.register(number, select.POLLIN)
    with suppress(OSError):
        while ready := waiting.poll(TIMEOUT_SECONDS * 1000):
            for source, target in (peers[number] for number, _ in ready):
                if not (data := source.recv(CHUNK_BYTES)):
                    return
                target.sendall(data)
