"""The HTTP connection that litellm is given for one call.

Owning it lets the gateway send a key to one address only, hang up at any moment, and see what the provider really said.
"""

import re
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

import httpx
from django.conf import settings

from agents.gateway.exchange import Request
from agents.gateway.failures import CallFailed, Problem, error_in, failure_from
from agents.gateway.kinds import Kind
from agents.gateway.streams import OpenRouterFields, repaired
from quad.core.errors import Forbidden
from quad.security.http_clients import web_client

E = TypeVar("E", bound=BaseException)

CONNECT_SECONDS = 10
_KEPT_BYTES = 64 * 1024

# litellm makes up a finish reason and a token count where a provider sent none, so the raw reply is searched for both.
_FINISH = re.compile(rb'"(?:finish_reason|stop_reason|finishReason|done_reason)":\s*"(\w+)"')
_END = re.compile(rb'(?m)^data: ?\[DONE\]|"done":\s*true|"type":\s*"response\.(?:completed|incomplete)"')
_REFUSAL = re.compile(rb'"(?:blockReason|refusal)":\s*"[^"]|"reason":\s*"content_filter"')
_USAGE = re.compile(rb'"(?:prompt_tokens|input_tokens|promptTokenCount|eval_count)":\s*[1-9]')
_ERROR_EVENT = re.compile(rb'(?m)^(?:data: ?)?(\{.*"error":\s*["{].*)$')


class _Tap(httpx.SyncByteStream):
    def __init__(self, stream: httpx.SyncByteStream, transport: "Transport") -> None:
        self._stream = stream
        self._transport = transport

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            yield self._transport.observe(chunk)
        yield self._transport.observe(b"\n")

    def close(self) -> None:
        self._stream.close()


class Transport:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._origin = httpx.URL(request.address)
        self._socket: socket.socket | None = None
        self._is_used = False
        self._is_aborted = False
        self._refusal: CallFailed | None = None
        self._response: httpx.Response | None = None
        self._head = b""
        self._unended = bytearray()
        self._error_event = ""

        self.was_sent = False
        self.overflowed = False
        self.finish_reason = ""
        self.has_ended = False
        self.is_refused = False
        self.has_usage = False
        self.openrouter = OpenRouterFields()
        self.heard_at = time.monotonic()
        hooks = {"request": [self._on_request], "response": [self._on_response]}
        self.client = web_client(may_be_private=request.may_be_private, event_hooks=hooks)

    def abort(self) -> None:
        """Safe from any thread. It wakes one that is blocked on the socket."""
        self._is_aborted = True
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
        if event == "connection.connect_tcp.complete":
            self._socket = info["return_value"].get_extra_info("socket").dup()
        elif event == "http11.send_request_headers.started" and info["request"].method != b"CONNECT":
            self.heard_at, self.was_sent = time.monotonic(), True
            if self._is_aborted:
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

    def observe(self, chunk: bytes) -> bytes:
        """Return the lines that this completes."""
        self._head += chunk[: _KEPT_BYTES - len(self._head)]
        self._unended += chunk
        if len(self._unended) > 6 * settings.MAX_REPLY_BYTES + _KEPT_BYTES:  # JSON can take six bytes to write one.
            self.overflowed = True
            raise httpx.ReadError("The reply is too large.")
        if b"\n" not in chunk:
            return b""
        lines, _, self._unended = self._unended.rpartition(b"\n")
        self._read_lines(bytes(lines))
        return b"".join(repaired(line, self._request.kind) + b"\n" for line in bytes(lines).split(b"\n"))

    def _read_lines(self, lines: bytes) -> None:
        if b'"' in lines and b'"ping"' not in lines[-40:]:  # Keep-alives are no sign of progress.
            self.heard_at = time.monotonic()
        if reasons := _FINISH.findall(lines):
            self.finish_reason = reasons[-1].decode().lower()
        self.is_refused = self.is_refused or bool(_REFUSAL.search(lines))
        self.has_ended = self.has_ended or self.is_refused or bool(reasons or _END.search(lines))
        self.has_usage = self.has_usage or bool(_USAGE.search(lines))
        if self._request.kind == Kind.OPENROUTER:
            self.openrouter.read(lines)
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
        if forbidden := _cause(error, Forbidden):
            return CallFailed(Problem.BARRED, forbidden.message)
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


def _cause(error: BaseException | None, kind: type[E]) -> E | None:
    """From under the libraries' wrappers."""
    for _ in range(20):
        if error is None or isinstance(error, kind):
            return error
        error = error.__cause__ or error.__context__
    return None


def _root_cause(error: BaseException | None) -> str:
    return str(_cause(error, httpx.TransportError) or "")
