"""Syntax colours for code, diffs and Markdown. The classes are styled in static/css/code.css."""

import functools
import re
from collections.abc import Sequence
from html import escape
from pathlib import PurePosixPath

from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

MAX_CHARACTERS = 300_000  # Pygments takes about a second for this much.
MAX_LINE_LENGTH = 5_000

_CLASSES = {
    Token.Comment: "tok-comment",
    Token.Keyword: "tok-keyword",
    Token.Operator.Word: "tok-keyword",
    Token.String: "tok-string",
    Token.Number: "tok-constant",
    Token.Name.Builtin: "tok-constant",
    Token.Name.Attribute: "tok-constant",
    Token.Name.Function: "tok-name",
    Token.Name.Class: "tok-name",
    Token.Name.Decorator: "tok-name",
    Token.Name.Tag: "tok-name",
    Token.Generic.Heading: "tok-name",
    Token.Generic.Subheading: "tok-name",
    Token.Generic.Inserted: "tok-string",
    Token.Generic.Deleted: "tok-keyword",
}
# Unshown, these would let code read differently from how it runs.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


@functools.cache
def _class_of(kind: _TokenType) -> str:
    return _CLASSES.get(kind) or (_class_of(kind.parent) if kind.parent else "")


@functools.lru_cache(maxsize=512)
def lexer_for(file_name: str) -> Lexer | None:
    lexer_class = find_lexer_class_for_filename(file_name)
    return lexer_class() if lexer_class else None


def _show(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f'<span class="tok-unseen">U+{ord(found[0]):04X}</span>', escape(text))


def _highlight(lines: Sequence[str], lexer: Lexer | None) -> list[str]:
    text = "".join(f"{line}\n" for line in lines)
    if lexer and len(text) <= MAX_CHARACTERS and all(len(line) <= MAX_LINE_LENGTH for line in lines):
        tokens = [(kind, value) for _, kind, value in lexer.get_tokens_unprocessed(text)]
        if "".join(value for _, value in tokens) == text:  # A reviewer must see the text itself, whatever a lexer does.
            pieces = ("\n".join(_span(_class_of(kind), piece) for piece in value.split("\n")) for kind, value in tokens)
            return "".join(pieces).split("\n")[:-1]
    return [_show(line) for line in lines]


def _span(css_class: str, text: str) -> str:
    return f'<span class="{css_class}">{_show(text)}</span>' if css_class and text else _show(text)


def highlight_lines(path: str, lines: Sequence[str]) -> list[SafeString]:
    """One piece of HTML for each line. Line endings are dropped."""
    bare = [line.removesuffix("\n").removesuffix("\r") for line in lines]
    return [mark_safe(line) for line in _highlight(bare, lexer_for(PurePosixPath(path).name))]


def highlight_block(code: str, language: str, _attributes: str = "") -> str:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = None
    return "\n".join(_highlight(code.removesuffix("\n").split("\n"), lexer))
