"""Assesses the size and context gates within the implementation call, for a ticket that has had no analysis."""

from dataclasses import dataclass
from typing import Any

from agents.gateway.calls import Reply
from agents.gateway.prompt import Part, Prompt
from agents.loop.outputs import sent_for
from agents.pipelines.gates.pauses import offer_split, wait_for_context, wait_for_size
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.edits import EditRefused, find_json_object
from quality.gates.assessments import Readiness, record_claims
from quality.gates.claims import list_of, mapping_of, path_of
from quality.gates.context import read_knowledge
from quality.gates.reports import Status
from quality.gates.size import Choice, read_size
from quality.gates.sources import SentSources
from tickets.models import Ticket


def _claims_in(reply: Reply) -> dict[str, Any]:
    for key in ("files", "size", "context"):
        try:
            return find_json_object(reply.text, key)
        except EditRefused:
            continue
    return {}


@dataclass(frozen=True)
class Screening:
    ctx: RunContext
    ticket: Ticket
    conversation: str

    @property
    def _is_one_step(self) -> bool:
        return not self.ticket.parent_id and not self.ticket.subtasks.filter(is_proposal=False).exists()

    def parts(self) -> list[Part]:
        """Asks only for what is not assessed yet."""
        readiness = Readiness.of(self.ticket)
        needs_size = self._is_one_step and readiness.size.status == Status.NOT_ASSESSED
        needs_context = readiness.context.status == Status.NOT_ASSESSED
        text = render_prompt("screening", needs_size=needs_size, needs_context=needs_context, policy=readiness.policy)
        return [Part(text, "instructions")] if needs_size or needs_context else []

    def __call__(self, prompt: Prompt, reply: Reply) -> None:
        """Runs on each reply, before anything is applied."""
        ctx, ticket, claims = self.ctx, self.ticket, _claims_in(reply)
        size = mapping_of(claims.get("size")) if self._is_one_step else {}
        if not size and not mapping_of(claims.get("context")):
            return
        edited = [path_of(mapping_of(file).get("path")) for file in list_of(claims.get("files"))]
        knowledge = read_knowledge(claims.get("context"), sent_for(reply) or SentSources({}, {}))
        with ctx.job.writing():
            record_claims(ticket, read_size(size, edited=edited) if size else None, knowledge, prompt.paths)
        readiness = Readiness.of(ticket)
        if readiness.size.blocks:
            offer_split(ctx, ticket, [])
        # Edits that were written without the answers are not worth keeping. Edits that are only large may be.
        if readiness.context.blocks or (readiness.size.blocks and not edited):
            ctx.start_afresh(self.conversation)
        wait_for_size(ctx, ticket, Choice.WHOLE)
        wait_for_context(ctx, ticket)
        has_stopped = knowledge.questions or (size and readiness.size.needs_attention)
        if has_stopped and not edited and not claims.get("look"):
            raise EditRefused("Nobody will be asked. Use your judgement, give the edits, and list what you assume.")
