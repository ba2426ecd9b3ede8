"""Sanitizes a model's Markdown for posting on a forge."""

from markdown_it import MarkdownIt

from quad.core.markdown import fenced
from quality.review.descriptions import neutralize_markdown

_markdown = MarkdownIt("commonmark", {"html": False})


def safe_for_forge(markdown: str) -> str:
    """As `neutralize_markdown`, but keeps code blocks. They lose their language, so none is a one-click suggestion."""
    lines = markdown.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    pieces, done = [], 0
    for token in _markdown.parse(markdown):
        if token.type == "fence" and token.level == 0 and token.map:
            pieces += [neutralize_markdown("\n".join(lines[done : token.map[0]])), fenced(token.content)]
            done = token.map[1]
    pieces.append(neutralize_markdown("\n".join(lines[done:])))
    return "\n\n".join(piece.strip("\n") for piece in pieces if piece.strip())
