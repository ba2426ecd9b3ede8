"""Answers at /mcp, ahead of Django, so it makes the checks that Django's middleware would."""

import asyncio
import io
import json
import logging
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.utils.module_loading import import_string

from agents.mcp.calls import Caller, in_thread
from quad.accounts.tokens import authenticate_token
from quad.core.errors import Forbidden, InvalidInput, QuadError, TooLarge

logger = logging.getLogger(__name__)

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

INVALID_REQUEST = -32600  # JSON-RPC's code.


def max_body_bytes() -> int:
    """As for the API, but with room for the largest patch and its escapes."""
    return max(settings.DATA_UPLOAD_MAX_MEMORY_SIZE, 2 * settings.MAX_REPLY_BYTES)


def _require_known_address(request: HttpRequest) -> None:
    try:
        host = request.get_host()
    except DisallowedHost:
        raise InvalidInput(
            "QUAD does not answer to this host name. Use the address shown under Settings, Coding agents, "
            "or have the operator add the name to QUAD_ALLOWED_HOSTS.",
            code="unknown_host",
        ) from None
    if settings.SECURE_SSL_REDIRECT and not request.is_secure():
        raise InvalidInput(f"Use {settings.PUBLIC_URL}/mcp. Plain HTTP would expose the token.", code="not_https")
    origin = request.headers.get("Origin")
    if origin and origin not in (f"{request.scheme}://{host}", *settings.CSRF_TRUSTED_ORIGINS):
        raise Forbidden("A page on another site may not call this server. Send no Origin header.", code="wrong_origin")


def _require_within_limit(request: HttpRequest) -> None:
    """The SDK counts a body that does not state its length."""
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > max_body_bytes():
        raise TooLarge(f"The request is over the limit of {max_body_bytes():,} bytes. Send less text.")


async def _admit(request: HttpRequest) -> Caller:
    _require_known_address(request)
    try:
        token = await in_thread(lambda: authenticate_token(request.headers.get("Authorization", "")))
    except DatabaseError as error:
        logger.warning("The database does not answer: %s", error)
        raise QuadError("QUAD's database does not answer. Try again shortly.", code="database_failed") from error
    _require_within_limit(request)
    return Caller(token.member, request)


async def _refuse(error: QuadError, send: Send) -> None:
    """As a JSON-RPC error, whose message a client shows."""
    described = {"code": INVALID_REQUEST, "message": error.message, "data": {"code": error.code}}
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": described}).encode()
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **error.headers}
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": error.status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})


async def application(scope: Message, receive: Receive, send: Send) -> None:
    try:
        caller = await _admit(ASGIRequest(scope, io.BytesIO()))
    except QuadError as error:
        await _refuse(error, send)
    else:
        # The SDK takes memory and a second to load, so only a valid token loads it, and pages go on meanwhile.
        serve = await asyncio.to_thread(import_string, "agents.mcp.server.serve")
        await serve(caller, scope, receive, send)
