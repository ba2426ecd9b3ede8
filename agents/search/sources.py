"""What a model is given to answer from: excerpts, the open file and commit messages."""

from collections.abc import Sequence

from agents.gateway.privacy import may_send
from agents.gateway.prompt import Part
from agents.search.questions import Inquiry
from gitops.mirror import Commit, Mirror
from gitops.models import Repository
from indexing.context import select_context
from indexing.languages import outline
from indexing.search import Excerpt, FileResult
from indexing.tokens import count_tokens
from quad.masking import mask

LONGEST_LINE = 300
LONGEST_MESSAGE = 600
SHORT_SHA = 10
# A file's next excerpt ranks with the best one of the file this many places further down.
PLACES_PER_EXCERPT = 2
# Context selection gives a named file a small share of its budget, and only that file is wanted here.
_BUDGET_FOR_ONE_FILE = 7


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
    """The whole file if it is small, and otherwise its parts that bear most on the query."""
    repository, path = inquiry.repository, inquiry.question.path
    if path not in inquiry.tree or not may_send(inquiry.job.organization, repository, path):
        return []
    budget = tokens * _BUDGET_FOR_ONE_FILE
    chosen: list[Excerpt] = []
    for excerpt in select_context(
        repository, query, budget_tokens=budget, tree=inquiry.tree, named_paths=[path]
    ).excerpts:
        if excerpt.path == path and (lines := first_lines(excerpt.text, tokens)):
            chosen.append(Excerpt(path, excerpt.start_line, excerpt.start_line + lines.count("\n") - 1, lines))
            tokens -= count_tokens(lines)
    return sorted(chosen, key=lambda excerpt: excerpt.start_line)


def first_lines(text: str, tokens: int) -> str:
    """As many whole lines as fit, each with its line feed."""
    kept = []
    for line in text.removesuffix("\n").split("\n"):
        if (tokens := tokens - count_tokens(f"{line}\n")) < 0:
            break
        kept.append(f"{line}\n")
    return "".join(kept)


def is_within(excerpt: Excerpt, others: Sequence[Excerpt]) -> bool:
    return any(
        other.path == excerpt.path and other.start_line <= excerpt.start_line and excerpt.end_line <= other.end_line
        for other in others
    )


def heading_of(inquiry: Inquiry, excerpt: Excerpt) -> str:
    """A method's own lines do not say which class it is in."""
    around = [
        symbol.qualified_name
        for symbol in outline(excerpt.path, inquiry.tree[excerpt.path]).symbols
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
