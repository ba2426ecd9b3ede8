"""Asks for subtasks when a ticket is too large, and the reply that showed it proposed none."""

from agents.context.parts import ticket_part
from agents.gateway.activities import Activity, Tier
from agents.gateway.prompt import Part, Prompt
from agents.pipelines.plan_replies import read_subtasks
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.edits import EditRefused
from quad.core.errors import QuadError
from quality.gates.assessments import Readiness
from tickets.services import PlannedStep


def ask_for_a_split(ctx: RunContext, readiness: Readiness) -> list[PlannedStep]:
    """One simple-tier call. If it gives nothing, a person can still add subtasks or go ahead whole."""
    assessment = readiness.assessment
    findings = render_prompt("split_findings", reasons=readiness.size.reasons, size=assessment.size)
    prompt = Prompt.of(
        [Part(render_prompt("split"), "instructions", is_stable=True)],
        [ticket_part(assessment.ticket), Part(findings, "history", derived_from=tuple(assessment.derived_from))],
    )
    try:
        return read_subtasks(ctx.ask("split", 0, Activity.ANALYZE, prompt, tier=Tier.SIMPLE, cache=True).text)
    except (EditRefused, QuadError):
        ctx.job.report("The model proposed no usable split")
        return []
