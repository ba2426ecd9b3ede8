"""The part of a pull request's description that people can edit. It can neither hide QUAD's part nor pass for it."""

import re
from collections.abc import Callable, Iterable

from markdown_it import MarkdownIt

from gitops.forges.descriptions import without_marks
from gitops.models import Change
from quad.core.errors import InvalidInput
from quad.core.text import one_line, storable
from quality.evidence.verdicts import HEADLINES, Verdict
from quality.review.models import Suggestion

MAX_TITLE_LENGTH = 250
MAX_BYTES = 30_000  # A host cuts a description at 65,536 characters, and QUAD's part comes last.
BOUNDARY = "QUAD adds the rest of this description, from its own test runs and checks."

_without_html = MarkdownIt("commonmark", {"html": False})
_with_html = MarkdownIt("commonmark").enable("table")

_CODE_OR_COMMENT = re.compile(r"(`[^`\n]+`)|<!--(?:(?!<!--).)*?-->", re.DOTALL)
_CODE_LINK_OR_TAG = re.compile(r"(`[^`\n]+`|<https?://[^\s<>]+>)|<(?=[A-Za-z/!?])")
_BOLD_VERDICT = re.compile(rf"\W*(?:\*\*|__)(?:{'|'.join(Verdict.labels)})\W*?(?:\*\*|__)", re.IGNORECASE)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


_QUADS_WORDS = [_letters(words) for words in (*HEADLINES.values(), BOUNDARY, "Reviewed and approved in QUAD")]


def imitates_quad(line: str) -> bool:
    letters = _letters(line)
    return bool(_BOLD_VERDICT.match(line)) or any(words in letters for words in _QUADS_WORDS)


def _outside_code_blocks(markdown: str, alter: Callable[[str], str]) -> str:
    """A block that was left open is closed."""
    lines, pieces, done = markdown.split("\n"), [], 0
    for token in _without_html.parse(markdown):
        if token.type == "fence" and token.level == 0 and token.map:
            block = f"{token.markup}{token.info}\n{token.content.rstrip(chr(10))}\n{token.markup}"
            pieces += [alter("\n".join(lines[done : token.map[0]])), block]
            done = token.map[1]
    pieces.append(alter("\n".join(lines[done:])))
    return "\n\n".join(piece.strip("\n") for piece in pieces if piece.strip())


def _has_html(markdown: str) -> bool:
    blocks = _with_html.parse(markdown)
    return any(token.type.startswith("html") for block in blocks for token in (block, *(block.children or ())))


def _as_text(prose: str) -> str:
    return _CODE_LINK_OR_TAG.sub(lambda found: found[1] or "&lt;", prose)


def contained(markdown: str) -> str:
    """Without comments, with HTML as text, and with nothing left open that would swallow what follows."""
    text = re.sub(r"\r\n?", "\n", storable(markdown))
    text = _outside_code_blocks(text, lambda prose: _CODE_OR_COMMENT.sub(lambda found: found[1] or "", prose))
    while text != (unmarked := without_marks(text)):
        text = unmarked
    text = _outside_code_blocks(text, _as_text)
    return text.replace("<", "&lt;") if _has_html(text) else text  # What looked like code was not.


def shortened_to_fit(markdown: str) -> str:
    markdown = markdown if len(markdown) <= MAX_BYTES else f"{markdown[:MAX_BYTES]}…"
    while len(contained(markdown).encode()) > MAX_BYTES:
        markdown = f"{markdown[: len(markdown) * 3 // 4]}…"
    return markdown


def require_publishable(body: str) -> None:
    if shortened_to_fit(body) != body:
        message = f"The pull request's description is over the limit of {MAX_BYTES // 1000} KB. Shorten it."
        raise InvalidInput(message, field="pull_request_body")
    if line := next(filter(imitates_quad, contained(body).splitlines()), None):
        raise InvalidInput(
            f"“{one_line(line)[:80]}” reads like QUAD's verdict, which it adds below your text. Reword that line.",
            code="imitates_verdict",
            field="pull_request_body",
        )


def store_text(changes: Iterable[Change], *, title: str | None, body: str | None) -> None:
    """The text speaks for all of these changes. None keeps what there is, and an empty one brings QUAD's back."""
    fields = {} if title is None else {"pull_request_title": one_line(title)}
    fields |= {} if body is None else {"pull_request_body": storable(body).strip()}
    if fields:
        Suggestion.objects.filter(change__in=list(changes)).update(**fields)
