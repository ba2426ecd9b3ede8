"""The first request of a conversation. It is small: the model reads the rest when it wants to."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from django.conf import settings

from agents.context.commits import commit_part
from agents.context.guidance import guidance_parts
from agents.context.memory import memory_parts
from agents.context.parts import code_part, is_code_for, joined_spans, lines_of, map_part, rules_parts, ticket_part
from agents.context.siblings import newest_siblings
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from indexing.languages import outline
from indexing.languages.paths import is_test
from indexing.search.context import Excerpt, select_context
from indexing.search.services import search
from quad.security.masking import mask
from quality.shell.shell import has_shell
from quality.suites.services import describe_suites

MAP_TOKENS = 250
SUBJECTS_SHOWN = 3
COMMITS_CONSIDERED = 15
SOURCE_POINTERS, TEST_POINTERS, NAMED_POINTERS = 5, 2, 12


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


def pointer(tree: Tree, path: str, excerpts: Sequence[Excerpt]) -> str:
    """A file, with the definitions that these excerpts lie in."""
    content = tree[path] if tree.entries[path].size <= settings.MAX_INDEXED_FILE_BYTES else b""
    symbols, places = outline(path, content).symbols if excerpts else (), []
    for excerpt in excerpts:
        middle = (excerpt.start_line + excerpt.end_line) // 2
        around = [one for one in symbols if one.start_line <= middle <= one.end_line and one.kind != "variable"]
        inner = min(around, key=lambda symbol: symbol.end_line - symbol.start_line, default=None)
        name, where = (f"{inner.qualified_name[:80]} ", inner) if inner else ("", excerpt)
        places.append(f"{name}{where.start_line}-{where.end_line}")
    return f"{path} ({len(content.splitlines())} lines){': ' * bool(places)}{', '.join(dict.fromkeys(places))}"


def _pointers(ctx: RunContext, tree: Tree, named: Sequence[str], query: str) -> Part:
    """A local-only file is pointed to only if it is asked for, since the conversation must then stay local."""
    rules = ctx.repository.path_rules
    ranked = {file.path: file.excerpts for file in search(ctx.repository, query, limit=40, tree=tree).files}
    usable = [path for path in ranked if path in tree and is_code_for(ctx, query, path) and not rules.local_only(path)]
    sources = [path for path in usable if not is_test(path)][:SOURCE_POINTERS]
    # A test file that is named after one of the best files is where its tests are.
    stems = {path.rpartition("/")[2].partition(".")[0].strip("_") for path in [*named, *sources[:1]]}
    tests = [path for path in usable if is_test(path)]
    tests[:0] = [path for path in tests if stems & set(re.findall(r"(?:test_)?(\w+?)(?:_test|_spec)?\b", path))][:1]
    paths = list(dict.fromkeys([*named[:NAMED_POINTERS], *sources, *list(dict.fromkeys(tests))[:TEST_POINTERS]]))
    lines = [pointer(tree, path, ranked.get(path, ())) for path in paths]
    return Part("\n".join(["# Likely files", *lines]) if lines else "", "map", derived_from=tuple(paths))


def _code(ctx: RunContext, tree: Tree, named: Sequence[str], query: str) -> tuple[list[Part], int]:
    context = select_context(
        ctx.repository,
        query,
        budget_tokens=settings.BRIEF_CODE_TOKENS,
        tree=tree,
        named_paths=named[:NAMED_POINTERS],
        may_send=lambda path: is_code_for(ctx, query, path),
    )
    parts = []
    for path in dict.fromkeys(excerpt.path for excerpt in context.excerpts):
        spans = joined_spans((one.start_line, one.end_line) for one in context.excerpts if one.path == path)
        lines = lines_of(tree, path) or []
        # A lone line is only the heading of a class, which the pointers name for less.
        kept = [span for span in spans if span[0] < span[1]] or spans
        parts += [code_part(path, lines, first, last, is_optional=True) for first, last in kept]
    return parts, context.baseline_tokens


def system_parts(ctx: RunContext, instructions: str) -> list[Part]:
    first = Part(instructions, "instructions", is_stable=True)
    return [first, *rules_parts(ctx.repository), *memory_parts(ctx), map_part(ctx.repository, MAP_TOKENS)]


def brief(ctx: RunContext, tree: Tree, task: Sequence[Part], *, named: Iterable[str] = (), query: str = "") -> Prompt:
    """What stays the same from job to job comes first, for the provider's cache; the task is last."""
    named, query = list(dict.fromkeys(named)), query or ctx.request
    existing = ctx.sendable(path for path in named if path in tree)
    code, baseline_tokens = _code(ctx, tree, existing, query)
    shown = list(dict.fromkeys(part.path for part in code))
    siblings = [
        Part(f"The newest files in {folder}/: {', '.join(path.rpartition('/')[2] for path in newest)}", "code")
        for folder, paths in newest_siblings(ctx.base, tree, ctx.request, named, shown).items()
        if (newest := ctx.sendable(paths))
    ]
    user = [_pointers(ctx, tree, existing, query), *siblings, *code, *guidance_parts(ctx), *task]
    return Prompt.of(system_parts(ctx, agent_instructions(ctx)), user, baseline_tokens)
