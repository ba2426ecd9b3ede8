"""The one module that imports litellm. Only workers import it, because that takes seconds."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import httpx
from django.conf import settings

from agents.gateway.billing.prices import Usage
from agents.gateway.exchange import Completion, Request
from agents.gateway.failures import CallFailed, Problem
from agents.gateway.kinds import TRAITS, Kind
from agents.gateway.transport import Transport
from indexing.languages.tokens import count_tokens
from quad.security.http_clients import tls_context

# Without these, litellm downloads files from GitHub and loads any .env that it finds.
os.environ |= {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
# litellm falls back on the server's own keys and account ids, and would send them to any tenant's address.
_PROVIDER_VARIABLES = ("ANTHROPIC_", "DEEPSEEK_", "GEMINI_", "HOSTED_VLLM_", "OLLAMA_", "OPENAI_", "OPENROUTER_")
for _name in [name for name in os.environ if name.startswith(_PROVIDER_VARIABLES)]:
    del os.environ[_name]

import litellm  # noqa: E402
import litellm.litellm_core_utils.default_encoding  # noqa: E402
import litellm.proxy._types  # noqa: E402
import openai  # noqa: E402
from litellm.llms.custom_httpx.http_handler import HTTPHandler  # noqa: E402

litellm.suppress_debug_info = True
# This finalizer is for asynchronous streams. It sets context variables during a collection, which crashes Python 3.11.
litellm.CustomStreamWrapper.__del__ = lambda _: None
# Its own handler would print prompts and errors unmasked.
logging.getLogger("LiteLLM").disabled = True
# It uses this client for look-ups of its own, such as Ollama's /api/show, at addresses that nobody configured.
litellm.module_level_client = HTTPHandler(
    client=httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(404)))
)


def _warm_up() -> None:
    """Load before the workers fork what each would load for itself in its first call. Nothing is sent anywhere."""
    tls_context()
    count_tokens("")
    nobody = HTTPHandler(client=httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200))))
    messages = [{"role": "user", "content": "Hello"}]
    # The stream is left unread, since its end would start threads, and those do not survive a fork.
    litellm.completion("hosted_vllm/none", messages, api_base="http://none.invalid", client=nobody, stream=True)


_warm_up()

POLL_SECONDS = 0.05
MAX_STREAM_SECONDS = 60 * 60
_NO_KEY = "no-key"
_FINISHED_EARLY = ("length", "content_filter")
# litellm reports these as a normal stop.
_BROKE_OFF = ("insufficient_system_resource", "error", "abort")
_CONTEXT_EXCEEDED = ("model_context_window_exceeded", "model_length")


def complete(request: Request, *, on_text: Callable[[str], None], checkpoint: Callable[[], None]) -> Completion:
    """Make exactly one request, or raise CallFailed. Whatever `checkpoint` raises ends it at once."""
    transport = Transport(request)
    inbox: queue.SimpleQueue[str | Completion | Exception] = queue.SimpleQueue()
    threading.Thread(target=_converse, args=(request, transport, inbox.put), daemon=True).start()
    try:
        return _listen(request, transport, inbox, on_text, checkpoint)
    finally:
        transport.abort()


def _listen(
    request: Request,
    transport: Transport,
    inbox: queue.SimpleQueue[str | Completion | Exception],
    on_text: Callable[[str], None],
    checkpoint: Callable[[], None],
) -> Completion:
    give_up_at = time.monotonic() + max(request.timeout_s, MAX_STREAM_SECONDS)
    while True:
        try:
            items = [inbox.get(timeout=POLL_SECONDS)]
        except queue.Empty:
            items = []
        items += [inbox.get() for _ in range(inbox.qsize())]
        if items and isinstance(items[-1], Exception):
            raise items[-1]
        if items and isinstance(items[-1], Completion):
            return items[-1]
        checkpoint()
        if time.monotonic() > give_up_at:
            raise CallFailed(Problem.TIMED_OUT, "its reply never ended", may_be_billed=True)
        if items:
            on_text("".join(map(str, items)))
        elif transport.was_sent and time.monotonic() - transport.heard_at > request.timeout_s:
            raise CallFailed(Problem.TIMED_OUT, f"nothing for {request.timeout_s:g} s", may_be_billed=True)


def _converse(request: Request, transport: Transport, post: Callable[[str | Completion | Exception], None]) -> None:
    try:
        with transport.client:
            response = litellm.completion(**_arguments(request, transport))
            completion = _read_stream(response, transport, post) if request.stream else _read_whole(response, transport)
        post(_checked(completion, transport))
    except CallFailed as failure:
        post(failure)
    except Exception as error:
        post(Completion("", is_cut_off=True, was_stopped=True) if transport.overflowed else transport.failure(error))


def _arguments(request: Request, transport: Transport) -> dict[str, Any]:
    key = request.api_key or _NO_KEY
    model = f"{TRAITS[request.kind].litellm_prefix}/{request.model}"
    if request.kind == Kind.OPENAI and not _uses_responses_api(request.model):
        client = openai.OpenAI(api_key=key, base_url=request.address, max_retries=0, http_client=transport.client)
    else:
        client = HTTPHandler(client=transport.client)
    return {
        "model": model,
        "messages": request.messages,
        "api_base": request.address,
        "api_key": key,
        "client": client,
        "max_tokens": request.max_tokens,
        "max_retries": 0,
        "drop_params": True,
        **({"stream": True, "stream_options": {"include_usage": True}} if request.stream else {}),
        **request.options,
    }


def _uses_responses_api(model: str) -> bool:
    return bool(litellm.model_cost.get(model, {}).get("mode") == "responses")


def _read_whole(response: Any, transport: Transport) -> Completion:
    choice = response.choices[0] if response.choices else None
    text = (choice.message.content or "") if choice else ""
    return _completion(text, choice.finish_reason if choice else None, getattr(response, "usage", None), transport)


def _read_stream(chunks: Any, transport: Transport, post: Callable[[str], None]) -> Completion:
    pieces, size, finish_reason, usage = [], 0, None, None
    for chunk in chunks:
        usage = getattr(chunk, "usage", None) or usage
        for choice in chunk.choices[:1]:
            finish_reason = choice.finish_reason or finish_reason
            if piece := choice.delta.content:
                pieces.append(piece)
                size += len(piece.encode(errors="replace"))
                if size > settings.MAX_REPLY_BYTES:
                    return Completion(_within_limit("".join(pieces)), is_cut_off=True, was_stopped=True)
                post(piece)
    if not transport.has_ended:
        raise transport.failure()
    return _completion("".join(pieces), finish_reason, usage, transport)


def _checked(completion: Completion, transport: Transport) -> Completion:
    if transport.reported_error:
        raise transport.failure()
    if transport.finish_reason in _BROKE_OFF:
        raise CallFailed(Problem.BROKEN, transport.finish_reason, may_be_billed=True)
    return completion


def _within_limit(text: str) -> str:
    encoded = text.encode(errors="replace")
    return (
        text
        if len(encoded) <= settings.MAX_REPLY_BYTES
        else encoded[: settings.MAX_REPLY_BYTES].decode(errors="ignore")
    )


def _completion(text: str, finish_reason: str | None, reported: Any, transport: Transport) -> Completion:
    kept = _within_limit(text)
    is_cut_off = kept != text or finish_reason in _FINISHED_EARLY or transport.finish_reason in _CONTEXT_EXCEEDED
    if not (transport.has_usage and reported):
        return Completion(kept, is_cut_off)
    details = reported.prompt_tokens_details
    usage = Usage(
        input_tokens=_count(reported, "prompt_tokens"),
        output_tokens=_count(reported, "completion_tokens"),
        cached_tokens=_count(details, "cached_tokens"),
        cache_write_tokens=_count(details, "cache_write_tokens") or _count(details, "cache_creation_tokens"),
        reasoning_tokens=_count(reported.completion_tokens_details, "reasoning_tokens"),
    )
    cost = getattr(reported, "cost", None)
    return Completion(
        kept, is_cut_off, usage, Decimal(str(cost)) if isinstance(cost, float) and 0 < cost < 1e6 else None
    )


def _count(figures: Any, name: str) -> int:
    return min(max(0, int(getattr(figures, name, None) or 0)), 2**31 - 1)
