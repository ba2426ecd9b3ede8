"""Reads the replies to side calls. Each reader gives None for one that cannot be used."""

import re
from dataclasses import dataclass
from typing import Any

from gitops.edits import EditRefused, find_json_object
from indexing.codemap.maps import MAX_SUMMARY_LENGTH
from quad.core.text import one_line

MAX_CODE_LINES = 20
MAX_LINE_LENGTH = 200
MAX_KEYWORDS = 8
MAX_FORMS = 4

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_FENCED = re.compile(r"^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_LOOKS_LIKE_CODE = re.compile(r"\w\(|[={};]|^\s+\S")


@dataclass(frozen=True)
class Keywords:
    restated: str
    # Each keyword, followed by its variants.
    groups: list[list[str]]


def without_thinking(reply: str) -> str:
    """Local reasoning models put their thoughts before the reply."""
    return _THINKING.sub("", reply).strip()


def read_code(reply: str) -> str | None:
    reply = without_thinking(reply)
    fenced = _FENCED.search(reply)
    lines = [line[:MAX_LINE_LENGTH] for line in (fenced[2] if fenced else reply).splitlines() if line.strip()]
    is_code = fenced or 2 * sum(bool(_LOOKS_LIKE_CODE.search(line)) for line in lines) >= len(lines)
    return "\n".join(lines[:MAX_CODE_LINES]) if lines and is_code else None


def read_keywords(reply: str) -> Keywords | None:
    found = _object_with("keywords", reply)
    listed, restated = found.get("keywords"), found.get("question")
    if isinstance(listed, dict):
        listed = [[keyword, variants] for keyword, variants in listed.items()]
    elif isinstance(listed, str):
        listed = listed.split(",")
    groups = [forms[:MAX_FORMS] for item in listed if (forms := _texts_in(item))] if isinstance(listed, list) else []
    restated = one_line(restated)[: 2 * MAX_LINE_LENGTH] if isinstance(restated, str) else ""
    return Keywords(restated, groups[:MAX_KEYWORDS]) if groups else None


def read_ranking(reply: str, count: int) -> list[int] | None:
    """Positions from 0, best first. The reply counts from 1."""
    listed = _object_with("best", reply).get("best")
    positions = {str(position + 1): position for position in range(count)}
    chosen = [positions[str(item)] for item in listed if str(item) in positions] if isinstance(listed, list) else []
    return list(dict.fromkeys(chosen)) or None


def read_summary(reply: str) -> str | None:
    summary = _object_with("summary", reply).get("summary")
    if not isinstance(summary, str):
        return None
    summary = one_line(summary)
    if len(summary) > MAX_SUMMARY_LENGTH:
        summary = summary[: summary.rfind(". ", 0, MAX_SUMMARY_LENGTH) + 1]
    return summary or None


def _object_with(key: str, reply: str) -> dict[str, Any]:
    try:
        return find_json_object(without_thinking(reply), key)
    except EditRefused:
        return {}


def _texts_in(value: object) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return list(dict.fromkeys(text for item in items for text in _texts_in(item)))
    return [one_line(value)[:MAX_LINE_LENGTH]] if isinstance(value, str) and one_line(value) else []
