"""Finds a repository's pull request template, and fills it in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from quad.core.text import storable
from quality.review.pull_requests.checkboxes import unticked

MAX_TEMPLATE_BYTES = 20_000

_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:).*?\n---\n", re.DOTALL)
# Folds, which QUAD's text may not hold, and GitLab's variables and quick actions, which only its own form acts on.
_UNUSABLE = re.compile(r"</?(?:details|summary)\b[^<>]*>|%\{\w+\}|^/[a-z_]+(?: .*)?$", re.MULTILINE)
# A heading or a line in bold. Comments and code are matched too, so that none is found inside them.
_HEADING = re.compile(
    r"<!--(?s:.*?)(?:-->|\Z)|^```(?s:.*?)(?:^```|\Z)|^(?P<heading>#{1,6} .*|\*\*.*\*\*:?[ \t]*|\w.*\n[=-]{3,})$",
    re.MULTILINE,
)
_SUMMARY = re.compile(r"descri|summar|overview|what|why|purpose|motivation|changes", re.IGNORECASE)
_NO_SUMMARY = re.compile(r"type|kind|breaking|check|test", re.IGNORECASE)
_TESTING = re.compile(r"\btest(?:s|ed|ing)?\b", re.IGNORECASE)
_TICKET = re.compile(r"\b(?:issue|ticket)", re.IGNORECASE)


def _form_parts(form: Any) -> Iterator[str]:
    for field in form["body"]:
        attributes = field["attributes"]
        yield attributes["value"] if field["type"] == "markdown" else f"### {attributes['label']}"
        if field["type"] == "checkboxes":
            yield "\n".join(f"- [ ] {option['label']}" for option in attributes["options"])


def _from_form(text: str) -> str:
    """Gitea's templates may be forms. One that is not valid is no template, there or here."""
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):  # A few can expand to gigabytes.
            return ""
        return "\n\n".join(_form_parts(yaml.load(text, yaml.BaseLoader)))
    except (yaml.YAMLError, LookupError, TypeError, RecursionError):
        return ""


def template_in(tree: Mapping[str, bytes], places: Sequence[str]) -> str:
    """The first usable one, whatever its letter case. Empty if there is none."""
    found = {path.lower(): path for path in tree if path.lower() in places}
    for path in (found[place] for place in places if place in found):
        if len(content := tree[path]) <= MAX_TEMPLATE_BYTES:
            text = storable(content.decode("utf-8-sig", errors="replace")).replace("\r\n", "\n")
            text = _from_form(text) if path.lower().endswith((".yaml", ".yml")) else _FRONT_MATTER.sub("", text)
            if text := unticked(_UNUSABLE.sub("", text)).strip():
                return text
    return ""


def filled_in(template: str, *, summary: str, ticket: str) -> str:
    """Each answer goes under the first heading that asks for it. The rest is left for people, boxes included."""
    answers = {_TESTING: "QUAD's own test run is reported below.", _TICKET: ticket, _SUMMARY: summary}

    def answer(found: re.Match[str]) -> str:
        heading = found["heading"] or ""
        asked = (topic for topic in answers if topic.search(heading))
        topic = next((one for one in asked if one is not _SUMMARY or not _NO_SUMMARY.search(heading)), None)
        text = answers.pop(topic) if topic else ""
        return f"{heading}\n\n{text}\n" if text else found[0]

    text = _HEADING.sub(answer, template)
    return f"{summary}\n\n{text}" if _SUMMARY in answers else text
