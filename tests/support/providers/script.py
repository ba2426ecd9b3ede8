"""What a stand-in can be told to answer."""

from dataclasses import dataclass, field
from typing import Any

SIGNATURE = "c2lnbmVkIGJ5IHRoZSBzdGFuZC1pbg=="


@dataclass(frozen=True)
class Says:
    """A reply. Token counts that are left out are a quarter of the characters."""

    text: str | None
    # "stop", "length" and "content_filter" are put in each protocol's own words; anything else is sent as it is.
    finish: str = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    has_usage: bool = True
    cost: float | None = None
    upstream_cost: float | None = None  # With the account's own key at OpenRouter.
    calls: tuple = ()  # Each a name and its arguments, as an object or as raw text.
    thinking: str = ""  # Signed with SIGNATURE, where the protocol has signatures.
    piece_size: int = 24
    # Goes wrong half-way: "cut" the connection, "end" the body as if complete, send an "error" event, or "stall".
    fault: str = ""


def CutOff(text):
    return Says(text, finish="length")


@dataclass(frozen=True)
class Raw:
    """An HTTP answer exactly as given. It is not billed."""

    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)


class Stall:
    """Sends nothing, until the client hangs up."""


@dataclass(frozen=True)
class Call:
    operation: str
    model: str
    prompt: str
    path: str
    headers: Any
    body: dict
    max_tokens: int | None
    is_streamed: bool
