"""From a message to its answer and, if that holds an edit, to a change that awaits review."""

from dataclasses import dataclass, replace
from typing import Any

from agents.chat.context import TokenBudget, chat_prompt
from agents.chat.history import summarize_if_long
from agents.chat.models import ChatMessage
from agents.chat.replies import ParsedReply, read_reply
from agents.chat.threads import revisable_change, save_partial_answer
from agents.gateway.activities import Activity, Tier
from agents.gateway.billing.spending import spent_on_run
from agents.gateway.calls import Reply, run_for
from agents.gateway.prompt import Part, Prompt
from agents.loop.conversation import write_code
from agents.loop.edits import apply_to_tree
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.loop.tools import run_tools
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.services import Base
from gitops.edits import EditRefused
from gitops.models import Change
from indexing.store.services import ensure_indexed, is_searchable
from quad.core.errors import UnusableReply
from quad.core.text import one_line
from quad.jobs.models import Queue
from quad.jobs.running import RunningJob
from quad.security.masking import mask
from quality.review.bases import base_for
from quality.review.drafts import Draft
from tickets.services import start_work

CONVERSATION = "chat"
MAX_TOOL_ROUNDS = 3
TITLE_CHARACTERS = 100


@dataclass(frozen=True)
class Turn:
    ctx: RunContext
    question: ChatMessage
    answer: ChatMessage
    revised: Change | None
    start: Draft
    tier: Tier | None
    budget: TokenBudget

    def prompt(self) -> Prompt:
        return chat_prompt(self.ctx, self.start.tree, self.question, self.budget)

    def store(self, **fields: Any) -> None:
        with self.ctx.job.writing():
            ChatMessage.objects.filter(pk=self.answer.pk).update(**fields)
        for name, value in fields.items():
            setattr(self.answer, name, value)


def take_turn(job: RunningJob, answer: ChatMessage) -> None:
    turn = _begin(job, answer)
    try:
        if not answer.is_complete:
            _answer(turn)
            summarize_if_long(turn.ctx, answer, turn.budget.history)
        if answer.edit and not answer.change:
            job.move_to(Queue.BATCH)
            turn.store(change=_make_change(turn))
    finally:
        _record_outcome(turn)


def _begin(job: RunningJob, answer: ChatMessage) -> Turn:
    """Unlike a ticket's pipeline, this starts from the last fetch, because a person is waiting for the first word."""
    conversation = answer.conversation
    repository, ticket = conversation.repository, conversation.ticket
    conversation.require_ticket_in_repository()
    question = conversation.messages.get(position=answer.position - 1)
    if not (repository.head_commit and is_searchable(repository)):
        job.move_to(Queue.BATCH)
        ensure_indexed(repository, job.report)
    run = run_for(job, repository=repository, ticket=ticket)
    if pinned := run.pins.get("start"):
        parent, revised = (pinned[name] and repository.changes.get(pk=pinned[name]) for name in ("parent", "revised"))
        base = Base(repository, pinned["branch"], pinned["commit"], parent)
    else:
        revised = revisable_change(conversation)
        base = Base.of(revised) if revised else base_for(ticket) if ticket else Base.head_of(repository)
    ctx = RunContext(job, run, base, question.text, ticket)
    if not pinned:
        changes = {"parent": base.parent and str(base.parent.pk), "revised": revised and str(revised.pk)}
        ctx.pin("start", {"branch": base.branch, "commit": base.commit, **changes})

    tier = Tier(job.arguments["tier"]) if job.arguments["tier"] else None
    start = Draft.of(revised) if revised else Draft(base.tree())
    return Turn(ctx, question, answer, revised, start, tier, TokenBudget.within(job.arguments["context_tokens"]))


def _answer(turn: Turn) -> None:
    reply, parsed = _ask_until_answered(turn)
    if _is_worth_a_change(turn, parsed):
        fields = {"text": mask(parsed.words) or "Here are the edits.", "edit": mask(reply.text)}
    else:
        fields = {"text": mask(reply.text if parsed.diff else parsed.words)}
    turn.store(is_complete=True, operation=reply.operation, cost_usd=spent_on_run(turn.ctx.run).cost_usd, **fields)
    turn.ctx.job.report("Applying the edits" if turn.answer.edit else "Answered")


def _ask_until_answered(turn: Turn) -> tuple[Reply, ParsedReply]:
    ctx, prompt = turn.ctx, turn.prompt()
    for count in range(MAX_TOOL_ROUNDS + 1):
        seen = prompt.paths
        turn.store(derived_from=seen)  # Before any text streams, since a stopped answer keeps its text.
        reply = ctx.ask(CONVERSATION, count, Activity.CHAT, prompt, tree=turn.start.tree, tier=turn.tier, stream=True)
        parsed = read_reply(reply.text)
        if not parsed.tool_requests or count == MAX_TOOL_ROUNDS:
            break
        ctx.job.restart_stream()
        # Tests never run in this queue.
        tool_requests = [request.model_copy(update={"test": None}) for request in parsed.tool_requests]
        found = run_tools(ctx, turn.start.tree, tool_requests)
        last_call = [Part(render_prompt("chat_last_look"), "instructions")] if count + 1 == MAX_TOOL_ROUNDS else []
        prompt = prompt.continued(Part(reply.text, "history", derived_from=seen), *found, *last_call)
    if parsed.tool_requests or not reply.text.strip():
        ctx.start_afresh(CONVERSATION)
        cause = "kept asking to see more" if parsed.tool_requests else "gave an empty reply"
        raise UnusableReply(f"The model {cause}. Try again, mention the files that matter, or choose a higher tier.")
    return reply, parsed


def _is_worth_a_change(turn: Turn, parsed: ParsedReply) -> bool:
    """A diff that does not apply may be only an illustration. A faulty edit that is plainly one is sent back."""
    if parsed.diff is None:
        return parsed.is_plainly_an_edit
    try:
        return apply_to_tree(turn.ctx, turn.start.tree, parsed.diff).tree != turn.start.tree
    except EditRefused:
        return parsed.is_plainly_an_edit


def _make_change(turn: Turn) -> Change:
    """`write_code` finds this conversation's replies stored, so it calls the model only to fix a refused edit."""
    ctx, revised = turn.ctx, turn.revised
    written = write_code(ctx, CONVERSATION, Activity.CHAT, turn.prompt(), turn.start.tree, tier=turn.tier)
    written = replace(written, seen=written.seen.union(turn.answer.derived_from))
    draft = prove_and_fix(ctx, turn.start.then(written, "In chat:") if revised else written)
    if ctx.ticket:
        start_work(ticket=ctx.ticket, actor=ctx.job.actor)
    subject = revised or ctx.ticket
    title = subject.title if subject else title_from(written.commit_message or turn.question.text)
    note = f"Asked for in chat by {ctx.job.actor}: {title_from(turn.question.text)}" if revised else ""
    return submit_run(ctx, draft, title, previous=revised, note=note)


def title_from(text: str) -> str:
    line = one_line(mask(text).strip().partition("\n")[0])
    return line if len(line) <= TITLE_CHARACTERS else f"{line[:TITLE_CHARACTERS].rsplit(' ', 1)[0]}…"


def _record_outcome(turn: Turn) -> None:
    """Outside `job.writing()`, because an answer that was stopped has a cost and some text too."""
    answer, run = turn.answer, turn.ctx.run
    answer.cost_usd = spent_on_run(run).cost_usd
    row = ChatMessage.objects.filter(pk=answer.pk)
    row.update(cost_usd=answer.cost_usd)
    if not answer.is_complete:
        save_partial_answer(answer)
        row.filter(is_complete=False).update(operation=run.operations.first())
