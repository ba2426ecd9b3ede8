"""A model's words, made fit to post on a forge."""

from markdown_it import MarkdownIt

from agents.pipelines.briefing import fenced
from agents.review.descriptions import inert

_markdown = MarkdownIt("commonmark", {"html": False})


def postable(markdown: str) -> str:
    """As `inert`, but code blocks stay readable. They lose their language, so none is a one-click suggestion."""
    lines = markdown.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    pieces, done = [], 0
    for token in _markdown.parse(markdown):
        if token.type == "fence" and token.level == 0 and token.map:
            pieces += [inert("\n".join(lines[done : token.map[0]])), fenced(token.content)]
            done = token.map[1]
    pieces.append(inert("\n".join(lines[done:])))
    return "\n\n".join(piece.strip("\n") for piece in pieces if piece.strip())
