"""Files that a change deletes, or leaves with nothing in them."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from pathlib import PurePosixPath

from pygments.token import Token

from gitops.edits import decode_text
from gitops.models import ChangeFile
from quad.core.errors import Conflict
from quad.core.highlighting import lexer_for
from quality.gates.reports import listed

MAX_STUB_LENGTH = 300

# Pygments knows the comments of nearly all code, but not those of plain text, dotfiles or Markdown.
_PLAIN_COMMENT = re.compile(r"^[ \t]*(?:#|//|;).*|<!--(?s:.*?)(?:-->|\Z)", re.MULTILINE)
_MARKUP_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# What a language wants to see even in a file that does nothing.
_BOILERPLATE = re.compile(r"\b(?:package|namespace) [\w.\\]+|<\?php|\bexport ?\{ ?\}|\buse strict\b|\bpass\b")


class Kind(StrEnum):
    DELETED = "deleted"
    EMPTIED = "emptied"


@dataclass(frozen=True)
class Removal:
    path: str  # As it was before the change.
    kind: Kind


class _Content(IntEnum):
    BLANK = 0
    COMMENTS = 1
    STUB = 2
    REAL = 3


def _without_comments(path: str, text: str) -> Iterator[str]:
    lexer = lexer_for(PurePosixPath(path).name)
    if lexer is None or "text" in lexer.aliases:
        yield _PLAIN_COMMENT.sub("", text)
    elif "markdown" in lexer.aliases:
        yield _MARKUP_COMMENT.sub("", text)
    else:
        for kind, value in lexer.get_tokens(text):
            kinds = set(kind.split())
            if kinds & {Token.Comment.Preproc, Token.Comment.PreprocFile} or not kinds & {
                Token.Comment,
                Token.String.Doc,
            }:
                yield value


def _content_of(path: str, content: bytes) -> _Content:
    if (decoded := decode_text(content)) is None:
        return _Content.REAL
    if not decoded.text.strip():
        return _Content.BLANK
    words: list[str] = []
    length = 0
    for piece in _without_comments(path, decoded.text):
        words.append(piece)
        length += sum(map(str.isalnum, piece))
        if length > MAX_STUB_LENGTH:  # Spares reading a long file to its end.
            return _Content.REAL
    if not length:
        return _Content.COMMENTS
    rest = _BOILERPLATE.sub("", " ".join("".join(words).split()))
    return _Content.REAL if any(map(str.isalnum, rest)) else _Content.STUB


def removal_of(file: ChangeFile) -> Removal | None:
    """A rename that keeps too little for git to recognize is a deletion and a new file."""
    if not file.mode:
        return Removal(file.old_path, Kind.DELETED)
    if not file.old_mode or bytes(file.content) == bytes(file.old_content):
        return None
    left = _content_of(file.path, bytes(file.content))
    is_emptied = left < _Content.REAL and left < _content_of(file.old_path, bytes(file.old_content))
    return Removal(file.old_path, Kind.EMPTIED) if is_emptied else None


def require_acknowledged(removals: Iterable[Removal], acknowledged: Collection[str]) -> None:
    if paths := [removal.path for removal in removals if removal.path not in acknowledged]:
        raise Conflict(
            f"A model deleted or emptied {listed(paths)}. Confirm each file that may go, or drop it from the change.",
            code="removal_not_acknowledged",
            paths=paths,
        )
