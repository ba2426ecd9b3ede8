"""Reads a streamed reply, and keeps what litellm would lose of it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from agents.gateway.kinds import Kind

_OPEN, _CLOSE = "<think>", "</think>"
_GUARD = "think\U0010fffd>"  # litellm deletes these tags from Ollama's text wherever they stand, in code too.
_PARTS = re.compile(rb'"content":\s*\[')


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text_of(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""


def _flatten(delta: dict[str, Any]) -> None:
    if isinstance(parts := delta.get("content"), list):
        thoughts = [part for part in parts if isinstance(part, dict) and part.get("type") in ("thinking", "reasoning")]
        delta["content"] = _text_of([part for part in parts if part not in thoughts])
        if thoughts:
            delta["reasoning_content"] = "".join(_text_of(one.get("thinking") or one.get("text")) for one in thoughts)


def repaired(line: bytes, kind: str) -> bytes:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        if kind == Kind.OLLAMA and b"think" in line:
            event = json.loads(line)
            event["message"]["content"] = event["message"]["content"].replace("think>", _GUARD)
            return json.dumps(event).encode()
        if line.startswith(b"data:") and b'"choices"' in line and _PARTS.search(line):
            event = json.loads(line.removeprefix(b"data:"))
            for choice in event["choices"]:
                _flatten(choice["delta"])
            return b"data: " + json.dumps(event).encode()
    return line


@dataclass
class OpenRouterFields:
    usage: dict[str, Any] = field(default_factory=dict)
    reasoning_details: list[dict[str, Any]] = field(default_factory=list)  # Signed thinking, which it wants back.

    def read(self, lines: bytes) -> None:
        for line in (line for line in lines.split(b"\n") if b'"usage"' in line or b'"reasoning_details"' in line):
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                event = json.loads(line.removeprefix(b"data:"))
                self.usage = dict(event.get("usage") or self.usage)
                for piece in event["choices"][0]["delta"].get("reasoning_details") or ():
                    self._add(piece)

    def _add(self, piece: dict[str, Any]) -> None:
        last = self.reasoning_details[-1] if self.reasoning_details else {}
        if "data" in piece or any(last.get(key) != piece.get(key) for key in ("type", "index")):
            self.reasoning_details.append(piece)
            return
        for key, value in piece.items():
            last[key] = (last.get(key) or "") + (value or "") if key in ("text", "summary") else value or last.get(key)

    @property
    def billed_usd(self) -> Decimal | None:
        """With the account's own key, `cost` is only OpenRouter's fee, and the provider bills the rest."""
        figures, details = [self.usage.get("cost")], self.usage.get("cost_details")
        if self.usage.get("is_byok") is True:
            figures.append(details.get("upstream_inference_cost") if isinstance(details, dict) else None)
        amounts = [Decimal(str(usd)) if isinstance(usd, int | float) and 0 < usd < 1e6 else None for usd in figures]
        return sum(filter(None, amounts), Decimal()) if amounts[-1] else None


@dataclass
class Received:
    """What has arrived of a reply. A <think> block at its very start is thinking, and anywhere else it is text."""

    text: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)  # Of tool calls.
    size: int = 0  # Of the text and the arguments, in bytes.
    _held: str = ""
    _is_in_block: bool = False
    _may_open: bool = True

    def add_arguments(self, piece: str) -> None:
        self.arguments.append(piece)
        self.size += len(piece.encode(errors="replace"))

    def add_content(self, piece: str) -> str:
        """Return what is now known to be text."""
        self._held += piece.replace(_GUARD, "think>")
        start = self._held.lstrip()
        if self._may_open and start.startswith(_OPEN):
            self._held, self._is_in_block, self._may_open = start.removeprefix(_OPEN), True, False
        elif self._may_open and _OPEN.startswith(start):
            return ""
        if self._is_in_block:
            thought, closed, rest = self._held.partition(_CLOSE)
            cut = len(thought) if closed else max(len(thought) - len(_CLOSE), 0)  # The tag may be half here.
            self.thinking.append(thought[:cut])
            self._held, self._is_in_block = rest if closed else thought[cut:], not closed
        return "" if self._is_in_block else self.flush()

    def flush(self) -> str:
        held, self._held, is_first = self._held, "", not self.size
        if self._is_in_block:
            self.thinking.append(held)
            return ""
        held = held.lstrip("\n") if is_first and self.thinking else held
        self.text.append(held)
        self.size, self._may_open = self.size + len(held.encode(errors="replace")), False
        return held
