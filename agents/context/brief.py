"""The first request of a conversation. It is small: the model reads the rest when it wants to."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from django.conf import settings

from agents.context.commits import commit_part
from agents.context.guidance import guidance_parts
from agents.context.memory import memory_parts
from agents.context.parts import code_part, is_code_for, lines_of, map_part, rules_parts, ticket_part
from agents.context.siblings import newest_siblings
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from indexing.languages import Symbol, outline
from indexing.languages.paths import is_test
from indexing.languages.tokens import count_tokens
from indexing.search.context import Excerpt
from indexing.search.services import search
from quad.security.masking import mask
from quality.shell.shell import has_shell
from quality.suites.services import describe_suites

MAP_TOKENS = 250
SUBJECTS_SHOWN = 3
COMMITS_CONSIDERED = 15
SOURCE_POINTERS, TEST_POINTERS, NAMED_POINTERS = 5, 2, 12
MAX_SHOWN_LINES = 60
TEST_HEAD_LINES, TEST_TAIL_LINES = 15, 8


def recent_subjects(ctx: RunContext) -> list[str]:
    repository = ctx.repository
    commits = Mirror(repository).log(ctx.base.commit, COMMITS_CONSIDERED)
    allowed = (
        one for one in commits if not any(map(repository.path_rules.restricts, commit_part(repository, one).paths))
    )
    return [mask(commit.subject)[:100] for commit in islice(allowed, SUBJECTS_SHOWN)]


def agent_instructions(ctx: RunContext) -> str:
    suites = describe_suites(ctx.repository, ctx.base.tree())
    return render_prompt("agent", subjects=recent_subjects(ctx), suites=suites, has_shell=has_shell())


def task_part(ctx: RunContext) -> Part:
    return ticket_part(ctx.ticket) if ctx.ticket else Part(f"# The task\n{ctx.request}", "ticket")


class Place(NamedTuple):
    name: str  # Empty for lines that are in no definition.
    first: int
    last: int


def _content(tree: Tree, path: str) -> bytes:
    return tree[path] if tree.entries[path].size <= settings.MAX_INDEXED_FILE_BYTES else b""


def _places(tree: Tree, path: str, excerpts: Sequence[Excerpt], query: str) -> list[Place]:
    """The definitions that these excerpts lie in. Of overloads, the longest has the body."""
    symbols = [one for one in outline(path, _content(tree, path)).symbols if one.kind != "variable"] if excerpts else []
    places, words = [], set(re.findall(r"\w+", query))
    for excerpt in excerpts:
        middle = (excerpt.start_line + excerpt.end_line) // 2
        around = [one for one in symbols if one.start_line <= middle <= one.end_line]
        named = [
            one for one in symbols if one.name in words and excerpt.start_line <= one.start_line <= excerpt.end_line
        ]
        if inner := min(named or around, key=_length, default=None):
            inner = max((one for one in symbols if one.qualified_name == inner.qualified_name), key=_length)
        where = inner or excerpt
        places.append(Place(inner.qualified_name[:80] if inner else "", where.start_line, where.end_line))
    return list(dict.fromkeys(places))


def _length(symbol: Symbol) -> int:
    return symbol.end_line - symbol.start_line


def pointer(tree: Tree, path: str, excerpts: Sequence[Excerpt], query: str) -> str:
    places = ", ".join(f"{name} {first}-{last}".lstrip() for name, first, last in _places(tree, path, excerpts, query))
    return f"{path} ({len(_content(tree, path).splitlines())} lines){': ' * bool(places)}{places}"


def _likely_files(ctx: RunContext, tree: Tree, named: Sequence[str], query: str) -> dict[str, Sequence[Excerpt]]:
    """A local-only file is among them only if it is named, since the conversation must then stay local."""
    rules = ctx.repository.path_rules
    ranked = {
        file.path: file.excerpts
        for file in search(ctx.repository, query, limit=40, tree=tree, until=ctx.base.last_known_commit).files
    }
    usable = [path for path in ranked if path in tree and is_code_for(ctx, query, path) and not rules.local_only(path)]
    sources = [path for path in usable if not is_test(path)][:SOURCE_POINTERS]
    tests = [path for path in usable if is_test(path)]
    # A test file that is named after one of the best files is where its tests are.
    stems = {PurePosixPath(path).name.partition(".")[0].strip("_") for path in [*named, *sources[:1]]}
    namesakes = [path for path in tests if stems & set(re.findall(r"(?:test_)?(\w+?)(?:_test|_spec)?\b", path))]
    tests = list(dict.fromkeys([*namesakes[:1], *tests]))[:TEST_POINTERS]
    return {path: ranked.get(path, ()) for path in [*named, *sources, *tests]}


def _spans(path: str, length: int, places: Sequence[Place]) -> list[tuple[int, int]]:
    """Of a test file, what it takes to add a test: the imports, and the end."""
    if length <= (TEST_HEAD_LINES + TEST_TAIL_LINES if is_test(path) else MAX_SHOWN_LINES):
        return [(1, length)]
    if is_test(path):
        return [(1, TEST_HEAD_LINES), (length - TEST_TAIL_LINES + 1, length)]
    return [(first, last) for name, first, last in places if name and last - first < MAX_SHOWN_LINES]


def _code(tree: Tree, likely: Mapping[str, Sequence[Excerpt]], named_count: int, query: str) -> list[Part]:
    """Whole short definitions, of the named files and the best one. Reading more costs no more than being sent it."""
    others = list(likely)[named_count:]
    sources, tests = [path for path in others if not is_test(path)], list(filter(is_test, others))
    candidates = []
    for rank, path in enumerate([*list(likely)[:named_count], *sources[:1], *tests[:1]]):
        lines = (lines_of(tree, path) if _content(tree, path) else None) or []
        spans = _spans(path, len(lines), _places(tree, path, likely[path], query)) if lines else []
        candidates += [
            (rank + index, code_part(path, lines, first, last, is_optional=True))
            for index, (first, last) in enumerate(spans)
        ]
    parts, room = [], settings.BRIEF_CODE_TOKENS
    for _, part in sorted(candidates, key=lambda candidate: candidate[0]):
        if (size := count_tokens(part.text)) <= room:
            parts.append(part)
            room -= size
    return sorted(parts, key=lambda part: (list(likely).index(part.path), part.start_line))


def system_parts(ctx: RunContext, instructions: str) -> list[Part]:
    first = Part(instructions, "instructions", is_stable=True)
    todays_map = [] if ctx.base.is_past else [map_part(ctx.repository, MAP_TOKENS)]
    return [first, *rules_parts(ctx.repository), *memory_parts(ctx), *todays_map]


def brief(ctx: RunContext, tree: Tree, task: Sequence[Part], *, named: Iterable[str] = (), query: str = "") -> Prompt:
    """What stays the same from job to job comes first, for the provider's cache; the task is last."""
    named, query = list(dict.fromkeys(named)), query or ctx.request
    mentioned = (word.rstrip(".").removeprefix("@") for word in re.findall(r"[\w./@+-]+", query, re.ASCII))
    given = (path for path in dict.fromkeys([*named, *mentioned]) if path in tree)
    existing = [path for path in given if is_code_for(ctx, query, path)][:NAMED_POINTERS]
    likely = _likely_files(ctx, tree, existing, query)
    lines = [pointer(tree, path, excerpts, query) for path, excerpts in likely.items()]
    pointers = Part("\n".join(["# Likely files", *lines]) if lines else "", "map", derived_from=tuple(likely))
    code, shown = _code(tree, likely, len(existing), query), list(likely)
    siblings = [
        Part(f"The newest files in {folder}/: {', '.join(path.rpartition('/')[2] for path in newest)}", "code")
        for folder, paths in newest_siblings(ctx.base, tree, ctx.request, named, shown).items()
        if (newest := ctx.sendable(paths))
    ]
    user = [pointers, *siblings, *code, *guidance_parts(ctx), *task]
    return Prompt.of(system_parts(ctx, agent_instructions(ctx)), user)
