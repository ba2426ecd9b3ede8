"""Makes untrusted text safe to store, and formats counts with their plurals."""

import re
from typing import Any

from django.conf import settings
from django.template.defaultfilters import filesizeformat

from quad.core.errors import TooLarge

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 has no lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def storable_json(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable_json(key): storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    if isinstance(value, float) and value - value != 0:  # JSON has no NaN or infinity.
        return None
    return value


def one_line(text: str) -> str:
    if text.isprintable():  # Most text is, and this is several times as fast.
        return " ".join(text.split())
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", storable(text)).split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def require_within_text_limit(text: str, what: str) -> None:
    if len(text.encode(errors="replace")) > settings.MAX_TEXT_BYTES:
        limit = filesizeformat(settings.MAX_TEXT_BYTES).replace("\xa0", " ").replace(".0 ", " ")
        raise TooLarge(f"The {what} is over the limit of {limit} (QUAD_MAX_TEXT_BYTES). Shorten it.")
