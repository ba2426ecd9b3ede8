"""A ticket as its source describes it, whether that is a file or a forge."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from quad.core.text import one_line

MAX_TITLE_LENGTH, MAX_LABEL_LENGTH, MAX_KEY_LENGTH, MAX_URL_LENGTH = 250, 50, 200, 1000
_ISSUE_URL = re.compile(r"https?://\S+/([\w.-]+/[\w.-]+)/(?:issues|pulls?)/(\d+)/?(?:[?#]\S*)?", re.IGNORECASE)
_GITLAB_ISSUE_URL = re.compile(r"https?://[^/\s]+/([\w./-]+)/-/(?:issues|work_items)/(\d+)/?(?:[?#]\S*)?")


@dataclass(slots=True, eq=False)
class Item:
    place: str  # For messages, such as "Row 7".
    # Only what the source states. A field that it is silent on is left alone.
    fields: dict[str, Any]
    key: str = ""
    source_id: str = ""  # Jira names a parent by its numeric id, not its key.
    source_text: str = ""  # The description before it was converted, which is what a later import is compared with.
    issue_number: int | None = None
    is_open: bool | None = None  # A forge knows no more of a status than this,
    is_cancelled: bool = False  # and sometimes this.
    assignee: str | None = None
    parent_name: str | None = None
    parent: "Item | None" = None
    # The source's own words, where QUAD's differ, such as "type Epic".
    remarks: list[str] = field(default_factory=list)


def key_in(url: str) -> str:
    """An issue's address as "owner/repository#7", so that a board's export and the forge name it alike."""
    if "://" not in url or len(url) > MAX_URL_LENGTH:
        return ""
    found = _GITLAB_ISSUE_URL.fullmatch(url) or _ISSUE_URL.fullmatch(url)
    return f"{found[1]}#{found[2]}" if found else ""


def link_in(url: str) -> str:
    return url if len(url) <= MAX_URL_LENGTH and re.fullmatch(r"https?://[^\s\x00-\x1f]+", url, re.IGNORECASE) else ""


def fitted_labels(labels: Iterable[str]) -> list[str]:
    by_name: dict[str, str] = {}
    for label in filter(None, (one_line(label)[:MAX_LABEL_LENGTH].rstrip() for label in labels)):
        by_name.setdefault(label.casefold(), label)
    return list(by_name.values())


def fitted_text(title: str, description: str | None) -> dict[str, str]:
    """A title that is too long is shortened, and opens the description in full."""
    title = one_line(title)
    if len(title) > MAX_TITLE_LENGTH:
        title, description = title[: MAX_TITLE_LENGTH - 1] + "…", f"{title}\n\n{description or ''}".strip()
    return {"title": title} if description is None else {"title": title, "description": description}
