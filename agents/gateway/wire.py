"""Lays a prompt out as the messages that litellm takes, in the form that one model needs."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from agents.gateway.catalog import entry_for
from agents.gateway.kinds import Kind
from agents.gateway.models import ProviderModel
from agents.gateway.outgoing import SEPARATOR, OutgoingPrompt, Piece
from agents.gateway.prompt import Message
from agents.gateway.tool_calls import calls_as_text

Json = dict[str, Any]

_CACHE_CONTROL = {"cache_control": {"type": "ephemeral"}}
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def _cache_mark(model: ProviderModel) -> Json:
    """The other providers cache a repeated prefix by themselves."""
    kind, (vendor, _, name) = model.provider.kind, model.name.rpartition("/")
    if kind == Kind.ANTHROPIC or (kind == Kind.OPENROUTER and vendor in ("anthropic", "qwen")):
        return _CACHE_CONTROL
    is_openais = kind == Kind.OPENAI or (kind == Kind.OPENROUTER and vendor == "openai")
    return _BREAKPOINT if is_openais and entry_for(Kind.OPENAI, name).get("supports_prompt_cache_breakpoint") else {}


def _marked_pieces(outgoing: OutgoingPrompt, mark: Json) -> set[int]:
    """The end of the stable parts and, in a conversation, the ends of this request and of the one before it."""
    pieces = [piece for piece in outgoing.pieces if piece.is_text]
    stable = next((index for index, piece in enumerate(pieces) if not piece.part.is_stable), len(pieces))
    marked = pieces[max(stable - 1, 0) : stable]
    replies = [number for number, message in enumerate(outgoing.prompt.messages) if message.role == "assistant"]
    if mark is _CACHE_CONTROL and (replies or outgoing.prompt.tools):  # OpenAI marks the end by itself.
        marked += pieces[-1:]
        # Anthropic looks back only 20 blocks from a mark, and one turn of many calls has more.
        marked += [piece for piece in pieces if replies and piece.message < replies[-1]][-1:]
    return set(map(id, marked))


class _Layout:
    def __init__(self, outgoing: OutgoingPrompt, model: ProviderModel) -> None:
        self.outgoing, self.model = outgoing, model
        self.is_native = bool(outgoing.prompt.tools) and model.has_tool_calls
        self.mark = _cache_mark(model)
        self.marked = _marked_pieces(outgoing, self.mark)
        self.unanswered: list[str] = []  # The ids of the last reply's calls. Results follow in the same order.

    def _blocks(self, pieces: list[Piece]) -> list[Json]:
        blocks: list[Json] = []
        for piece in pieces:
            if piece.image:
                blocks.append({"type": "image_url", "image_url": {"url": piece.image.data_url}})
            blocks.append({"type": "text", "text": piece.part.text} | (self.mark if id(piece) in self.marked else {}))
        return blocks

    def _reply(self, number: int, message: Message, blocks: list[Json]) -> Json:
        """Thinking and the calls' ids carry signatures, which only the model that made them accepts."""
        is_own = message.author == self.model.identity
        reply: Json = {"role": "assistant", "content": blocks, **(message.thinking if is_own else {})}
        if message.calls and not self.is_native:
            blocks.append({"type": "text", "text": calls_as_text(message.calls)})
        elif message.calls:
            ids = [call.id for call in message.calls]
            keeps_ids = is_own and all(ids) and len(set(ids)) == len(ids)
            self.unanswered = ids[:] if keeps_ids else [f"c{number:05}{index:03}" for index in range(len(ids))]
            reply["tool_calls"] = [
                {
                    "id": call_id,
                    "type": "function",
                    "function": {"name": call.name or "unnamed", "arguments": json.dumps(call.values or {})},
                    **(call.signature if is_own else {}),
                }
                for call_id, call in zip(self.unanswered, message.calls, strict=True)
            ]
        return reply

    def messages(self) -> Iterator[Json]:
        for number, group in groupby(self.outgoing.pieces, key=lambda piece: piece.message):
            message = self.outgoing.prompt.messages[number]
            pieces = [one for one in group if one.is_text or (one.part.source == "tools" and not self.is_native)]
            blocks = self._blocks(pieces)
            if message.role == "assistant":
                yield self._reply(number, message, blocks)
            elif message.role != "tool":
                yield {"role": message.role, "content": blocks}
            elif self.is_native:
                yield {"role": "tool", "tool_call_id": self.unanswered.pop(0), "content": blocks}
            else:
                yield {"role": "user", "content": [{"type": "text", "text": f"Result of {message.tool}:"}, *blocks]}


def messages_for(outgoing: OutgoingPrompt, model: ProviderModel) -> list[Json]:
    layout, messages = _Layout(outgoing, model), list[Json]()
    for message in layout.messages():
        # Many chat templates want the two sides to take turns.
        if messages and message["role"] == messages[-1]["role"] != "tool" and len(message) == 2:
            messages[-1]["content"] += message["content"]
        else:
            messages.append(message)
    for message in messages:
        blocks = message["content"]
        if blocks and (layout.mark is _CACHE_CONTROL or any(block.keys() != {"type", "text"} for block in blocks)):
            for block in [block for block in blocks if "text" in block][:-1]:
                block["text"] += SEPARATOR
        else:
            message["content"] = SEPARATOR.join(block["text"] for block in blocks) or None
    return messages
