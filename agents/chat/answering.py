"""From a message to its answer and, if that holds an edit, to a change that awaits review."""

from dataclasses import dataclass, replace
from typing import Any

from agents.chat.context import Room, chat_prompt
from agents.chat.history import summarize_if_long
from agents.chat.models import ChatMessage
from agents.chat.replies import Meaning, read_reply
from agents.chat.threads import keep_what_streamed, standing_change
from agents.gateway.activities import Activity, Tier
from agents.gateway.calls import Reply, run_for
from agents.gateway.prompt import Part, Prompt
from agents.money.spending import spent_on_run
from agents.pipelines.applying import apply_to_tree
from agents.pipelines.bases import base_for
from agents.pipelines.fixing import prove_and_fix
from agents.pipelines.looking import look_around
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import write_code
from agents.prompts import render_prompt
from agents.review.submitting import submit_work
from gitops.changes import Base
from gitops.edits import EditRefused
from gitops.models import Change
from indexing.services import ensure_indexed, is_searchable
from quad.errors import UnusableReply
from quad.jobs.models import Queue
from quad.jobs.running import RunningJob
from quad.masking import mask
from quad.text import one_line
from tickets.services import start_work

CONVERSATION = "chat"
MOST_LOOKS = 3
TITLE_CHARACTERS = 100


@dataclass(frozen=True)
class Turn:
    work: Work
    question: ChatMessage
    answer: ChatMessage
    revised: Change | None
    start: Draft
    tier: Tier | None
    room: Room

    def prompt(self) -> Prompt:
        return chat_prompt(self.work, self.start.tree, self.question, self.room)

    def store(self, **fields: Any) -> None:
        with self.work.job.writing():
            ChatMessage.objects.filter(pk=self.answer.pk).update(**fields)
        for name, value in fields.items():
            setattr(self.answer, name, value)


def take_turn(job: RunningJob, answer: ChatMessage) -> None:
    turn = _begin(job, answer)
    try:
        if not answer.is_complete:
            _answer(turn)
            summarize_if_long(turn.work, answer, turn.room.history)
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
        revised = standing_change(conversation)
        base = Base.of(revised) if revised else base_for(ticket) if ticket else Base.head_of(repository)
    work = Work(job, run, base, question.text, ticket)
    if not pinned:
        changes = {"parent": base.parent and str(base.parent.pk), "revised": revised and str(revised.pk)}
        work.pin("start", {"branch": base.branch, "commit": base.commit, **changes})

    tier = Tier(job.arguments["tier"]) if job.arguments["tier"] else None
    start = Draft.of(revised) if revised else Draft(base.tree())
    return Turn(work, question, answer, revised, start, tier, Room.within(job.arguments["context_tokens"]))


def _answer(turn: Turn) -> None:
    reply, meaning = _ask_until_answered(turn)
    if _is_worth_a_change(turn, meaning):
        fields = {"text": mask(meaning.words) or "Here are the edits.", "edit": mask(reply.text)}
    else:
        fields = {"text": mask(reply.text if meaning.diff else meaning.words)}
    turn.store(is_complete=True, operation=reply.operation, cost_usd=spent_on_run(turn.work.run).cost_usd, **fields)
    turn.work.job.report("Applying the edits" if turn.answer.edit else "Answered")


def _ask_until_answered(turn: Turn) -> tuple[Reply, Meaning]:
    work, prompt = turn.work, turn.prompt()
    for count in range(MOST_LOOKS + 1):
        seen = prompt.paths
        turn.store(derived_from=seen)  # Before any text streams, since a stopped answer keeps its text.
        reply = work.ask(CONVERSATION, count, Activity.CHAT, prompt, tier=turn.tier, stream=True)
        meaning = read_reply(reply.text)
        if not meaning.looks or count == MOST_LOOKS:
            break
        work.job.restart_stream()
        looks = [look.model_copy(update={"test": None}) for look in meaning.looks]  # Tests never run in this queue.
        found = look_around(work, turn.start.tree, looks)
        last_call = [Part(render_prompt("chat_last_look"), "instructions")] if count + 1 == MOST_LOOKS else []
        prompt = prompt.continued(Part(reply.text, "history", derived_from=seen), *found, *last_call)
    if meaning.looks or not reply.text.strip():
        work.start_afresh(CONVERSATION)
        cause = "kept asking to see more" if meaning.looks else "gave an empty reply"
        raise UnusableReply(f"The model {cause}. Try again, mention the files that matter, or choose a higher tier.")
    return reply, meaning


def _is_worth_a_change(turn: Turn, meaning: Meaning) -> bool:
    """A diff that does not apply may be only an illustration. A faulty edit that is plainly one is sent back."""
    if meaning.diff is None:
        return meaning.is_plainly_an_edit
    try:
        return apply_to_tree(turn.work, turn.start.tree, meaning.diff).tree != turn.start.tree
    except EditRefused:
        return meaning.is_plainly_an_edit


def _make_change(turn: Turn) -> Change:
    """`write_code` finds this conversation's replies stored, so it calls the model only to mend a refused edit."""
    work, revised = turn.work, turn.revised
    written = write_code(work, CONVERSATION, Activity.CHAT, turn.prompt(), turn.start.tree, tier=turn.tier)
    written = replace(written, seen=written.seen.union(turn.answer.derived_from))
    draft = prove_and_fix(work, turn.start.then(written, "In chat:") if revised else written)
    if work.ticket:
        start_work(ticket=work.ticket, actor=work.job.actor)
    subject = revised or work.ticket
    title = subject.title if subject else title_from(written.commit_message or turn.question.text)
    note = f"Asked for in chat by {work.job.actor}: {title_from(turn.question.text)}" if revised else ""
    return submit_work(work, draft, title, previous=revised, note=note)


def title_from(text: str) -> str:
    line = one_line(mask(text).strip().partition("\n")[0])
    return line if len(line) <= TITLE_CHARACTERS else f"{line[:TITLE_CHARACTERS].rsplit(' ', 1)[0]}…"


def _record_outcome(turn: Turn) -> None:
    """Outside `job.writing()`, because an answer that was stopped has a cost and some text too."""
    answer, run = turn.answer, turn.work.run
    answer.cost_usd = spent_on_run(run).cost_usd
    row = ChatMessage.objects.filter(pk=answer.pk)
    row.update(cost_usd=answer.cost_usd)
    if not answer.is_complete:
        keep_what_streamed(answer)
        row.filter(is_complete=False).update(operation=run.operations.first())
