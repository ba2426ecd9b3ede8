"""Sizes a ticket up, and plans its subtasks."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from agents.gateway.activities import Activity
from agents.gateway.prompt import Prompt
from agents.money.spending import spent_on_run
from agents.pipelines.bases import base_for
from agents.pipelines.briefing import briefing, request_of, ticket_part
from agents.pipelines.structured import ask_for_object
from agents.pipelines.work import Work
from agents.prompts import render_prompt
from gitops.edits import EditRefused, find_json_object
from quad.jobs.running import RunningJob
from quality.gates.reports import unassessed_gates
from tickets.api import TicketSerializer
from tickets.models import Complexity, Ticket
from tickets.services import PlannedStep, replace_plan, update_ticket

MAP_TOKENS = 1500

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Lenient(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _treat_null_as_absent(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class Analysis(_Lenient):
    complexity: Annotated[Complexity, BeforeValidator(lambda value: str(value).strip().lower())]
    estimated_hours: float | None = Field(None, ge=0, le=100_000)
    affected_layers: Names = Field([], max_length=20)
    suggested_files: Names = Field([], max_length=100)


class Subtask(_Lenient):
    title: str = Field(pattern=r"\w")
    description: str = Field("", max_length=20_000)
    layer: str = ""
    suggested_files: Names = Field([], max_length=100)
    order: float = 0


class Plan(_Lenient):
    analysis: Analysis
    subtasks: list[Subtask] = Field([], max_length=30)

    @property
    def steps(self) -> list[PlannedStep]:
        ordered = sorted(self.subtasks, key=lambda subtask: subtask.order)
        return [PlannedStep(step.title, step.description, [step.layer], step.suggested_files) for step in ordered]


def _read_plan(reply: str) -> Plan:
    try:
        return Plan.model_validate(find_json_object(reply, "analysis"))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
        raise EditRefused(" ".join(faults)) from error


def _propose(ticket: Ticket, plan: Plan, prompt: Prompt) -> list[Ticket]:
    """Return the new subtasks. Every proposal is this plan's afterwards, and may quote what the prompt showed."""
    created = replace_plan(ticket=ticket, steps=plan.steps)
    local_only = list(filter(ticket.repository.path_rules.local_only, prompt.paths))
    ticket.subtasks.filter(is_proposal=True).update(derived_from=local_only)
    return created


def analyze(job: RunningJob, ticket: Ticket, *, create_subtasks: bool, estimate: bool) -> dict[str, Any]:
    work = Work.begin(job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=lambda: base_for(ticket))
    # An earlier analysis is left out of the prompt, so that asking again about the same ticket costs nothing.
    has_own_files = ticket.history.filter(field="suggested_files").exclude(author=None).exists() or ticket.parent
    files = ticket.suggested_files if has_own_files or not ticket.complexity else []
    task = [ticket_part(ticket, plan=list(ticket.subtasks.filter(is_proposal=False)), files=files)]
    prompt = briefing(work, work.base.tree(), render_prompt("analyze"), task, named=files, map_tokens=MAP_TOKENS)
    plan, reply = ask_for_object(work, Activity.ANALYZE, prompt, _read_plan, cache=True)

    found = plan.analysis
    found.estimated_hours = found.estimated_hours if estimate else None
    fields: dict[str, Any] = {"complexity": found.complexity, "layers": found.affected_layers}
    fields |= {"suggested_files": files or found.suggested_files}
    fields |= {"estimated_hours": found.estimated_hours} if estimate else {}
    with job.writing():
        update_ticket(ticket=ticket, actor=None, **fields)
        created = _propose(ticket, plan, prompt) if create_subtasks and not ticket.parent else []
    job.report(f"The ticket is {found.complexity}, and takes {_steps_in_words(len(plan.subtasks))}")
    return {
        "analysis": found.model_dump(mode="json"),
        "subtasks": [subtask.model_dump() for subtask in plan.subtasks],
        "subtasks_created": TicketSerializer(created, many=True).data,
        "operation_id": reply.operation.pk,
        "gates": unassessed_gates(),
        **spent_on_run(work.run).as_data(),
    }


def _steps_in_words(count: int) -> str:
    return f"{count} steps" if count > 1 else "one step"
