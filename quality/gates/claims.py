"""Lenient parsing of a model's claims. What cannot be parsed counts as not given."""

import re
from typing import Any

from pydantic import BaseModel, ConfigDict

from quad.core.text import one_line

MAX_TEXT_LENGTH = 600


class Value(BaseModel):
    """Something that a gate keeps as JSON."""

    model_config = ConfigDict(frozen=True)


def text_of(claim: Any) -> str:
    is_text = isinstance(claim, str | int | float) and not isinstance(claim, bool)
    return one_line(str(claim))[:MAX_TEXT_LENGTH] if is_text else ""


def list_of(claim: Any) -> list[Any]:
    return claim if isinstance(claim, list) else [claim] if claim else []


def mapping_of(claim: Any) -> dict[str, Any]:
    return claim if isinstance(claim, dict) else {}


def texts_of(claim: Any) -> list[str]:
    """Each once. An item may be an object with a `text`."""
    texts = (text_of(item.get("text") if isinstance(item, dict) else item) for item in list_of(claim))
    return list(dict.fromkeys(filter(None, texts)))


def word_of(claim: Any) -> str:
    """The first word, so that "High: the API is unknown" reads as "high"."""
    return next(iter(re.findall("[a-z]+", text_of(claim).lower())), "")


def percent_of(claim: Any) -> float | None:
    """0.9, 90 and "90%" are the same."""
    found = re.fullmatch(r"([0-9]*\.?[0-9]+) ?(%?)", text_of(claim))
    if found is None or (number := float(found[1])) > 100:
        return None
    return round(number if found[2] or number > 1 else number * 100, 6)


def path_of(claim: Any) -> str:
    return text_of(claim).strip("`'\"").removeprefix("./").lstrip("/")
