"""What a model is given to answer from: excerpts, the open file and commit messages."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings

from agents.ask.questions import QuestionContext
from agents.gateway.privacy import may_send
from agents.gateway.prompt import Part
from gitops.edits import decode_text, split_lines
from gitops.git.trees import Tree
from indexing.languages import Symbol, outline
from indexing.languages.tokens import count_tokens
from indexing.search.services import Excerpt, FileResult, search
from quad.security.masking import mask

FILES_SEARCHED = 20
MAX_LINE_LENGTH = 300
# A file's next excerpt ranks with the best one of the file this many places further down.
PLACES_PER_EXCERPT = 2


def best_excerpts(inquiry: QuestionContext, files: Sequence[FileResult]) -> list[Excerpt]:
    """Those that may be sent, best first."""
    places = {
        excerpt: place + PLACES_PER_EXCERPT * position
        for place, file in enumerate(files)
        if may_send(inquiry.job.organization, inquiry.repository, file.path)
        for position, excerpt in enumerate(file.excerpts)
    }
    return sorted(places, key=places.__getitem__)


def open_file_excerpts(inquiry: QuestionContext, query: str, tokens: int) -> list[Excerpt]:
    """The whole file if it fits. Otherwise its parts that match the query or, if none does, its start."""
    repository, tree, path = inquiry.repository, inquiry.tree, inquiry.question.path
    is_readable = path in tree and tree.entries[path].size <= settings.MAX_INDEXED_FILE_BYTES
    decoded = decode_text(tree[path]) if is_readable and may_send(inquiry.job.organization, repository, path) else None
    if decoded is None or not decoded.text.strip():
        return []
    lines = [line.rstrip("\r\n") for line in split_lines(decoded.text)]
    whole = Excerpt.of(path, lines, range(1, len(lines) + 1))
    if _within_budget([whole], tokens) == [whole]:
        return [whole]
    found = search(repository, f"{query}\n{path}", limit=FILES_SEARCHED, tree=tree).files
    matching = next((file.excerpts for file in found if file.path == path), [whole])
    return sorted(_within_budget(matching, tokens), key=lambda excerpt: excerpt.start_line)


def _within_budget(excerpts: Sequence[Excerpt], tokens: int) -> list[Excerpt]:
    """The last one may be cut short, at the end of a line."""
    kept: list[Excerpt] = []
    for excerpt in excerpts:
        lines = excerpt.text.removesuffix("\n").split("\n")
        for count, line in enumerate(lines):
            if (tokens := tokens - count_tokens(f"{line[:MAX_LINE_LENGTH]}\n")) < 0:
                text = "".join(f"{fitting}\n" for fitting in lines[:count])
                return [*kept, replace(excerpt, end_line=excerpt.start_line + count - 1, text=text)] if count else kept
        kept.append(excerpt)
    return kept


@functools.lru_cache(maxsize=32)
def _symbols_in(tree: Tree, path: str) -> Sequence[Symbol]:
    return outline(path, tree[path]).symbols


def is_within(excerpt: Excerpt, others: Sequence[Excerpt]) -> bool:
    return any(
        other.path == excerpt.path and other.start_line <= excerpt.start_line and excerpt.end_line <= other.end_line
        for other in others
    )


def heading_of(inquiry: QuestionContext, excerpt: Excerpt) -> str:
    """A method's own lines do not say which class it is in."""
    around = [
        symbol.qualified_name
        for symbol in _symbols_in(inquiry.tree, excerpt.path)
        if symbol.start_line < excerpt.start_line <= symbol.end_line
    ]
    remarks = [f"in {name}" for name in around[-1:]]
    if excerpt.path == inquiry.question.path:
        remarks.append("the file that the person has open")
    return f"{excerpt.path} ({'; '.join(remarks)})" if remarks else excerpt.path


def masked_lines(inquiry: QuestionContext, excerpt: Excerpt) -> list[str]:
    """Masked in their file, before they are cut from it, numbered or cut short, any of which can disguise a secret."""
    lines = _masked_file(inquiry.tree, excerpt.path)[excerpt.start_line - 1 : excerpt.end_line]
    return [line[:MAX_LINE_LENGTH] for line in lines]


@functools.lru_cache(maxsize=32)
def _masked_file(tree: Tree, path: str) -> list[str]:
    return mask(tree[path].decode(errors="replace"), path).removesuffix("\n").split("\n")


def excerpt_parts(inquiry: QuestionContext, excerpts: Sequence[Excerpt]) -> list[Part]:
    """Lines are numbered, because a model that has to count them cites the wrong ones."""
    parts = []
    for excerpt in excerpts:
        numbered = enumerate(masked_lines(inquiry, excerpt), excerpt.start_line)
        lines = [f"{number} {line}" for number, line in numbered if line.strip()]
        text = "\n".join([f"## {heading_of(inquiry, excerpt)}", *lines])
        parts.append(Part(text, "code", excerpt.path, excerpt.start_line, excerpt.end_line, is_optional=True))
    return parts
