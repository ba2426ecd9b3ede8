"""The tools that a model may call before it writes. They read only the tree, never the disk."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import groupby, islice
from typing import Any

from pydantic import BaseModel, ValidationError

from agents.context.parts import code_part, lines_of
from agents.gateway.prompt import Part
from agents.runs.context import RunContext
from gitops.edits import EditRefused
from gitops.git.commands import error_summary, run_git
from gitops.git.trees import Tree
from indexing.search.services import search
from quad.core.errors import QuadError
from quad.core.markdown import fenced
from quad.core.text import one_line
from quad.security.masking import mask
from quality.evidence.services import run_named_test
from quality.sandbox.processes import shorten

MAX_TOOL_ROUNDS = 8
MAX_LINES = 400
MAX_CHARACTERS = 24_000
MAX_OUTPUT_CHARACTERS = 8000
MAX_NAMES = 150
MAX_MATCHES = 40
GREP_SECONDS = 20


class ToolRequest(BaseModel):
    read: str | None = None
    lines: tuple[int, int] = (1, MAX_LINES)
    list: str | None = None
    grep: str | None = None
    path: str = ""
    search: str | None = None
    test: str | None = None

    def __str__(self) -> str:
        asked = self.model_dump(exclude_none=True, exclude={"lines", "path"})
        return one_line(", ".join(f"{verb} {what or '.'}" for verb, what in asked.items()))[:120]


def read_tool_requests(asked: Any) -> list[ToolRequest]:
    try:
        requests = [ToolRequest.model_validate(request) for request in (asked if isinstance(asked, list) else [asked])]
    except ValidationError:
        requests = []
    if not requests or not all(map(str, requests)):
        raise EditRefused('"look" must be a list of requests such as {"read": "path", "lines": [1, 80]}.')
    return requests[:MAX_TOOL_ROUNDS]


def _note(text: str, *derived_from: str) -> Part:
    return Part(text, "look", derived_from=derived_from)


def _tidy(path: str) -> str:
    return "/".join(step for step in one_line(path).split("/") if step not in ("", "."))


def _read(ctx: RunContext, tree: Tree, path: str, first: int, last: int) -> Part:
    if path not in tree:
        name = path.rpartition("/")[2]
        by_name = [other for other in tree if other.rpartition("/")[2] == name][:5]
        similar = by_name or get_close_matches(path, list(islice(tree, 20_000)), 3, 0.8)
        return _note(f"There is no file {path}." + (f" There is: {', '.join(similar)}" if similar else ""))
    if not ctx.may_send(path):
        return _note(f"The team does not let models see or change {path}.")
    lines, first = lines_of(tree, path), max(first, 1)
    if lines is None or first > max(len(lines), 1):
        return _note(f"{path} is binary." if lines is None else f"{path} has only {len(lines)} lines.")
    last = max(first, min(last, first + MAX_LINES - 1, len(lines)))
    while last >= first and sum(map(len, lines[first - 1 : last])) > MAX_CHARACTERS:
        last -= 1
    return code_part(path, lines, first, last) if last >= first else _note(f"That line of {path} is too long to show.")


def _list(tree: Tree, folder: str) -> Part:
    prefix = f"{folder}/" if folder else ""
    inside = (path.removeprefix(prefix).partition("/") for path in tree.entries if path.startswith(prefix))
    names = sorted({name + slash for name, slash, _ in inside})
    if len(names) > MAX_NAMES:  # The end matters as much as the start, since numbered files are newest there.
        names[MAX_NAMES // 2 : -MAX_NAMES // 2] = [f"({len(names) - MAX_NAMES} more)"]
    return _note(f"{prefix or './'} holds: {', '.join(names)}" if names else f"There is no folder {folder}.")


def _grep(ctx: RunContext, tree: Tree, pattern: str, folder: str) -> Iterator[Part]:
    def git_grep(syntax: str) -> Any:
        arguments = ["grep", "-z", "-n", "-I", syntax, "-e", pattern, tree.sha, "--", *filter(None, [folder])]
        return run_git(tree.folder, *arguments, timeout=GREP_SECONDS, check=False)

    found = git_grep("--perl-regexp")
    if found.returncode > 1:
        found = git_grep("--fixed-strings")
    if found.returncode > 1:
        yield _note(f"grep failed: {error_summary(found.stderr)}")
        return
    rows = (
        row.removeprefix(f"{tree.sha}:").split("\0", 2) for row in found.stdout.decode(errors="replace").split("\n")
    )
    allowed = (row for row in rows if len(row) == 3 and row[0] in tree and ctx.may_send(row[0]))
    matches = list(islice(allowed, MAX_MATCHES + 1))
    count = f"the first {MAX_MATCHES}; narrow it with a path" if len(matches) > MAX_MATCHES else len(matches)
    yield _note(f"Matches for {pattern}: {count}")
    for path, group in groupby(matches[:MAX_MATCHES], key=lambda match: match[0]):
        lines = mask(tree[path].decode(errors="replace"), path, ctx.known_secrets(tree)).split("\n")
        shown = (f"  {line}: {lines[int(line) - 1].strip()[:160]}" for _, line, _ in group)
        yield _note("\n".join([path, *shown]), path)


def _search(ctx: RunContext, tree: Tree, words: str) -> Iterator[Part]:
    files = [file for file in search(ctx.repository, words, limit=5, tree=tree).files if ctx.may_send(file.path)]
    yield _note(f"Best files for “{words}”: {', '.join(file.path for file in files) or 'none'}")
    for file in files[:3]:
        for excerpt in file.excerpts[:1]:
            yield _read(ctx, tree, file.path, excerpt.start_line, excerpt.end_line)


def local_only_files_in(ctx: RunContext, tree: Tree, output: str) -> list[str]:
    """By base name, because a suite prints paths from its own folder, and a Java trace prints no folder at all."""
    rules = ctx.repository.path_rules
    named = (path for path in tree if rules.local_only(path) and path.rpartition("/")[2] in output)
    return [path for path in named if not rules.never_send(path)]  # No run sees those.


def output_part(ctx: RunContext, tree: Tree, output: str, *, shown: str) -> Part:
    """A run's output quotes the files that it names, so what is shown of it inherits their restrictions."""
    quoted = local_only_files_in(ctx, tree, output)
    if quoted != ctx.sendable(quoted):
        return Part("The output is withheld, because it quotes files that the team keeps from this model.", "tests")
    return Part(fenced(shown), "tests", derived_from=tuple(quoted))


def _answer(ctx: RunContext, tree: Tree, request: ToolRequest) -> Iterator[Part]:
    if request.read is not None:
        yield _read(ctx, tree, _tidy(request.read), *request.lines)
    if request.list is not None:
        yield _list(tree, _tidy(request.list))
    if request.grep:
        yield from _grep(ctx, tree, one_line(request.grep)[:500], _tidy(request.path))
    if request.search:
        yield from _search(ctx, tree, one_line(request.search))
    if request.test:
        output = run_named_test(ctx.job, ctx.base, tree, one_line(request.test))
        yield output_part(ctx, tree, output, shown=shorten(output, MAX_OUTPUT_CHARACTERS))


def run_tools(ctx: RunContext, tree: Tree, requests: list[ToolRequest]) -> list[Part]:
    ctx.job.report(f"Looking around: {'; '.join(map(str, requests))}")
    parts: list[Part] = []
    for request in requests:
        try:
            parts += _answer(ctx, tree, request)
        except QuadError as error:
            parts.append(_note(f"Could not {request}: {error.message}"))
    return parts or [_note("Those requests were empty.")]
