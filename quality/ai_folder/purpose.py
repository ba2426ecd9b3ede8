"""What a repository says about itself."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from markdown_it import MarkdownIt

from quad.core.text import one_line
from quality.ai_folder.markdown import text_of

MAX_PURPOSE_LENGTH = 600
MIN_WORDS = 4

_DESCRIPTIONS = {
    "package.json": r'(?m)^(?:\t|[ ]{0,4})"description"\s*:\s*"([^"\\]+)"',
    "pyproject.toml": r'(?m)^description\s*=\s*"([^"\\]+)"',
    "setup.cfg": r"(?m)^description\s*=[ \t]*(?!file:)(\S.+)",
    "Cargo.toml": r'(?m)^description\s*=\s*"([^"\\]+)"',
}


def _paragraphs(readme: str) -> Iterator[str]:
    """As plain words, without headings, badges and lists."""
    tokens = MarkdownIt("commonmark").parse(readme)
    for opening, inline in pairwise(tokens):
        if opening.type == "paragraph_open" and opening.level == 0 and not inline.content.startswith((".. ", "|")):
            spoken = (child for child in inline.children or () if child.type in ("text", "code_inline", "softbreak"))
            yield one_line("".join(child.content or " " for child in spoken))


def purpose_of(files: Mapping[str, bytes]) -> str:
    """A manifest's description, or else the README's first paragraph."""
    for path, pattern in _DESCRIPTIONS.items():
        if found := re.search(pattern, text_of(files, path)):
            return one_line(found[1])[:MAX_PURPOSE_LENGTH]
    readme = next((path for path in files if re.fullmatch(r"(?i)readme(?:\.(?:md|rst|txt))?", path)), "")
    paragraphs = _paragraphs(text_of(files, readme)[:20_000])
    return next((text for text in paragraphs if len(text.split()) >= MIN_WORDS and len(text) <= MAX_PURPOSE_LENGTH), "")
