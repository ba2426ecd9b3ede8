"""litellm's map of prices and limits, read as a file, because importing litellm takes seconds."""

import functools
import json
import re
from datetime import date
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.utils import timezone

from agents.gateway.billing.prices import MILLION
from agents.gateway.kinds import TRAITS

_LONG_PROMPT_PRICE = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@functools.cache
def _entries() -> dict[tuple[str, str], dict[str, Any]]:
    litellm = find_spec("litellm")
    assert litellm is not None
    assert litellm.origin is not None
    text = (Path(litellm.origin).parent / "model_prices_and_context_window_backup.json").read_text(encoding="utf-8")
    return {
        (kind, name.removeprefix(f"{kind}/")): entry
        for name, entry in json.loads(text, parse_float=Decimal).items()
        if (kind := entry.get("litellm_provider")) in TRAITS
        and TRAITS[kind].hosted_url
        and entry.get("mode") in ("chat", "responses")
    }


def entry_for(kind: str, name: str) -> dict[str, Any]:
    return _entries().get((kind, name), {}) if TRAITS[kind].hosted_url else {}


def known_fields(kind: str, name: str) -> dict[str, Any]:
    """What the map says of a model, as values for ProviderModel's fields. What it does not say is absent."""
    entry = entry_for(kind, name)
    if not entry:
        return {}

    def price(key: str) -> Decimal | None:
        """The map gives 0 for some prices that it does not know."""
        return round(entry[key] * MILLION, 6) if entry.get(key) else None

    fields = {
        "input_usd_per_mtok": price("input_cost_per_token"),
        "output_usd_per_mtok": price("output_cost_per_token"),
        "cache_read_usd_per_mtok": price("cache_read_input_token_cost"),
        "cache_write_usd_per_mtok": price("cache_creation_input_token_cost"),
        "context_tokens": entry.get("max_input_tokens"),
        "max_output_tokens": entry.get("max_output_tokens"),
        "takes_temperature": entry.get("supports_sampling_params", True),
        "can_reason": entry.get("supports_reasoning", False),
    }
    if long := next(filter(None, map(_LONG_PROMPT_PRICE.fullmatch, entry)), None):
        fields |= {
            "long_prompt_tokens": int(long[2]) * 1000,
            "long_input_usd_per_mtok": price(long[0]),
            "long_output_usd_per_mtok": price(f"output_cost_per_token{long[1]}"),
        }
    return {field: value for field, value in fields.items() if value is not None}


def retirement_notice(kind: str, name: str) -> str:
    """A warning for a model that has been retired, or will be within 60 days, or that the map has dropped."""
    entry = entry_for(kind, name)
    if not entry and TRAITS[kind].hosted_url and kind != "openrouter":
        return f"{name} is not in the price list, so it may be retired or misspelt. Test it."
    if "deprecation_date" not in entry:
        return ""
    ends = date.fromisoformat(entry["deprecation_date"])
    days_left = (ends - timezone.localdate()).days
    if days_left > 60:
        return ""
    successor = f", such as {entry['successor_model']}" if entry.get("successor_model") else ""
    return f"{name} {'retires' if days_left > 0 else 'was retired'} on {ends}. Choose another model{successor}."
