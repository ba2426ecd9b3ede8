"""What a model was really sent, and whether a quotation is in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from quality.gates.claims import path_of

# Models call whatever a person wrote to them by any of these names, so a citation of one may quote any.
_PEOPLE = ("ticket", "task", "message", "review", "thread", "answers", "test plan")
_NAMES_FOR_PEOPLE = re.compile(
    r"\b(?:ticket|(?:sub)?task|issue|bug|story|title|description|request|instruction|message|user|conversation|"
    r"review(?:er)?|comments?|answers?|hint|plan|[a-z][a-z0-9]*-\d+)\b"
)
_PLACE = re.compile(r"(?:[:#]L?\d[\dL:,-]*|#[\w-]+|,? \(?(?:lines? \d|whole file).*)$")
_LEADING_PATH = re.compile(r"[^\s:#,`]*")  # As in "shop/cart.py::total".
_FENCED = re.compile(r"[^\n]*\n(`{3,})[^\n]*\n(.*)\n\1\s*", re.DOTALL)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_PROSE_FILE = re.compile(r"\.(?:md|mdc|markdown|rst|txt)$", re.IGNORECASE)


def _plain(text: str, *, is_prose: bool) -> str:
    """Spacing never matters. In prose, neither do emphasis and capitals."""
    text = text.translate(_TYPOGRAPHY)
    return " ".join((re.sub("[*`]", "", text).casefold() if is_prose else text).split())


def _origin_and_text(part: Mapping[str, Any]) -> tuple[str, str]:
    """The file that a part quotes, if any, and its text without QUAD's framing."""
    source, path, text = part["source"], part["path"], part["text"]
    if source == "diff":
        return path, re.sub(r"(?m)^[-+]", "", text)
    if source in _PEOPLE:
        return "", text
    if source == "memory" and path:
        return path, text.partition("\n")[2]
    fenced = _FENCED.fullmatch(text) if path else None
    return path, fenced[2] if fenced else text


@dataclass(frozen=True)
class SentSources:
    files: Mapping[str, list[str]]
    others: Mapping[str, list[str]]  # By the kind of part: "ticket", "rules", "map", ...

    @classmethod
    def of(cls, parts: Iterable[Mapping[str, Any]]) -> "SentSources":
        """From the parts of a call's transcript. A model's own earlier words are no source."""
        files: dict[str, list[str]] = defaultdict(list)
        others: dict[str, list[str]] = defaultdict(list)
        for part in parts:
            if part["role"] != "assistant" and part["source"] not in ("refusal", "tools"):
                path, text = _origin_and_text(part)
                (files[path] if path else others[part["source"]]).append(text)
        return cls(dict(files), dict(others))

    def _paths_called(self, source: str) -> list[str]:
        name = path_of(source)
        leading = _LEADING_PATH.findall(name)[0]
        for wanted in (name, _PLACE.sub("", name), leading if "." in leading or "/" in leading else name):
            if found := [wanted] if wanted in self.files else [p for p in self.files if p.endswith(f"/{wanted}")]:
                return found
        return []

    def _passages(self, source: str) -> list[tuple[str, bool]]:
        """Each with whether it is prose."""
        if paths := self._paths_called(source):
            return [(text, bool(_PROSE_FILE.search(path))) for path in paths for text in self.files[path]]
        name = source.casefold()
        if re.search(r"\w/\w|\w\.[a-z]", name):  # A file that was not sent, even if it is called ticket.py.
            return []
        kinds = {kind for kind in self.others if re.search(rf"\b{re.escape(kind.removesuffix('s'))}", name)}
        kinds |= set(_PEOPLE) if _NAMES_FOR_PEOPLE.search(name) else set()
        kinds |= {"history"} if kinds and "message" in self.others else set()  # A chat's earlier messages.
        notes = [text for path, texts in self.files.items() if path.startswith(".ai/") for text in texts]
        texts = [text for kind in kinds for text in self.others.get(kind, [])]
        return [(text, True) for text in texts + notes * ("memory" in kinds)]

    def has(self, source: str) -> bool:
        return bool(self._passages(source))

    def quotes(self, source: str, quotation: str) -> bool:
        return any(_holds(text, quotation, is_prose) for text, is_prose in self._passages(source))


def _holds(text: str, quotation: str, is_prose: bool) -> bool:
    """A quotation may be cut short at either end."""
    text, quotation = _plain(text, is_prose=is_prose), _plain(quotation, is_prose=is_prose)
    trimmed = re.sub(r"^(?:\.{3}|…)|(?:\.{3}|…)$", "", quotation).strip(" `\"'." if is_prose else " `")
    return any(wanted and wanted in text for wanted in (quotation, trimmed))
