"""From a message to its answer and, if that holds an edit, to a change that awaits review or a proposal."""

from dataclasses import dataclass
from typing import Any

from agents.chat.context import TokenBudget, chat_prompt
from agents.chat.conversation import ChatConversation
from agents.chat.drafts import DraftContext, context_on_draft
from agents.chat.history import summarize_if_long
from agents.chat.mentions import describe_unknown, find_mentions, unknown_mentions
from agents.chat.models import ChatMessage
from agents.chat.threads import revisable_change, save_partial_answer
from agents.context.parts import masked_diff
from agents.gateway.activities import Activity, Tier
from agents.gateway.billing.spending import spent_on_run
from agents.gateway.calls import run_for
from agents.gateway.prompt import Prompt
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.services import Base, files_between
from gitops.models import Change
from indexing.store.services import ensure_indexed, is_searchable
from quad.core.text import one_line
from quad.jobs.models import Queue
from quad.jobs.running import RunningJob
from quad.security.masking import mask
from quality.review.bases import base_for
from quality.review.drafts import Draft
from tickets.services import start_work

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
        return chat_prompt(self.ctx, self.start.tree, self.question, self.answer, self.budget)

    @property
    def read_from(self) -> str:
        ctx, change = self.ctx, self.revised or self.ctx.base.parent
        place = f"revision {change.revision} of “{change.title}”" if change else ctx.base.branch
        if not isinstance(ctx, DraftContext):
            return place
        additions = ["your draft"] * (ctx.drafted != ctx.base.tree()) + ["the proposed edits"] * bool(ctx.earlier)
        return f"{place} with {' and '.join(additions)}" if additions else place

    @property
    def warnings(self) -> list[str]:
        text, tree = self.question.text, self.start.tree
        withheld = dict.fromkeys(one.path for one in find_mentions(text, tree) if not self.ctx.may_send(one.path))
        return [
            *(describe_unknown(name, tree, self.read_from) for name in unknown_mentions(text, tree)),
            *(f"@{path} was not sent, because the repository's settings keep it from models." for path in withheld),
        ]

    def store(self, **fields: Any) -> None:
        with self.ctx.job.writing():
            ChatMessage.objects.filter(pk=self.answer.pk).update(**fields)
        for name, value in fields.items():
            setattr(self.answer, name, value)


def take_turn(job: RunningJob, answer: ChatMessage) -> None:
    turn = _begin(job, answer)
    start = turn.start.tree
    conversation = ChatConversation(turn.ctx, "chat", Activity.CHAT, turn.prompt, start, turn.tier, streams=True)
    try:
        if not (answer.change or answer.proposal) and (answer.edit or not answer.is_complete):
            turn.store(read_from=turn.read_from, commit=turn.ctx.base.commit, warnings=turn.warnings)
            # Before any text streams, since a stopped answer keeps its text.
            turn.store(derived_from=sorted({*answer.derived_from, *conversation.opening.prompt.paths}))
            written = _answer(turn, conversation)
            if written and isinstance(turn.ctx, DraftContext):
                title = title_from(written.commit_message or turn.question.text)
                turn.store(proposal=turn.ctx.offer(written.tree, title))
            elif written:
                turn.store(change=_make_change(turn, written, conversation))
    finally:
        _record_outcome(turn, conversation)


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
    tier = Tier(job.arguments["tier"]) if job.arguments["tier"] else None
    budget = TokenBudget.within(job.arguments["context_tokens"])
    if conversation.is_private:
        on_draft = context_on_draft(job, run, conversation, question.text)
        return Turn(on_draft, question, answer, None, Draft(on_draft.start), tier, budget)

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
    start = Draft.of(revised) if revised else Draft(base.tree())
    return Turn(ctx, question, answer, revised, start, tier, budget)


def _answer(turn: Turn, conversation: ChatConversation) -> Draft | None:
    """Store the answer, and return what the model changed, if anything."""
    before, claims = conversation.workspace.tree, conversation.converse()
    written = conversation.hand_over(before, claims) if conversation.workspace.tree != before else None
    if not turn.answer.is_complete:
        edit = "\n".join(map(masked_diff, files_between(before, conversation.workspace.tree)))
        turn.store(
            is_complete=True,
            text=mask(conversation.answer(claims["explanation"])) or ("Here are the edits." if written else "Done."),
            edit=edit,
            derived_from=conversation.history.whole().paths,
            operation=conversation.turns[-1].reply.operation,
            cost_usd=spent_on_run(turn.ctx.run).cost_usd,
        )
        next_step = "Preparing the diff" if isinstance(turn.ctx, DraftContext) else "Testing the edits"
        turn.ctx.job.report(next_step if written else "Answered")
        summarize_if_long(turn.ctx, turn.answer, turn.budget.history)
    return written


def _make_change(turn: Turn, written: Draft, conversation: ChatConversation) -> Change:
    ctx, revised = turn.ctx, turn.revised
    draft = prove_and_fix(ctx, turn.start.then(written, "In chat:") if revised else written, conversation)
    if ctx.ticket:
        start_work(ticket=ctx.ticket, actor=ctx.job.actor)
    subject = revised or ctx.ticket
    title = subject.title if subject else title_from(written.commit_message or turn.question.text)
    note = f"Asked for in chat by {ctx.job.actor}: {title_from(turn.question.text)}" if revised else ""
    return submit_run(ctx, draft, title, previous=revised, note=note)


def title_from(text: str) -> str:
    line = one_line(mask(text).strip().partition("\n")[0])
    return line if len(line) <= TITLE_CHARACTERS else f"{line[:TITLE_CHARACTERS].rsplit(' ', 1)[0]}…"


def _record_outcome(turn: Turn, conversation: ChatConversation) -> None:
    """Outside `job.writing()`, because an answer that was stopped has a cost and some text too."""
    answer, run = turn.answer, turn.ctx.run
    answer.cost_usd = spent_on_run(run).cost_usd
    row = ChatMessage.objects.filter(pk=answer.pk)
    row.update(cost_usd=answer.cost_usd)
    if not answer.is_complete:
        save_partial_answer(answer)
        seen = conversation.history.whole().paths if conversation.turns else answer.derived_from
        row.filter(is_complete=False).update(operation=run.operations.first(), derived_from=seen)
