"""The text that QUAD sends to a forge, and what it looks for in the forge's."""

import html
import re
from collections.abc import Sequence

from gitops.forges.values import LineNote
from quad.core.markdown import as_code
from quad.core.text import storable
from quad.security.masking import mask

MAX_BODY_LENGTH = 65_536
CUT_NOTICE = "\n\n… (cut here; QUAD has the full description)"
# A token's account may be a person's too, so the author alone does not tell what QUAD wrote.
SIGNATURE = "\n\n<!-- Written by QUAD -->"

_IMAGE = re.compile(r"""!\[[^\]\n]{0,500}]\(\s*<?([^\s()<>]+)|<img\s[^<>]{0,2000}?(?<![\w-])src=["']([^"'<>]+)""", re.I)


def fit_body(body: str, remaining: int = MAX_BODY_LENGTH) -> str:
    """Counted in UTF-16 units, which is within the limit however a forge counts characters."""
    body = mask(storable(body))
    units = body.encode("utf-16-le")
    if len(units) <= 2 * remaining:
        return body
    return units[: 2 * (remaining - len(CUT_NOTICE))].decode("utf-16-le", errors="ignore") + CUT_NOTICE


def signed(body: str) -> str:
    return fit_body(body.strip(), MAX_BODY_LENGTH - len(SIGNATURE)) + SIGNATURE


def without_signature(body: str) -> str | None:
    """None if it has none. One inside a quotation does not count."""
    text = body.replace("\r\n", "\n").rstrip()
    return text.removesuffix(SIGNATURE) if text.endswith(SIGNATURE) else None


def with_notes(body: str, notes: Sequence[LineNote]) -> str:
    return "\n\n".join([body, *(f"{as_code(f'{note.path}:{note.line}')}\n{note.body}" for note in notes)])


def image_links(text: str) -> list[str]:
    """In Markdown or HTML, once each."""
    return list(dict.fromkeys(markdown or html.unescape(tag) for markdown, tag in _IMAGE.findall(text)))
