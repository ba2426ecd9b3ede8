"""Passes a conversation on to a real model, and prices it the same way for any tool."""

import json
import os
from itertools import takewhile
from operator import eq

import httpx

from indexing.languages.tokens import encoding
from tests.support.providers.script import Raw, Says
from tests.support.providers.server import ModelServer

USD_PER_MILLION = {"new": 3.75, "cached": 0.30, "output": 15}
LEAST_CACHED_TOKENS = 1024


def as_text(message):
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "\n".join(block["text"] for block in content)
    calls = [f"{call['function']['name']} {call['function']['arguments']}" for call in message.get("tool_calls") or []]
    return "\n".join([f"<{message['role']}>", text, *calls, ""])


def _shared_length(one, other):
    return sum(takewhile(bool, map(eq, one, other)))


class Meter(ModelServer):
    """A prefix counts as cached only if it was sent earlier in this same conversation."""

    def __init__(self):
        super().__init__()
        self.tokens, self.transcript, self._sent = dict.fromkeys(USD_PER_MILLION, 0), "", []
        self.reply("*", self._relay)

    def _relay(self, call):
        body = {name: call.body[name] for name in ("messages", "tools") if name in call.body}
        headers = {"Authorization": f"Bearer {os.environ.get('MODEL_KEY', 'none')}"}
        url, model = f"{os.environ['MODEL_URL']}/chat/completions", os.environ.get("MODEL", "model")
        answer = httpx.post(url, json=body | {"model": model}, headers=headers, timeout=3600).raise_for_status()
        reply = answer.json()["choices"][0]["message"]

        request = json.dumps(body.get("tools", [])) + "".join(map(as_text, body["messages"]))
        sent = encoding().encode_ordinary(request)
        repeated = max((_shared_length(sent, earlier) for earlier in self._sent), default=0)
        cached = repeated if repeated >= LEAST_CACHED_TOKENS else 0
        self._sent.append(sent)
        self.tokens["new"] += len(sent) - cached
        self.tokens["cached"] += cached
        self.tokens["output"] += len(encoding().encode_ordinary(as_text(reply)))
        self.transcript = request + as_text(reply)
        if not call.is_streamed:
            return Raw(200, answer.json())
        calls = [(one["function"]["name"], one["function"]["arguments"]) for one in reply.get("tool_calls") or []]
        return Says(reply.get("content"), calls=tuple(calls))

    @property
    def figures(self):
        usd = sum(self.tokens[kind] * price for kind, price in USD_PER_MILLION.items()) / 1e6
        return {"calls": len(self._sent), **self.tokens, "usd": usd}
