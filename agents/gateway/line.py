"""The HTTP connection that litellm is given for one call.

Owning it lets the gateway send a key to one address only, hang up at any moment, and see what the provider really said.
"""

import functools
import ipaddress
import re
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx
from django.conf import settings

from agents.gateway.exchange import Request
from agents.gateway.failures import CallFailed, Problem, error_in, failure_from

CONNECT_SECONDS = 10
_KEPT_BYTES = 64 * 1024

# litellm makes up a finish reason and a token count where a provider sent none, so the raw reply is searched for both.
_FINISH = re.compile(rb'"(?:finish_reason|stop_reason|finishReason|done_reason)":\s*"(\w+)"')
_END = re.compile(rb'(?m)^data: ?\[DONE\]|"done":\s*true|"type":\s*"response\.(?:completed|incomplete)"')
_USAGE = re.compile(rb'"(?:prompt_tokens|input_tokens|promptTokenCount|eval_count)":\s*[1-9]')
_ERROR_EVENT = re.compile(rb'(?m)^(?:data: ?)?(\{.*"error":\s*["{].*)$')


@functools.cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _Tap(httpx.SyncByteStream):
    def __init__(self, stream: httpx.SyncByteStream, line: "Line") -> None:
        self._stream = stream
        self._line = line

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            self._line.hear(chunk)
            yield chunk
        self._line.hear(b"\n")

    def close(self) -> None:
        self._stream.close()


class Line:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._origin = httpx.URL(request.address)
        self._socket: socket.socket | None = None
        self._is_direct = True
        self._is_used = False
        self._is_hung_up = False
        self._refusal: CallFailed | None = None
        self._response: httpx.Response | None = None
        self._head = b""
        self._unended = bytearray()
        self._received = 0
        self._error_event = ""

        self.was_sent = False
        self.overflowed = False
        self.finish_reason = ""
        self.has_ended = False
        self.has_usage = False
        self.heard_at = time.monotonic()
        self.client = httpx.Client(
            verify=tls_context(), event_hooks={"request": [self._on_request], "response": [self._on_response]}
        )

    def hang_up(self) -> None:
        """Safe from any thread. It wakes one that is blocked on the socket."""
        self._is_hung_up = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()

    def _on_request(self, request: httpx.Request) -> None:
        if self._is_used:  # A retry or a redirect, which no reservation covers.
            raise httpx.RequestError("QUAD makes one request for each call.")
        self._is_used = True
        if (request.url.scheme, request.url.netloc) != (self._origin.scheme, self._origin.netloc):
            self._refuse(f"the request was bound for {request.url.host}, which is not its address")
        request.headers["Accept-Encoding"] = "identity"
        request.headers["X-Quad-Operation"] = self._request.activity
        # The caller's shorter time-out is the real one, since a socket's own starts again with every keep-alive byte.
        timeout = httpx.Timeout(self._request.timeout_s + CONNECT_SECONDS, connect=CONNECT_SECONDS)
        request.extensions |= {"trace": self._trace, "timeout": timeout.as_dict()}

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.started":
            self._is_direct = info["host"] == self._origin.raw_host.decode()
        elif event == "connection.connect_tcp.complete":
            self._socket = info["return_value"].get_extra_info("socket").dup()
            # Checked on the open socket, because a name can resolve differently from one moment to the next.
            peer = ipaddress.ip_address(self._socket.getpeername()[0].partition("%")[0])
            if self._is_direct and not self._request.may_be_private and not peer.is_global:
                self._refuse(f"{self._origin.host} is a private address, which only the operator may connect")
        elif event == "http11.send_request_headers.started" and info["request"].method != b"CONNECT":
            self.heard_at, self.was_sent = time.monotonic(), True
            if self._is_hung_up:
                raise httpx.RequestError("The call was stopped.")

    def _refuse(self, reason: str) -> None:
        self._refusal = CallFailed(Problem.BARRED, reason)
        raise httpx.RequestError(reason)

    def _on_response(self, response: httpx.Response) -> None:
        assert isinstance(response.stream, httpx.SyncByteStream)
        self._response = response
        response.stream = _Tap(response.stream, self)
        if not response.is_success:
            response.read()

    def hear(self, chunk: bytes) -> None:
        self._head += chunk[: _KEPT_BYTES - len(self._head)]
        self._received += len(chunk)
        self._unended += chunk
        # JSON can take six bytes to write one.
        if (
            len(self._unended) if self._request.stream else self._received
        ) > 6 * settings.MAX_REPLY_BYTES + _KEPT_BYTES:
            self.overflowed = True
            raise httpx.ReadError("The reply is too large.")
        if b"\n" in chunk:
            lines, _, self._unended = self._unended.rpartition(b"\n")
            self._read_lines(bytes(lines))

    def _read_lines(self, lines: bytes) -> None:
        if b'"' in lines and b'"ping"' not in lines[-40:]:  # Keep-alives are no sign of progress.
            self.heard_at = time.monotonic()
        if reasons := _FINISH.findall(lines):
            self.finish_reason = reasons[-1].decode().lower()
        self.has_ended = self.has_ended or bool(reasons or _END.search(lines))
        self.has_usage = self.has_usage or bool(_USAGE.search(lines))
        if b'"error"' in lines and (event := _ERROR_EVENT.search(lines)):
            self._error_event = event[1].decode(errors="replace")

    @property
    def reported_error(self) -> tuple[int | None, str] | None:
        """An error that came with HTTP 200, as the body or as an event of the stream."""
        return error_in(self._error_event) or error_in(self._head.decode(errors="replace"))

    def failure(self, error: Exception | None = None) -> CallFailed:
        """What went wrong, going by how far the exchange got."""
        if self._refusal:
            return self._refusal
        if not self._is_used:
            return CallFailed(Problem.REFUSED, str(error))
        if not self.was_sent:
            return CallFailed(Problem.UNREACHABLE, _root_cause(error))
        if self._response is None:
            return CallFailed(Problem.BROKEN, _root_cause(error), may_be_billed=True)
        body = self._head.decode(errors="replace")
        if not self._response.is_success:
            return failure_from(self._response.status_code, self._response.headers, body)
        if (whole := error_in(body)) and not self.has_usage:
            return failure_from(whole[0] or 500, self._response.headers, body)
        if body.lstrip().startswith("<"):
            return CallFailed(Problem.WRONG_ADDRESS, "it sent a web page")
        reported = self.reported_error
        return CallFailed(Problem.BROKEN, reported[1] if reported else _root_cause(error), may_be_billed=True)


def _root_cause(error: BaseException | None) -> str:
    """The network's own words, from under the libraries' wrappers."""
    for _ in range(20):
        if error is None or isinstance(error, httpx.TransportError):
            break
        error = error.__cause__ or error.__context__
    return str(error) if isinstance(error, httpx.TransportError) else ""
