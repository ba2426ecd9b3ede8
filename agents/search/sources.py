"""What a model is given to answer from: excerpts, the open file and commit messages."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings

from agents.gateway.privacy import may_send
from agents.gateway.prompt import Part
from agents.search.questions import Inquiry
from gitops.edits import decode_text, split_lines
from gitops.mirror import Commit, Mirror
from gitops.models import Repository
from gitops.trees import Tree
from indexing.languages import Symbol, outline
from indexing.search import Excerpt, FileResult, search
from indexing.tokens import count_tokens
from quad.masking import mask

FILES_SEARCHED = 20
LONGEST_LINE = 300
LONGEST_MESSAGE = 600
SHORT_SHA = 10
# A file's next excerpt ranks with the best one of the file this many places further down.
PLACES_PER_EXCERPT = 2


def best_excerpts(inquiry: Inquiry, files: Sequence[FileResult]) -> list[Excerpt]:
    """Those that may be sent, best first."""
    places = {
        excerpt: place + PLACES_PER_EXCERPT * position
        for place, file in enumerate(files)
        if may_send(inquiry.job.organization, inquiry.repository, file.path)
        for position, excerpt in enumerate(file.excerpts)
    }
    return sorted(places, key=places.__getitem__)


def open_file_excerpts(inquiry: Inquiry, query: str, tokens: int) -> list[Excerpt]:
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
            if (tokens := tokens - count_tokens(f"{line[:LONGEST_LINE]}\n")) < 0:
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


def heading_of(inquiry: Inquiry, excerpt: Excerpt) -> str:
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


def masked_lines(excerpt: Excerpt) -> list[str]:
    """Masked before they are numbered or cut short, either of which can disguise a secret."""
    return [line[:LONGEST_LINE] for line in mask(excerpt.text).removesuffix("\n").split("\n")]


def excerpt_parts(inquiry: Inquiry, excerpts: Sequence[Excerpt]) -> list[Part]:
    """Lines are numbered, because a model that has to count them cites the wrong ones."""
    parts = []
    for excerpt in excerpts:
        numbered = enumerate(masked_lines(excerpt), excerpt.start_line)
        lines = [f"{number} {line}" for number, line in numbered if line.strip()]
        text = "\n".join([f"## {heading_of(inquiry, excerpt)}", *lines])
        parts.append(Part(text, "code", excerpt.path, excerpt.start_line, excerpt.end_line, is_optional=True))
    return parts


def commit_heading(sha: str) -> str:
    return f"## commit {sha[:SHORT_SHA]}"


def commit_part(repository: Repository, commit: Commit) -> Part:
    """A message describes the files that it changed, so it inherits their restrictions."""
    options = ("-r", "-z", "--root", "--no-renames", "--no-commit-id", "--name-only")
    listed = Mirror(repository).git("diff-tree", *options, commit.sha).stdout
    paths = tuple(listed.decode(errors="replace").split("\0")[:-1])
    text = f"{commit_heading(commit.sha)}, {commit.date:%Y-%m-%d}\n{mask(commit.message)[:LONGEST_MESSAGE]}"
    return Part(text, "commit", derived_from=paths, is_optional=True)
