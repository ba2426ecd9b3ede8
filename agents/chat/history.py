"""What a model is told of a thread's earlier messages, within a budget, and the summary that keeps it short."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agents.chat.models import ChatMessage, Conversation
from agents.gateway.activities import Activity
from agents.gateway.prompt import Message, Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from indexing.languages.tokens import count_tokens
from quad.core.errors import QuadError
from quad.core.text import one_line
from quad.jobs.running import Paused, Postponed
from quad.security.masking import mask

WITHHELD = "(Withheld: it draws on files that the team keeps from this model.)"
MAX_MESSAGES = 200
DIGEST_CHARACTERS = 160
# Shares of the budget. A summary is written early, so that the next message finds room for all that came after it.
SUMMARY_SHARE = 0.25
SUMMARIZE_ABOVE = 0.75
KEPT_SHARE = 0.35


@dataclass(frozen=True)
class Exchange:
    position: int  # Of the answer.
    question: Part
    answer: Part

    @property
    def tokens(self) -> int:
        return count_tokens(self.question.text) + count_tokens(self.answer.text)

    def within(self, tokens: int) -> "Exchange":
        return Exchange(self.position, _clipped(self.question, tokens // 2), _clipped(self.answer, tokens // 2))


def _clipped(part: Part, tokens: int) -> Part:
    """Keep the start and the end. Masking comes first, because half of a secret would not be recognized."""
    if (count := count_tokens(part.text)) <= tokens:
        return part
    text = mask(part.text)
    half = max(1, len(text) * max(tokens - 8, 0) // count // 2)
    return replace(part, text=f"{text[:half]}\n[…]\n{text[-half:]}")


def _paths_of(parts: Iterable[Part]) -> tuple[str, ...]:
    return tuple(sorted({path for part in parts for path in part.paths}))


def _if_allowed(ctx: RunContext, text: str, source: str, paths: Sequence[str]) -> Part:
    if all(map(ctx.may_send, paths)):
        return Part(text, source, derived_from=tuple(paths))
    return Part(WITHHELD, source)


def _as_told(answer: ChatMessage) -> str:
    if not answer.is_complete:
        return f"{answer.text}\n(This answer was not finished.)".strip()
    if answer.change:
        return f"{answer.text}\n(My edits became a change, which is now: {answer.change.get_state_display()}.)"
    if answer.proposal and answer.proposal.is_pending:
        return f"{answer.text}\n(The developer has yet to accept or reject my edits.)"
    if answer.proposal:
        return f"{answer.text}\n(My edits were {answer.proposal.get_state_display().lower()}.)"
    return f"{answer.text}\n(My edits have not been applied.)" if answer.edit else answer.text


def _unsummarized(ctx: RunContext, conversation: Conversation, through: int) -> list[Exchange]:
    if through <= conversation.summarized_through:
        return []
    messages = conversation.messages.filter(position__gt=conversation.summarized_through, position__lte=through)
    rows = list(messages.select_related("change", "proposal").reverse()[:MAX_MESSAGES])[::-1]
    return [
        Exchange(
            answer.position,
            Part(question.text, "history"),
            _if_allowed(ctx, _as_told(answer), "history", answer.derived_from),
        )
        for question, answer in zip(rows[::2], rows[1::2], strict=True)
    ]


def _split(exchanges: list[Exchange], tokens: int) -> tuple[list[Exchange], list[Exchange]]:
    """The older ones, and the newest that fit. The very newest is always among those."""
    kept = 0
    for exchange in reversed(exchanges):
        tokens -= exchange.tokens
        if tokens < 0 and kept:
            break
        kept += 1
    return exchanges[: len(exchanges) - kept], exchanges[len(exchanges) - kept :]


def _summary_of(ctx: RunContext, conversation: Conversation) -> Part:
    return _if_allowed(ctx, conversation.summary, "summary", conversation.summary_derived_from)


def _digest(summary: Part, exchanges: Sequence[Exchange], tokens: int) -> Part:
    """A summary that needs no model: the one so far, and how each later message began."""
    lines = [
        f"{speaker}: {one_line(mask(part.text))[:DIGEST_CHARACTERS]}"
        for exchange in exchanges
        for speaker, part in (("Asked", exchange.question), ("Answered", exchange.answer))
    ]
    paths = _paths_of([summary, *(exchange.answer for exchange in exchanges)])
    return _clipped(Part("\n".join([summary.text, *lines]).strip(), "summary", derived_from=paths), tokens)


def history_before(ctx: RunContext, question: ChatMessage, budget: int) -> list[Message]:
    """No model is called here, so that an answer never waits for a summary."""
    conversation, for_summary = question.conversation, int(budget * SUMMARY_SHARE)
    older, recent = _split(_unsummarized(ctx, conversation, question.position - 1), budget - for_summary)
    messages = []
    if (summary := _digest(_summary_of(ctx, conversation), older, for_summary)).text:
        messages.append(Message("user", (replace(summary, text=f"# Earlier in this thread\n{summary.text}"),)))
    for exchange in recent:
        fitted = exchange if exchange.tokens <= budget - for_summary else exchange.within(budget - for_summary)
        messages += [Message("user", (fitted.question,)), Message("assistant", (fitted.answer,))]
    return messages


def summarize_if_long(ctx: RunContext, answer: ChatMessage, budget: int) -> None:
    """Whatever goes wrong with the model's summary, a plain digest takes its place."""
    conversation = answer.conversation
    exchanges = _unsummarized(ctx, conversation, answer.position)
    older, _ = _split(exchanges, int(budget * KEPT_SHARE))
    if not older or sum(exchange.tokens for exchange in exchanges) <= budget * SUMMARIZE_ABOVE:
        return
    earlier, tokens = _summary_of(ctx, conversation), int(budget * SUMMARY_SHARE)
    summary = _digest(earlier, older, tokens)
    if text := _ask_for_summary(ctx, earlier, older, budget):
        summary = _clipped(replace(summary, text=text), tokens)
    with ctx.job.writing():
        Conversation.objects.filter(pk=conversation.pk, summarized_through=conversation.summarized_through).update(
            summary=summary.text, summary_derived_from=summary.derived_from, summarized_through=older[-1].position
        )


def _ask_for_summary(ctx: RunContext, earlier: Part, exchanges: Sequence[Exchange], budget: int) -> str:
    share = max(2 * budget // len(exchanges), 100)
    parts = [replace(earlier, text=f"# The summary so far\n{earlier.text}")] if earlier.text else []
    for exchange in (exchange.within(share) for exchange in exchanges):
        parts.append(replace(exchange.question, text=f"# The developer\n{exchange.question.text}"))
        parts.append(replace(exchange.answer, text=f"# The assistant\n{exchange.answer.text}"))
    instructions = Part(render_prompt("chat_summary", words=int(budget * SUMMARY_SHARE) // 3), "instructions")
    try:
        reply = ctx.ask("summary", 0, Activity.SUMMARIZE, Prompt.of([instructions], parts))
    except (QuadError, Paused, Postponed):
        return ""
    text = mask(reply.text).strip()
    is_prose = len(text.split()) >= 3 and not text.startswith(("{", "[", "```"))
    return text if is_prose and not reply.is_cut_off else ""
