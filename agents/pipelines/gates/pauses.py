"""Pauses a job at the size and context gates, until a person has replied."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from agents.loop.steering import is_stopped
from agents.pipelines.gates.splits import ask_for_a_split
from agents.runs.context import RunContext
from quad.core.errors import Conflict
from quad.core.text import storable_json
from quality.gates.assessments import Readiness, lock_assessment
from quality.gates.reports import NAMES, Outcome, not_assessed
from quality.gates.size import Choice
from quality.review.gate_replies import (
    answer_to,
    propose_subtasks,
    question_key,
    release_jobs,
    settle_context,
    settle_size,
)
from tickets.models import Ticket
from tickets.services import PlannedStep

_WHOLE = re.compile(r"\b(?:whole|go ahead|proceed)\b", re.IGNORECASE)
_SPLIT = re.compile(r"\b(?:split|accept|subtasks)", re.IGNORECASE)
_NO_SPLIT = re.compile(r"(?:\bno|\bnot|n['\u2019]t|\bwithout|\breject)(?: \w+)? (?:split|subtasks)", re.IGNORECASE)


def gates_before_code(readiness: Readiness) -> list[Outcome]:
    later = (not_assessed(name, "No code has been written yet.") for name in NAMES[2:])
    return [readiness.size, readiness.context, *later]


def offer_split(ctx: RunContext, ticket: Ticket, steps: Sequence[PlannedStep], *, create: bool = True) -> list[Ticket]:
    """Store the plan's steps, first asking for some if the size gate needs them. Return the new subtasks."""
    readiness = Readiness.of(ticket)
    if not steps and readiness.size.blocks and not ticket.subtasks.filter(is_proposal=False).exists():
        steps = ask_for_a_split(ctx, readiness)
    with ctx.job.writing():
        assessment = lock_assessment(ticket)
        assessment.proposed_steps = storable_json([asdict(step) for step in steps])
        assessment.save()
        return propose_subtasks(ticket, steps, assessment.derived_from) if create else []


def has_answer(ctx: RunContext, gate: str) -> bool:
    return question_key(gate) in ctx.job.row.answers


def _ask(ctx: RunContext, readiness: Readiness, gate: str, question: str, result: dict[str, Any], **form: Any) -> str:
    job, ticket = ctx.job, readiness.assessment.ticket
    if not has_answer(ctx, gate):
        job.report(f"Waiting at the {gate} gate of {ticket.key}", url=f"{ticket.get_absolute_url()}#gates")
    gates = [outcome.as_data() for outcome in gates_before_code(readiness)]
    held: dict[str, Any] = result | {"gates": gates}
    return job.ask(question_key(gate), question, **form, **held)


def _choice_in(answer: str, usual: Choice) -> Choice:
    if _NO_SPLIT.search(answer):
        return Choice.WHOLE
    return Choice.SPLIT if _SPLIT.search(answer) else Choice.WHOLE if _WHOLE.search(answer) else usual


def wait_for_size(ctx: RunContext, ticket: Ticket, usual: Choice, **result: Any) -> None:
    """`usual` is what resuming with no answer means. `result` goes into the API's answer while the job waits."""
    readiness = Readiness.of(ticket)
    if not readiness.size.blocks or is_stopped(ctx.job):
        return
    can_split = bool(readiness.assessment.proposed_steps) or readiness.assessment.ticket.subtasks.exists()
    usual = usual if can_split else Choice.WHOLE
    options = "Answer “split” to accept the subtasks, or “whole”." if can_split else "Add subtasks, or go ahead whole."
    question = f"This is too large for one review. {' '.join(readiness.size.reasons)}\n{options}"
    button = "Accept the split" if usual == Choice.SPLIT else "Go ahead whole"
    answer = _ask(ctx, readiness, "size", question, result, button=button, wants_text=can_split)
    with ctx.job.writing(), suppress(Conflict):
        settle_size(ticket=ticket, choice=_choice_in(answer, usual) if can_split else usual, actor=None)
        release_jobs(ticket, "size", ctx.job.actor)


def accept_split(ctx: RunContext, ticket: Ticket) -> None:
    """To implement the subtasks is to accept them."""
    if Readiness.of(ticket).size.blocks:
        with ctx.job.writing(), suppress(Conflict):
            settle_size(ticket=ticket, choice=Choice.SPLIT, actor=ctx.job.actor)
            release_jobs(ticket, "size", ctx.job.actor)


def wait_for_context(ctx: RunContext, ticket: Ticket, **result: Any) -> None:
    readiness = Readiness.of(ticket)
    # An answer counts even if the ticket was reworded, or the gate made advisory, while the job waited.
    is_answered_here = has_answer(ctx, "context") and readiness.questions and not readiness.answers
    if not (readiness.context.blocks or is_answered_here) or is_stopped(ctx.job):
        return
    gaps = readiness.questions
    questions = [gap.question for gap in gaps]
    text = "\n".join([*questions, "Answer, or say “use your judgement”."])
    answer = _ask(ctx, readiness, "context", text, result | {"questions": questions}, wants_text=True)
    with ctx.job.writing(), suppress(Conflict):
        settle_context(ticket=ticket, answers=[answer_to(gaps[0].topic, questions, answer)], actor=None)
        release_jobs(ticket, "context", ctx.job.actor)
