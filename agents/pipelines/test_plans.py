from typing import Any

from agents.context.parts import context_parts, request_of, ticket_part
from agents.gateway.activities import Activity
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.retries import ask_for_object
from quad.core.errors import Conflict
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.models import Membership
from quality.plans.models import TicketPlan
from quality.plans.plan import Plan, read_plan
from quality.review.bases import base_for
from quality.review.jobs import start_ticket_job, ticket_of
from quality.suites.services import describe_suites
from tickets.models import Status, Ticket
from tickets.services import family_of, record_history


@job_kind("agents.define_tests", Queue.INTERACTIVE)
def define_tests_job(job: RunningJob) -> dict[str, Any]:
    return define_tests(job, ticket_of(job)).model_dump(mode="json")


def start_test_plan(*, ticket: Ticket, actor: Membership) -> Job:
    if TicketPlan.objects.filter(ticket=ticket).exists():
        raise Conflict(f"{ticket.key} has a test plan already. Edit it, or delete it to have a new one written.")
    return start_ticket_job(define_tests_job, "Define the tests of", ticket, actor)


def define_tests(job: RunningJob, ticket: Ticket) -> Plan:
    """A plan that a person writes in the meantime stays."""
    ctx = RunContext.begin(
        job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=lambda: base_for(ticket)
    )
    tree, files = ctx.base.tree(), ticket.suggested_files
    instructions = render_prompt("test_plan", suites=describe_suites(ctx.repository, tree))
    steps = [step for step in family_of(ticket)[1:] if step.status != Status.CANCELLED or step == ticket]
    task = [ticket_part(ticket, plan=steps, files=files)]
    prompt = context_parts(ctx, tree, instructions, task, named=files)
    plan, reply = ask_for_object(ctx, Activity.TEST_PLAN, prompt, read_plan)
    fields = {"content": plan.model_dump(mode="json"), "derived_from": prompt.paths, "is_recorded": reply.is_recorded}
    with job.writing():
        stored, is_new = TicketPlan.objects.get_or_create(ticket=ticket, defaults=fields)
        if is_new:
            record_history(ticket, None, "wrote the test plan")
        job.report(f"Wrote the test plan: {stored.plan.summary}" if is_new else "Kept the plan that the ticket has")
    return stored.plan
