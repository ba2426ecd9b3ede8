"""The one module that imports litellm. Only workers import it, because that takes seconds."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

import httpx
from django.conf import settings

from agents.gateway.billing.prices import Usage
from agents.gateway.exchange import Completion, Request
from agents.gateway.failures import CallFailed, Problem
from agents.gateway.kinds import TRAITS, Kind
from agents.gateway.streams import Received
from agents.gateway.tool_calls import ToolCall
from agents.gateway.transport import Transport
from indexing.languages.tokens import count_tokens
from quad.security.http_clients import tls_context

# Without these, litellm downloads files from GitHub and loads any .env that it finds.
os.environ |= {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    "REPEATED_STREAMING_CHUNK_LIMIT": str(10**9),  # Code may well repeat itself, and a reply has a limit of its own.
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
from litellm.main import responses_api_bridge_check  # noqa: E402

litellm.suppress_debug_info = True
del litellm.utils.json_data  # 13 MB of a parsed tokenizer, which it only ever uses as the text that it keeps too.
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
_THINKING_FIELDS = {"thinking_blocks", "reasoning_content", "reasoning_items", "provider_specific_fields"}
# litellm reports these as a normal stop.
_BROKE_OFF = ("insufficient_system_resource", "error", "abort")
_CONTEXT_EXCEEDED = ("model_context_window_exceeded", "model_length")


def complete(
    request: Request, received: Received, *, on_text: Callable[[str], None], checkpoint: Callable[[], None]
) -> Completion:
    """Make exactly one request, or raise CallFailed. Whatever `checkpoint` raises ends it at once.

    It is always streamed, so that a slow reply can be told from none. `received` fills as the reply arrives.
    """
    transport = Transport(request)
    inbox: queue.SimpleQueue[str | Completion | Exception] = queue.SimpleQueue()
    threading.Thread(target=_converse, args=(request, transport, received, inbox.put), daemon=True).start()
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


def _converse(
    request: Request, transport: Transport, received: Received, post: Callable[[str | Completion | Exception], None]
) -> None:
    try:
        with transport.client:
            post(_read_stream(litellm.completion(**_arguments(request, transport)), transport, received, post))
    except Exception as error:
        failure = error if isinstance(error, CallFailed) else transport.failure(error)
        # OpenAI answers 400 where thinking has used up a short limit.
        is_cut_off = transport.overflowed or "Could not finish the message" in failure.detail
        post(Completion("", is_cut_off=True) if is_cut_off else failure)


def _arguments(request: Request, transport: Transport) -> dict[str, Any]:
    key = request.api_key or _NO_KEY
    if request.kind == Kind.OPENAI and not _uses_responses_api(request):
        client = openai.OpenAI(api_key=key, base_url=request.address, max_retries=0, http_client=transport.client)
    else:
        client = HTTPHandler(client=transport.client)
    return {
        "model": f"{TRAITS[request.kind].litellm_prefix}/{request.model}",
        "messages": request.messages,
        "api_base": request.address,
        "api_key": key,
        "client": client,
        "max_tokens": request.max_tokens,
        "max_retries": 0,
        "drop_params": True,
        "stream": True,
        "stream_options": {"include_usage": True},
        **request.options,
    }


def _uses_responses_api(request: Request) -> bool:
    """That path ignores an OpenAI client, and would open a connection of its own."""
    options = {name: request.options.get(name) for name in ("tools", "reasoning_effort")}
    info, _ = responses_api_bridge_check(request.model, "openai", api_base=request.address, **options)
    return bool(info.get("mode") == "responses")


def _read_stream(stream: Any, transport: Transport, received: Received, post: Callable[[str], None]) -> Completion:
    chunks, finish_reason, usage = [], None, None
    for chunk in stream:
        usage = getattr(chunk, "usage", None) or usage
        for choice in chunk.choices[:1]:
            delta, finish_reason = choice.delta, choice.finish_reason or finish_reason
            if delta.tool_calls or any(getattr(delta, name, None) for name in _THINKING_FIELDS):
                chunks.append(chunk)
            if thought := getattr(delta, "reasoning_content", None):
                received.thinking.append(thought)
            for call in delta.tool_calls or ():
                received.add_arguments(call.function.arguments or "")
            text = received.add_content(delta.content) if delta.content else ""
            if received.size > settings.MAX_REPLY_BYTES:
                kept = "".join(received.text).encode(errors="replace")[: settings.MAX_REPLY_BYTES]
                return Completion(kept.decode(errors="ignore"), is_cut_off=True)
            if text:
                post(text)
    received.flush()
    if not transport.has_ended or transport.reported_error:
        raise transport.failure()
    if transport.finish_reason in _BROKE_OFF:
        raise CallFailed(Problem.BROKEN, transport.finish_reason, may_be_billed=True)
    usage, details = usage if transport.has_usage else None, transport.openrouter.reasoning_details
    calls, thinking = _calls_and_thinking(chunks)
    return Completion(
        "".join(received.text),
        is_cut_off="length" in (finish_reason, transport.finish_reason) or transport.finish_reason in _CONTEXT_EXCEEDED,
        is_refused=finish_reason == "content_filter" or transport.is_refused,
        usage=usage and _usage(usage),
        billed_usd=transport.openrouter.billed_usd,
        calls=calls,
        thinking=thinking | ({"reasoning_details": details} if details else {}),
    )


def _calls_and_thinking(chunks: list[Any]) -> tuple[tuple[ToolCall, ...], dict[str, Any]]:
    if not chunks:
        return (), {}
    message = litellm.stream_chunk_builder(chunks).choices[0].message.model_dump(exclude_none=True)
    calls = (
        ToolCall(
            call["function"].get("name", ""),
            call["function"].get("arguments", ""),
            call.get("id", ""),
            {name: call[name] for name in ["provider_specific_fields"] if call.get(name)},
        )
        for call in message.get("tool_calls", ())
    )
    return tuple(calls), {name: message[name] for name in _THINKING_FIELDS if message.get(name)}


def _usage(reported: Any) -> Usage:
    details = reported.prompt_tokens_details
    return Usage(
        input_tokens=_count(reported, "prompt_tokens"),
        output_tokens=_count(reported, "completion_tokens"),
        cached_tokens=_count(details, "cached_tokens"),
        cache_write_tokens=_count(details, "cache_write_tokens") or _count(details, "cache_creation_tokens"),
        reasoning_tokens=_count(reported.completion_tokens_details, "reasoning_tokens"),
    )


def _count(figures: Any, name: str) -> int:
    return min(max(0, int(getattr(figures, name, None) or 0)), 2**31 - 1)
