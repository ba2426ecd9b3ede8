"""Estimates a ticket, plans its subtasks, and waits for a person if it is too large or too unclear."""

from typing import Any

from agents.context.parts import context_parts, request_of, ticket_part
from agents.gateway.activities import Activity
from agents.gateway.billing.spending import spent_on_run
from agents.loop.attachments import attachments_for
from agents.loop.outputs import sent_for
from agents.pipelines.gates.pauses import gates_before_code, offer_split, wait_for_context, wait_for_size
from agents.pipelines.plan_replies import read_plan
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.retries import ask_for_object
from quad.core.text import storable_json
from quad.jobs.running import RunningJob
from quality.gates.assessments import Readiness, record_claims
from quality.gates.context import read_knowledge
from quality.gates.services import policy_for
from quality.gates.size import Choice, read_size
from quality.gates.sources import SentSources
from quality.review.bases import base_for
from tickets.api import TicketSerializer
from tickets.models import Status, Ticket
from tickets.services import update_ticket

MAP_TOKENS = 1500


def analyze(job: RunningJob, ticket: Ticket, *, create_subtasks: bool, estimate: bool) -> dict[str, Any]:
    ctx = RunContext.begin(
        job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=lambda: base_for(ticket)
    )
    if "analysed" not in ctx.run.pins:  # While the job waits, people may edit the plan.
        ctx.pin("analysed", storable_json(_plan(ctx, ticket, create_subtasks=create_subtasks, estimate=estimate)))
    if not ticket.parent_id:
        wait_for_size(ctx, ticket, Choice.SPLIT, **_result(ctx, ticket))
    wait_for_context(ctx, ticket, **_result(ctx, ticket))
    return _result(ctx, ticket)


def _plan(ctx: RunContext, ticket: Ticket, *, create_subtasks: bool, estimate: bool) -> dict[str, Any]:
    # An earlier analysis is left out of the prompt, so that asking again about the same ticket costs nothing.
    has_own_files = ticket.history.filter(field="suggested_files").exclude(author=None).exists() or ticket.parent
    files = ticket.suggested_files if has_own_files or not ticket.complexity else []
    steps = list(ticket.subtasks.filter(is_proposal=False).exclude(status=Status.CANCELLED))
    task = [ticket_part(ticket, plan=steps, files=files), *attachments_for(ctx, has_work_tree=False).parts]
    instructions = render_prompt("analyze", policy=policy_for(ticket.organization_id))
    prompt = context_parts(ctx, ctx.base.tree(), instructions, task, named=files, map_tokens=MAP_TOKENS)
    plan, reply = ask_for_object(ctx, Activity.ANALYZE, prompt, read_plan, cache=True)

    found = plan.analysis
    found.estimated_hours = found.estimated_hours if estimate else None
    fields: dict[str, Any] = {"complexity": found.complexity, "layers": found.affected_layers}
    fields |= {"suggested_files": files or found.suggested_files}
    fields |= {"estimated_hours": found.estimated_hours} if estimate else {}
    size = read_size(plan.claims["analysis"], [subtask.model_dump() for subtask in plan.subtasks])
    knowledge = read_knowledge(plan.claims.get("context"), sent_for(reply) or SentSources({}, {}))
    with ctx.job.writing():
        update_ticket(ticket=ticket, actor=None, **fields)
        record_claims(ticket, size, knowledge, prompt.paths)
    created = [] if ticket.parent else offer_split(ctx, ticket, plan.steps, create=create_subtasks)
    ctx.job.report(f"The ticket is {found.complexity}, and takes {_steps_in_words(len(plan.subtasks or created))}")
    return {
        "analysis": found.model_dump(mode="json"),
        "subtasks": [subtask.model_dump() for subtask in plan.subtasks],
        "subtasks_created": [subtask.pk for subtask in created],
        "operation_id": reply.operation.pk,
    }


def _result(ctx: RunContext, ticket: Ticket) -> dict[str, Any]:
    found = ctx.run.pins["analysed"]
    created = ticket.subtasks.filter(pk__in=found["subtasks_created"])
    return {
        **found,
        "subtasks_created": TicketSerializer(created, many=True).data,
        "gates": [outcome.as_data() for outcome in gates_before_code(Readiness.of(ticket))],
        **spent_on_run(ctx.run).as_data(),
    }


def _steps_in_words(count: int) -> str:
    return f"{count} steps" if count > 1 else "one step"
