"""The conversation about a ticket. The size and context gates are assessed within it, with no call of their own."""

from dataclasses import dataclass
from typing import Any

from agents.gateway.prompt import Part
from agents.gateway.tool_calls import ToolCall
from agents.loop.conversation import Conversation
from agents.loop.journal import Result
from agents.loop.outputs import sent_in
from agents.loop.replies import Turn
from agents.loop.tools.questions import answered
from agents.pipelines.gates.pauses import offer_split, wait_for_context, wait_for_size
from agents.prompts import render_prompt
from quality.gates.assessments import Readiness, record_claims
from quality.gates.claims import mapping_of, text_of
from quality.gates.context import Knowledge, read_knowledge
from quality.gates.reports import Status
from quality.gates.size import Choice, Size, read_size
from tickets.models import Ticket


def _is_one_step(ticket: Ticket) -> bool:
    return not ticket.parent_id and not ticket.subtasks.filter(is_proposal=False).exists()


def screening_parts(ticket: Ticket) -> list[Part]:
    """Asks only for what is not assessed yet."""
    readiness = Readiness.of(ticket)
    is_needed = _is_one_step(ticket) and readiness.size.status == Status.NOT_ASSESSED
    return [Part(render_prompt("screening", policy=readiness.policy), "instructions")] if is_needed else []


@dataclass(kw_only=True)
class TicketConversation(Conversation):
    ticket: Ticket

    def call(self, call: ToolCall, turn: Turn) -> Result:
        values = call.values or {}
        if call.name == "ask" and (answer := self._ask_at_the_gate(text_of(values.get("question")))) is not None:
            return answered(answer)
        if call.name == "finish" and not self._may_finish(values, turn):
            return Result.error("Nobody will be asked. Use your judgement, make the edits, and list what you assume.")
        return super().call(call, turn)

    def _record(self, size: Size | None, claim: Any) -> Knowledge:
        prompt = self.history.whole()
        knowledge = read_knowledge(claim, sent_in(prompt))
        with self.ctx.job.writing():
            record_claims(self.ticket, size, knowledge, prompt.paths)
        return knowledge

    def _ask_at_the_gate(self, question: str) -> str | None:
        """A ticket's first question, whose answer then goes to all later work on it. None for any other."""
        if question and not Readiness.of(self.ticket).answers:
            knowledge = self._record(None, {"missing": [question]})
            wait_for_context(self.ctx, self.ticket)
            if knowledge.questions and not Readiness.of(self.ticket).answers:  # The gate is advisory.
                return ""
        return next((one.text for one in Readiness.of(self.ticket).answers if question in one.questions), None)

    def _may_finish(self, claims: dict[str, Any], turn: Turn) -> bool:
        ctx, ticket, context = self.ctx, self.ticket, claims.get("context")
        size = mapping_of(claims.get("size")) if _is_one_step(ticket) else {}
        if not turn.is_diff and not context and Readiness.of(ticket).context.status == Status.NOT_ASSESSED:
            context = {"missing": []}  # It could have asked.
        if not size and not mapping_of(context):
            return True
        edited = [one.path for one in self.start.differences(self.workspace.tree, find_renames=True)]
        knowledge = self._record(read_size(size, edited=edited) if size else None, context)
        readiness = Readiness.of(ticket)
        if readiness.size.blocks:
            offer_split(ctx, ticket, [])
        # Edits that were written without the answers are not worth keeping. Edits that are only large may be.
        if readiness.context.blocks or (readiness.size.blocks and not edited):
            ctx.start_afresh(self.name)
        wait_for_size(ctx, ticket, Choice.WHOLE)
        wait_for_context(ctx, ticket)
        return bool(edited) or not (knowledge.questions or (size and readiness.size.needs_attention))
