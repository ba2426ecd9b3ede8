"""What goes to a provider and what comes back, as plain values."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from agents.gateway.billing.prices import Usage
from agents.gateway.tool_calls import ToolCall


@dataclass(frozen=True)
class Request:
    kind: str
    address: str
    api_key: str = field(repr=False)
    may_be_private: bool
    model: str
    activity: str
    messages: list[dict[str, Any]]
    max_tokens: int
    timeout_s: float
    # Further arguments for litellm, such as the temperature.
    options: dict[str, Any]


@dataclass(frozen=True)
class Completion:
    text: str
    is_cut_off: bool = False
    # None when the provider did not say.
    usage: Usage | None = None
    # The provider's own figure, where it gives one.
    billed_usd: Decimal | None = None
    is_refused: bool = False  # By the model, or by the provider's filter.
    calls: tuple[ToolCall, ...] = ()
    thinking: dict[str, Any] = field(default_factory=dict)  # The fields that go back with the reply.
