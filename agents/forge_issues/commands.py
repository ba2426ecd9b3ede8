"""Finds `/quad` in a comment."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agents.pull_requests.visible_text import visible_text

_COMMAND = re.compile(r"^ {0,3}/quad[:,.!]?(?:\s|$)", re.IGNORECASE | re.MULTILINE)
# Quotations that CommonMark does not see as such: GitLab's between two lines of >>>, and HTML's.
_OTHER_QUOTATIONS = re.compile(
    r"^>>> *$.*?(?:^>>> *$|\Z)|^ {0,3}<(blockquote|pre|code)\b.*?(?:</\1>|\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL
)
_markdown = MarkdownIt("commonmark", {"html": True})


def _has_command(paragraph: Token) -> bool:
    """At the start of a line, and outside any code or hidden comment that runs over several lines."""
    parts = paragraph.children or []
    starts = [part for at, part in enumerate(parts) if at == 0 or parts[at - 1].type in ("softbreak", "hardbreak")]
    is_shown = any(part.type == "text" and _COMMAND.match(part.content) for part in starts)
    return is_shown and bool(_COMMAND.search(paragraph.content))


def message_in(comment: str) -> str | None:
    """What a comment says besides the command and its quotations. None if it gives no command."""
    text = _OTHER_QUOTATIONS.sub("", re.sub(r"\r\n?", "\n", comment))
    tokens = _markdown.parse(text)
    if not any(token.type == "inline" and token.level == 1 and _has_command(token) for token in tokens):
        return None
    quoted = {line for token in tokens if token.type == "blockquote_open" and token.map for line in range(*token.map)}
    own_words = "\n".join(line for number, line in enumerate(text.split("\n")) if number not in quoted)
    return _COMMAND.sub("", visible_text(own_words), count=1).strip()
