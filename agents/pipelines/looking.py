"""Answers a model that asks to see more before it writes. It reads only the tree, never the disk."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import groupby, islice
from typing import Any

from pydantic import BaseModel, ValidationError

from agents.gateway.prompt import Part
from agents.pipelines.briefing import code_part, fenced, lines_of
from agents.pipelines.work import Work
from gitops.edits import EditRefused
from gitops.git import complaint, run_git
from gitops.trees import Tree
from indexing.search import search
from quad.errors import QuadError
from quad.masking import mask
from quad.text import one_line
from quality.evidence.services import run_named_test
from quality.sandbox.watching import shorten

MOST_LOOKS = 8
MOST_LINES = 400
MOST_CHARACTERS = 24_000
MOST_OUTPUT_CHARACTERS = 8000
MOST_NAMES = 150
MOST_MATCHES = 40
GREP_SECONDS = 20


class Look(BaseModel):
    read: str | None = None
    lines: tuple[int, int] = (1, MOST_LINES)
    list: str | None = None
    grep: str | None = None
    path: str = ""
    search: str | None = None
    test: str | None = None

    def __str__(self) -> str:
        asked = self.model_dump(exclude_none=True, exclude={"lines", "path"})
        return one_line(", ".join(f"{verb} {what or '.'}" for verb, what in asked.items()))[:120]


def read_looks(asked: Any) -> list[Look]:
    try:
        looks = [Look.model_validate(look) for look in (asked if isinstance(asked, list) else [asked])]
    except ValidationError:
        looks = []
    if not looks or not all(map(str, looks)):
        raise EditRefused('"look" must be a list of requests such as {"read": "path", "lines": [1, 80]}.')
    return looks[:MOST_LOOKS]


def _note(text: str, *derived_from: str) -> Part:
    return Part(text, "look", derived_from=derived_from)


def _tidy(path: str) -> str:
    return "/".join(step for step in one_line(path).split("/") if step not in ("", "."))


def _read(work: Work, tree: Tree, path: str, first: int, last: int) -> Part:
    if path not in tree:
        name = path.rpartition("/")[2]
        by_name = [other for other in tree if other.rpartition("/")[2] == name][:5]
        similar = by_name or get_close_matches(path, list(islice(tree, 20_000)), 3, 0.8)
        return _note(f"There is no file {path}." + (f" There is: {', '.join(similar)}" if similar else ""))
    if not work.may_send(path):
        return _note(f"The team does not let models see or change {path}.")
    lines, first = lines_of(tree, path), max(first, 1)
    if lines is None or first > max(len(lines), 1):
        return _note(f"{path} is binary." if lines is None else f"{path} has only {len(lines)} lines.")
    last = max(first, min(last, first + MOST_LINES - 1, len(lines)))
    while last >= first and sum(map(len, lines[first - 1 : last])) > MOST_CHARACTERS:
        last -= 1
    return code_part(path, lines, first, last) if last >= first else _note(f"That line of {path} is too long to show.")


def _list(tree: Tree, folder: str) -> Part:
    prefix = f"{folder}/" if folder else ""
    inside = (path.removeprefix(prefix).partition("/") for path in tree.entries if path.startswith(prefix))
    names = sorted({name + slash for name, slash, _ in inside})
    if len(names) > MOST_NAMES:  # The end matters as much as the start, since numbered files are newest there.
        names[MOST_NAMES // 2 : -MOST_NAMES // 2] = [f"({len(names) - MOST_NAMES} more)"]
    return _note(f"{prefix or './'} holds: {', '.join(names)}" if names else f"There is no folder {folder}.")


def _grep(work: Work, tree: Tree, pattern: str, folder: str) -> Iterator[Part]:
    def git_grep(syntax: str) -> Any:
        arguments = ["grep", "-z", "-n", "-I", syntax, "-e", pattern, tree.sha, "--", *filter(None, [folder])]
        return run_git(tree.folder, *arguments, timeout=GREP_SECONDS, check=False)

    found = git_grep("--perl-regexp")
    if found.returncode > 1:
        found = git_grep("--fixed-strings")
    if found.returncode > 1:
        yield _note(f"grep failed: {complaint(found.stderr)}")
        return
    rows = (
        row.removeprefix(f"{tree.sha}:").split("\0", 2) for row in found.stdout.decode(errors="replace").split("\n")
    )
    allowed = (row for row in rows if len(row) == 3 and work.may_send(row[0]))
    matches = list(islice(allowed, MOST_MATCHES + 1))
    count = f"the first {MOST_MATCHES}; narrow it with a path" if len(matches) > MOST_MATCHES else len(matches)
    yield _note(f"Matches for {pattern}: {count}")
    for path, group in groupby(matches[:MOST_MATCHES], key=lambda match: match[0]):
        yield _note("\n".join([path, *(f"  {line}: {mask(text).strip()[:160]}" for _, line, text in group)]), path)


def _search(work: Work, tree: Tree, words: str) -> Iterator[Part]:
    files = [file for file in search(work.repository, words, limit=5, tree=tree).files if work.may_send(file.path)]
    yield _note(f"Best files for “{words}”: {', '.join(file.path for file in files) or 'none'}")
    for file in files[:3]:
        for excerpt in file.excerpts[:1]:
            yield _read(work, tree, file.path, excerpt.start_line, excerpt.end_line)


def local_only_files_in(work: Work, tree: Tree, output: str) -> list[str]:
    """By base name, because a suite prints paths from its own folder, and a Java trace prints no folder at all."""
    rules = work.repository.path_rules
    named = (path for path in tree if rules.local_only(path) and path.rpartition("/")[2] in output)
    return [path for path in named if not rules.never_send(path)]  # No run sees those.


def output_part(work: Work, tree: Tree, output: str, *, shown: str) -> Part:
    """A run's output quotes the files that it names, so what is shown of it inherits their restrictions."""
    quoted = local_only_files_in(work, tree, output)
    if quoted != work.sendable(quoted):
        return Part("The output is withheld, because it quotes files that the team keeps from this model.", "tests")
    return Part(fenced(shown), "tests", derived_from=tuple(quoted))


def _answer(work: Work, tree: Tree, look: Look) -> Iterator[Part]:
    if look.read is not None:
        yield _read(work, tree, _tidy(look.read), *look.lines)
    if look.list is not None:
        yield _list(tree, _tidy(look.list))
    if look.grep:
        yield from _grep(work, tree, one_line(look.grep)[:500], _tidy(look.path))
    if look.search:
        yield from _search(work, tree, one_line(look.search))
    if look.test:
        output = run_named_test(work.job, work.base, tree, one_line(look.test))
        yield output_part(work, tree, output, shown=shorten(output, MOST_OUTPUT_CHARACTERS))


def look_around(work: Work, tree: Tree, looks: list[Look]) -> list[Part]:
    work.job.report(f"Looking around: {'; '.join(map(str, looks))}")
    parts: list[Part] = []
    for look in looks:
        try:
            parts += _answer(work, tree, look)
        except QuadError as error:
            parts.append(_note(f"Could not {look}: {error.message}"))
    return parts or [_note("Those requests were empty.")]
