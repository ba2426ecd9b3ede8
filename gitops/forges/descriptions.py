"""QUAD's part of a pull request's description. Hidden marks set it apart from what people write there."""

import hashlib
import re

from gitops.forges.text import CUT_NOTICE, MAX_BODY_LENGTH, fit_body

_START = "<!-- QUAD rewrites what follows -->"
_END = "<!-- End of QUAD's part, {} -->"
_END_PATTERN = _END.format("([0-9a-f]{12})")
_PART = re.compile(rf"{_START}(.*?){_END_PATTERN}", re.DOTALL)
_MARKS = re.compile(rf"{_START}(?:\r?\n){{0,2}}|(?:\r?\n){{0,2}}{_END_PATTERN}")


def _fingerprint(text: str) -> str:
    """A forge's form changes the line ends, and ticking a box writes no words."""
    plain = " ".join(re.sub(r"\[[xX]\]", "[ ]", text).split())
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:12]


def _enclosed(text: str) -> str:
    return f"{_START}\n\n{text}\n\n{_END.format(_fingerprint(text))}"


def is_marked(description: str) -> bool:
    return _PART.search(description) is not None


def without_marks(description: str) -> str:
    return _MARKS.sub("", description)


def text_around_section(description: str) -> tuple[str, str]:
    """What goes before QUAD's part and after it. A part that someone has edited is theirs from then on."""
    part = _PART.search(description)
    if part and part[2] == _fingerprint(part[1]):
        return description[: part.start()], description[part.end() :]
    theirs = without_marks(description).rstrip()
    return theirs and f"{theirs}\n\n---\n\n", ""


def own_part(description: str) -> str:
    """Empty once someone has edited it."""
    part = _PART.search(description)
    return part[1].strip() if part and part[2] == _fingerprint(part[1]) else ""


def with_section(markdown: str, heading: str, text: str) -> str:
    """With new text in the last section of this name. A model's summary, which comes first, may have one too."""
    sections = list(re.finditer(rf"^## {re.escape(heading)}\r?$(.*?)(?=\s*^## |\Z)", markdown, re.M | re.S))
    if not sections or sections[-1][1].split() == text.split():
        return markdown
    start, end = sections[-1].span(1)
    return f"{markdown[:start]}\n\n{text}{markdown[end:]}"


def marked(text: str, before: str = "", after: str = "") -> str:
    """Only QUAD's part is cut to fit, so this is empty if people's words leave it no room."""
    remaining = MAX_BODY_LENGTH - len(f"{before}{_enclosed('')}{after}".encode("utf-16-le")) // 2
    return before + _enclosed(fit_body(without_marks(text), remaining)) + after if remaining > len(CUT_NOTICE) else ""
