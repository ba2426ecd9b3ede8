"""The prompt for one message: rules, map, history, code and the question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.conf import settings

from agents.chat.drafts import DraftContext
from agents.chat.history import history_before
from agents.chat.mentions import Mention, find_mentions
from agents.chat.models import ChatMessage
from agents.chat.selections import selection_part
from agents.context.gates import answer_parts
from agents.context.memory import memory_parts
from agents.context.parts import code_part, diff_parts, map_part, request_of, rules_parts, ticket_part
from agents.gateway.prompt import Message, Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.edits import decode_text, split_lines
from gitops.git.trees import Tree
from indexing.languages.tokens import count_tokens
from indexing.search.context import select_context

MAP_TOKENS = 1500
HISTORY_TOKENS = 6000
EARLIER_QUESTIONS = 2
MAX_QUERY_LENGTH = 4000
MAX_DRAFT_DIFFS = 50


@dataclass(frozen=True)
class TokenBudget:
    """Tokens for each part. With a small model they all shrink, so that no part crowds out the others."""

    map: int
    history: int
    code: int

    @classmethod
    def within(cls, context_tokens: int) -> "TokenBudget":
        return cls(
            min(MAP_TOKENS, context_tokens // 16),
            min(HISTORY_TOKENS, context_tokens // 5),
            min(settings.CONTEXT_BUDGET_TOKENS, context_tokens // 4),
        )


def _read_lines(tree: Tree, paths: Sequence[str]) -> dict[str, list[str]]:
    """Binary files are left out."""
    decoded = ((path, decode_text(data)) for path, data in tree.read_many(paths)) if paths else ()
    return {path: split_lines(text.text) for path, text in decoded if text}


def _mentioned_part(ctx: RunContext, tree: Tree, mention: Mention, tokens: int) -> Part:
    path, first = mention.path, mention.first
    if not ctx.may_send(path):
        return Part(f"The team does not let models see or change {path}.", "code")
    is_small = tree.entries[path].size <= settings.MAX_INDEXED_FILE_BYTES
    lines = _read_lines(tree, [path]).get(path) if is_small else None
    if lines is None or first > max(len(lines), 1):
        return Part(f"{path} is binary or too large." if lines is None else f"{path} has {len(lines)} lines.", "code")
    last = min(mention.last or len(lines), len(lines))
    while (size := count_tokens("".join(lines[first - 1 : last]))) > tokens:
        last = first - 1 + (last - first + 1) * tokens // size
    if lines and last < first:
        return Part(f"The lines of {path} are too long to show.", "code")
    return code_part(path, lines, first, last)


def _code_parts(ctx: RunContext, tree: Tree, question: ChatMessage, budget: int) -> tuple[list[Part], int]:
    """What the message mentions comes first, and whole if it fits. The index fills the rest."""
    mentions = find_mentions(question.text, tree)
    parts = [_mentioned_part(ctx, tree, mention, budget * 3 // 4 // len(mentions)) for mention in mentions]
    if question.selection:
        parts.insert(0, selection_part(ctx, question.selection, budget // 2))

    # "And where is that tested?" finds nothing without the questions before it.
    before = question.conversation.messages.filter(role=ChatMessage.Role.USER, position__lt=question.position)
    earlier = list(before.reverse().values_list("text", flat=True)[:EARLIER_QUESTIONS])
    texts = [question.text, *earlier, *([request_of(ctx.ticket)] if ctx.ticket else [])]
    context = select_context(
        ctx.repository,
        "\n\n".join(text[:MAX_QUERY_LENGTH] for text in texts),
        budget_tokens=max(budget - sum(count_tokens(part.text) for part in parts), budget // 4),
        tree=tree,
        named_paths=[mention.path for text in earlier for mention in find_mentions(text, tree)],
        may_send=ctx.may_send,
    )
    shown = [(part.path, part.start_line, part.end_line) for part in parts]
    lines = _read_lines(tree, list(dict.fromkeys(excerpt.path for excerpt in context.excerpts)))
    for excerpt in context.excerpts:
        path, first, last = excerpt.path, excerpt.start_line, excerpt.end_line
        if path in lines and not any(path == other and start <= first and last <= end for other, start, end in shown):
            parts.append(code_part(path, lines[path], first, last, is_optional=True))
    return parts, context.baseline_tokens


def _draft_parts(ctx: DraftContext, tokens: int) -> list[Part]:
    """What the person has changed, as far as there is room. Small diffs go first."""
    base = ctx.base.tree()
    changed = [one.path for one in base.differences(ctx.start)]
    if not (paths := ctx.sendable(changed)):
        return []
    parts = [Part("# The developer's uncommitted edits, which the code above already has", "instructions")]
    diffs = diff_parts(ctx, base, ctx.start) if len(changed) <= MAX_DRAFT_DIFFS else []
    for part in sorted(diffs, key=lambda part: len(part.text)):
        if (tokens := tokens - count_tokens(part.text)) >= 0:
            parts.append(replace(part, is_optional=True))
    if len(parts) <= len(diffs) or not diffs:
        parts.append(Part(f"Not all of them are shown. They touch {', '.join(paths[:MAX_DRAFT_DIFFS])}.", "code"))
    return parts


def chat_prompt(ctx: RunContext, tree: Tree, question: ChatMessage, answer: ChatMessage, budget: TokenBudget) -> Prompt:
    """The code comes after the history, so that one turn's prompt begins as the last one's did and can be cached."""
    text = render_prompt("chat", repository=ctx.repository, is_in_editor=isinstance(ctx, DraftContext))
    instructions = Part(text, "instructions", is_stable=True)
    system = [instructions, *rules_parts(ctx.repository), *memory_parts(ctx, budget.map)]
    system += [map_part(ctx.repository, budget.map)]
    system += [ticket_part(ctx.ticket), *answer_parts(ctx)] if ctx.ticket else []
    code, baseline_tokens = _code_parts(ctx, tree, question, budget.code)
    code += [Part(warning, "code") for warning in answer.warnings]
    if isinstance(ctx, DraftContext):
        code += _draft_parts(ctx, budget.code // 4)
    elif (base := ctx.base.tree()) != tree:
        code += [Part("# The change so far", "instructions")]
        code += diff_parts(ctx, base, tree)
    turn = [
        Part(f"# Code, from the branch {ctx.base.branch}", "code"),
        *code,
        Part(f"# The message\n{question.text}", "message"),
    ]
    history = history_before(ctx, question, budget.history)
    return Prompt((Message("system", tuple(system)), *history, Message("user", tuple(turn))), baseline_tokens)
