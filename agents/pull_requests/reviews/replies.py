"""Reads a model's review."""

import re
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from agents.pull_requests.models import Severity
from gitops.edits import EditRefused, find_json_object
from quad.core.text import storable_json

_SEVERITIES = {
    Severity.CRITICAL: "critical blocker blocking security",
    Severity.HIGH: "high major error bug",
    Severity.LOW: "low minor nit nitpick info note suggestion style trivial",
}


class Claim(BaseModel):
    """A finding that has not been checked yet."""

    path: str = ""
    line: int | None = None
    side: str = "new"
    quote: str = ""
    severity: Severity = Severity.MEDIUM
    message: str = Field(pattern=r"\S")
    repeats: int | None = None

    @field_validator("line", "repeats", mode="before")
    @classmethod
    def _first_number(cls, value: Any) -> int | None:
        """Models also write "L12", "12-14" and [12, 14]."""
        found = None if isinstance(value, bool) else re.search(r"(?<![\d-])\d{1,9}(?!\d)", str(value))
        return int(found[0]) if found else None

    @field_validator("path", "quote", mode="before")
    @classmethod
    def _text_or_nothing(cls, value: Any) -> str:
        return value if isinstance(value, str) else ""

    @field_validator("side", mode="before")
    @classmethod
    def _one_of_the_sides(cls, value: Any) -> str:
        return "old" if str(value).lower() in ("old", "left") else "new"

    @field_validator("severity", mode="before")
    @classmethod
    def _nearest_severity(cls, value: Any) -> Severity:
        word = str(value).strip().lower()
        return next((severity for severity, words in _SEVERITIES.items() if word in words.split()), Severity.MEDIUM)


class ModelReview(BaseModel):
    summary: str = Field(pattern=r"\S")
    findings: list[Claim] = []

    @field_validator("findings", mode="before")
    @classmethod
    def _null_is_none(cls, value: Any) -> Any:
        return [] if value is None else value


def read_review(reply: str) -> ModelReview:
    try:
        return ModelReview.model_validate(storable_json(find_json_object(reply, "summary", "findings")))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:5])
        raise EditRefused(f"The review does not have the form asked for. {'; '.join(problems)}.") from None
