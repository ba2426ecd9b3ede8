"""The parts of a prompt: the team's rules and memory, the map, the code and the ticket."""

from collections.abc import Iterable, Sequence
from functools import partial

from django.conf import settings
from django.db.models import F, Q

from agents.context.guidance import guidance_parts
from agents.context.memory import memory_parts
from agents.context.siblings import newest_siblings
from agents.context.summaries import summaries_for
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.changes.diffs import FileDiff
from gitops.changes.services import files_between
from gitops.edits import decode_text, split_lines
from gitops.git.trees import Tree
from gitops.models import ChangeFile, Repository
from indexing.codemap.services import map_for
from indexing.languages.tokens import count_tokens
from indexing.search.context import select_context
from indexing.search.services import search
from quad.core.markdown import fenced
from quad.core.text import counted
from quad.security.masking import mask
from quality.ai_folder.documents import is_memory
from tickets.models import Ticket

SIBLING_LINES = 60
END_LINES = 35
MAX_HINTS = 12
MAX_FRAMED_FILES = 4
MAX_DIFF_LENGTH = 20_000
RECENT_COMMENTS = 10


def request_of(ticket: Ticket) -> str:
    return f"{ticket.title}\n\n{ticket.description}".strip()


def lines_of(tree: Tree, path: str) -> list[str] | None:
    """None for a binary file."""
    decoded = decode_text(tree[path])
    return split_lines(decoded.text) if decoded else None


def masked_lines(path: str, lines: Sequence[str]) -> list[str]:
    """A whole file's lines. An excerpt may lack what marks a value as a secret, so it is cut from these."""
    return split_lines(mask("".join(lines), path))


def code_part(path: str, lines: Sequence[str], first: int, last: int, *, is_optional: bool = False) -> Part:
    """Lines carry no numbers: they would add a fifth to the tokens, and models copy them into their edits."""
    last = min(last, len(lines))
    extent = "whole file" if first <= 1 and last == len(lines) else f"lines {first}-{last} of {len(lines)}"
    text = "".join(line.rstrip("\r\n") + "\n" for line in masked_lines(path, lines)[first - 1 : last])
    return Part(f"{path} ({extent})\n{fenced(text)}", "code", path, first, last, is_optional=is_optional)


def masked_diff(file: ChangeFile) -> str:
    diff = FileDiff(file)
    diff.old_lines, diff.new_lines = (
        masked_lines(file.old_path, diff.old_lines),
        masked_lines(file.path, diff.new_lines),
    )
    return diff.as_unified()


def diff_parts(ctx: RunContext, before: Tree, after: Tree) -> list[Part]:
    """What differs between two trees, a file to a part."""
    files = [file for file in files_between(before, after) if ctx.may_send(file.path) and ctx.may_send(file.old_path)]
    return [
        Part(fenced(masked_diff(file)[:MAX_DIFF_LENGTH]), "diff", file.path, derived_from=(file.old_path,))
        for file in files
    ]


def rules_parts(repository: Repository) -> list[Part]:
    rules = repository.organization.agent_rules.filter(Q(repository=None) | Q(repository=repository))
    texts = [row.text.strip() for row in rules.order_by(F("repository").asc(nulls_first=True), "pk")]
    return [Part("# The team's rules\n" + "\n\n".join(texts), "rules", is_stable=True)] if texts else []


def map_part(repository: Repository, budget_tokens: int) -> Part:
    rules = repository.path_rules  # Leaving restricted files out lets the map go to every provider.
    text = map_for(repository).as_text(
        budget_tokens,
        exclude=lambda path: rules.never_send(path) or rules.local_only(path),
        summaries=summaries_for(repository),
    )
    return Part(f"# A map of the repository\n{text}", "map", is_stable=True, is_optional=True)


def _sibling_parts(ctx: RunContext, tree: Tree, named: Sequence[str], shown: Sequence[str]) -> list[Part]:
    parts = []
    for folder, paths in newest_siblings(ctx.base, tree, ctx.request, named, shown).items():
        if newest := ctx.sendable(paths):
            names = ", ".join(path.rpartition("/")[2] for path in newest)
            parts.append(Part(f"The newest files in {folder}/, newest first: {names}", "code"))
            if newest[0] not in shown and (lines := lines_of(tree, newest[0])):
                parts.append(code_part(newest[0], lines, 1, SIBLING_LINES, is_optional=True))
    return parts


def joined_spans(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """In order. A gap of a line or two costs fewer tokens than another heading."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if joined and first <= joined[-1][1] + 3:
            first, earlier_last = joined.pop()
            last = max(last, earlier_last)
        joined.append((first, last))
    return joined


def _size_in_words(code: Sequence[Part]) -> str:
    tokens, files = sum(count_tokens(part.text) for part in code), len({part.path for part in code})
    return f"{tokens:,} tokens of code from {counted(files, 'file')}"


def is_code_for(ctx: RunContext, query: str, path: str) -> bool:
    """Memory is read from the base commit. It is shown as code only to a task that is about it."""
    return ctx.may_send(path) and (not is_memory(path) or path in query)


def code_parts(ctx: RunContext, tree: Tree, named: Iterable[str] = (), query: str = "") -> tuple[list[Part], int]:
    """The excerpts for this work, and what the ten best files would have cost whole."""
    named = list(dict.fromkeys(named))
    query, existing = query or ctx.request, [path for path in named if path in tree]

    is_code = partial(is_code_for, ctx, query)
    context = select_context(
        ctx.repository,
        query,
        budget_tokens=settings.CONTEXT_BUDGET_TOKENS,
        tree=tree,
        named_paths=existing,
        may_send=is_code,
    )
    paths = list(dict.fromkeys(excerpt.path for excerpt in context.excerpts))
    parts = []
    for path in paths:
        lines, is_optional = lines_of(tree, path) or [], path not in named and path not in query
        spans = [(excerpt.start_line, excerpt.end_line) for excerpt in context.excerpts if excerpt.path == path]
        if (
            path in named[:MAX_FRAMED_FILES]
        ):  # A file that is to be edited gets imports at one end, additions at the other.
            spans += [(1, END_LINES), (max(len(lines) - END_LINES, 1), len(lines))]
        parts += [code_part(path, lines, first, last, is_optional=is_optional) for first, last in joined_spans(spans)]
    ranked = search(ctx.repository, query, limit=len(paths) + MAX_HINTS, tree=tree).files
    if others := [file.path for file in ranked if file.path not in paths and is_code(file.path)][:MAX_HINTS]:
        parts.append(Part(f"Not shown, but perhaps related: {', '.join(others)}", "code", is_optional=True))
    parts += _sibling_parts(ctx, tree, named, paths)
    ctx.job.report(f"Chose {_size_in_words([part for part in parts if part.path])}")
    return [Part("# Code", "code"), *parts], context.baseline_tokens


def ticket_part(ticket: Ticket, *, plan: Sequence[Ticket] = (), files: Sequence[str] = ()) -> Part:
    threads = [source.comments.exclude(author=None).reverse() for source in (ticket.parent, ticket) if source]
    comments = [comment.body for thread in threads for comment in reversed(thread[:RECENT_COMMENTS])]
    text = render_prompt("ticket", ticket=ticket, plan=plan, files=files, comments=comments)
    sources = {path for quoted in (ticket, *plan) for path in quoted.derived_from}
    return Part(text, "ticket", derived_from=tuple(sorted(sources)))


def context_parts(
    ctx: RunContext,
    tree: Tree,
    instructions: str,
    task: Sequence[Part],
    *,
    named: Iterable[str] = (),
    query: str = "",
    map_tokens: int = 800,
) -> Prompt:
    """A whole prompt. What stays the same from call to call comes first, for the provider's cache; the task is last."""
    stable = [Part(instructions, "instructions", is_stable=True), *rules_parts(ctx.repository), *memory_parts(ctx)]
    code, baseline_tokens = code_parts(ctx, tree, named, query)
    system = [*stable, map_part(ctx.repository, map_tokens)]
    return Prompt.of(system, [*code, *guidance_parts(ctx), *task], baseline_tokens)
