"""Sizes a ticket up, plans its subtasks, and waits for a person if it is too large or too unclear."""

from typing import Any

from agents.gateway.activities import Activity
from agents.gating.holding import gates_before_code, offer_split, wait_for_context, wait_for_size
from agents.gating.outputs import sent_for
from agents.money.spending import spent_on_run
from agents.pipelines.bases import base_for
from agents.pipelines.briefing import briefing, request_of, ticket_part
from agents.pipelines.plan_replies import read_plan
from agents.pipelines.structured import ask_for_object
from agents.pipelines.work import Work
from agents.prompts import render_prompt
from quad.jobs.running import RunningJob
from quad.text import storable_json
from quality.gates.assessments import Readiness, record_claims
from quality.gates.context import read_knowledge
from quality.gates.services import policy_for
from quality.gates.size import Choice, read_size
from quality.gates.sources import Sent
from tickets.api import TicketSerializer
from tickets.models import Ticket
from tickets.services import update_ticket

MAP_TOKENS = 1500


def analyze(job: RunningJob, ticket: Ticket, *, create_subtasks: bool, estimate: bool) -> dict[str, Any]:
    work = Work.begin(job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=lambda: base_for(ticket))
    if "analysed" not in work.run.pins:  # While the job waits, people may edit the plan.
        work.pin("analysed", storable_json(_plan(work, ticket, create_subtasks=create_subtasks, estimate=estimate)))
    if not ticket.parent_id:
        wait_for_size(work, ticket, Choice.SPLIT, **_result(work, ticket))
    wait_for_context(work, ticket, **_result(work, ticket))
    return _result(work, ticket)


def _plan(work: Work, ticket: Ticket, *, create_subtasks: bool, estimate: bool) -> dict[str, Any]:
    # An earlier analysis is left out of the prompt, so that asking again about the same ticket costs nothing.
    has_own_files = ticket.history.filter(field="suggested_files").exclude(author=None).exists() or ticket.parent
    files = ticket.suggested_files if has_own_files or not ticket.complexity else []
    task = [ticket_part(ticket, plan=list(ticket.subtasks.filter(is_proposal=False)), files=files)]
    instructions = render_prompt("analyze", policy=policy_for(ticket.organization_id))
    prompt = briefing(work, work.base.tree(), instructions, task, named=files, map_tokens=MAP_TOKENS)
    plan, reply = ask_for_object(work, Activity.ANALYZE, prompt, read_plan, cache=True)

    found = plan.analysis
    found.estimated_hours = found.estimated_hours if estimate else None
    fields: dict[str, Any] = {"complexity": found.complexity, "layers": found.affected_layers}
    fields |= {"suggested_files": files or found.suggested_files}
    fields |= {"estimated_hours": found.estimated_hours} if estimate else {}
    size = read_size(plan.claims["analysis"], [subtask.model_dump() for subtask in plan.subtasks])
    knowledge = read_knowledge(plan.claims.get("context"), sent_for(reply) or Sent({}, {}))
    with work.job.writing():
        update_ticket(ticket=ticket, actor=None, **fields)
        record_claims(ticket, size, knowledge, prompt.paths)
    created = [] if ticket.parent else offer_split(work, ticket, plan.steps, create=create_subtasks)
    work.job.report(f"The ticket is {found.complexity}, and takes {_steps_in_words(len(plan.subtasks or created))}")
    return {
        "analysis": found.model_dump(mode="json"),
        "subtasks": [subtask.model_dump() for subtask in plan.subtasks],
        "subtasks_created": [subtask.pk for subtask in created],
        "operation_id": reply.operation.pk,
    }


def _result(work: Work, ticket: Ticket) -> dict[str, Any]:
    found = work.run.pins["analysed"]
    created = ticket.subtasks.filter(pk__in=found["subtasks_created"])
    return {
        **found,
        "subtasks_created": TicketSerializer(created, many=True).data,
        "gates": [outcome.as_data() for outcome in gates_before_code(Readiness.of(ticket))],
        **spent_on_run(work.run).as_data(),
    }


def _steps_in_words(count: int) -> str:
    return f"{count} steps" if count > 1 else "one step"
