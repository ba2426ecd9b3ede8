"""The logs in .ai/sessions/. Each one's name begins with its date."""

import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from quality.ai_folder.layout import SESSIONS
from quality.ai_folder.markdown import sections_of, without_comments

# "Open questions: …" and the list below it. If it is a list item itself, that list is indented.
_LABELLED = re.compile(
    r"(?im)^([-*] )?\**open questions?(?::\**|\**:)(.*(?:\n+(?(1)[ \t]+|[ \t]*)(?:[-*+]|\d+[.)]) .*)*)"
)
_ITEM = re.compile(r"(?m)^(?:[-*+]|\d+[.)])[ \t]+")
_SETTLED = re.compile(r"(?is)\[x].*|~~.*|\W*(?:none|no open questions|n/a|nothing)?\W*")


def date_of(path: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(path.rpartition("/")[2][:10])
    return None


def logs_in(paths: Iterable[str]) -> list[str]:
    """Newest first."""
    logs = [path for path in paths if path.startswith(SESSIONS) and path.endswith(".md") and date_of(path)]
    return sorted(logs, key=lambda path: (date_of(path), path), reverse=True)


def open_questions(log: str) -> list[str]:
    """The items under an "Open questions" heading or label, but for those that are ticked or struck out."""
    log = without_comments(log)
    lists = [section.body for section in sections_of(log) if re.search(r"(?i)\bopen questions?\b", section.title)]
    lists += [textwrap.dedent(listed) for _, listed in _LABELLED.findall(log)]
    items = (" ".join(item.split()) for listed in lists for item in _ITEM.split(listed))
    return list(dict.fromkeys(item.removeprefix("[ ] ") for item in items if not _SETTLED.fullmatch(item)))
