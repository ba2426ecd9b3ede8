"""Writing a ticket's test plan, by a model or by hand."""

from django.db import transaction

from agents.gateway.activities import Activity
from agents.pipelines.bases import base_for
from agents.pipelines.briefing import briefing, request_of, ticket_part
from agents.pipelines.structured import ask_for_object
from agents.pipelines.work import Work
from agents.plans.models import TicketPlan
from agents.plans.plan import Plan, read_plan
from agents.prompts import render_prompt
from quad.errors import InvalidInput
from quad.jobs.running import RunningJob
from quad.models import Membership, Role
from quality.suites.services import describe_suites
from tickets.models import Ticket
from tickets.services import family_of, record_history


def define_tests(job: RunningJob, ticket: Ticket) -> Plan:
    """A plan that a person writes in the meantime stays."""
    work = Work.begin(job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=lambda: base_for(ticket))
    tree, files = work.base.tree(), ticket.suggested_files
    instructions = render_prompt("test_plan", suites=describe_suites(work.repository, tree))
    task = [ticket_part(ticket, plan=family_of(ticket)[1:], files=files)]
    prompt = briefing(work, tree, instructions, task, named=files)
    plan, reply = ask_for_object(work, Activity.TEST_PLAN, prompt, read_plan)
    fields = {"content": plan.model_dump(mode="json"), "derived_from": prompt.paths, "is_recorded": reply.is_recorded}
    with job.writing():
        stored, is_new = TicketPlan.objects.get_or_create(ticket=ticket, defaults=fields)
        if is_new:
            record_history(ticket, None, "wrote the test plan")
        job.report(f"Wrote the test plan: {stored.plan.summary}" if is_new else "Kept the plan that the ticket has")
    return stored.plan


@transaction.atomic
def save_plan(*, ticket: Ticket, plan: Plan, actor: Membership) -> None:
    actor.require(Role.DEVELOPER)
    plan = plan.tidied()
    if not plan.criteria:
        raise InvalidInput("A test plan needs at least one criterion.")
    fields = {"content": plan.model_dump(mode="json"), "edited_by": actor.user}
    _, is_new = TicketPlan.objects.update_or_create(ticket=ticket, defaults=fields)
    record_history(ticket, actor, "wrote the test plan" if is_new else "edited the test plan")


@transaction.atomic
def delete_plan(*, ticket: Ticket, actor: Membership) -> None:
    actor.require(Role.DEVELOPER)
    if TicketPlan.objects.filter(ticket=ticket).delete()[0]:
        record_history(ticket, actor, "deleted the test plan")
