"""Writing a ticket's test plan, by a model or by hand."""

from django.db import transaction

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply
from agents.gateway.prompt import Part, Prompt
from agents.pipelines.bases import base_for
from agents.pipelines.briefing import briefing, request_of, ticket_part
from agents.pipelines.work import Work
from agents.plans.models import TicketPlan
from agents.plans.plan import Plan, read_plan
from agents.prompts import render_prompt
from gitops.edits import EditRefused
from quad.errors import InvalidInput, UnusableReply
from quad.jobs.running import RunningJob
from quad.models import Membership, Role
from quality.suites.services import describe_suites
from tickets.models import Ticket
from tickets.services import family_of, record_history

MOST_TRIES = 2


def _ask_for_plan(work: Work, prompt: Prompt, seen: tuple[str, ...]) -> tuple[Plan, Reply]:
    for turn in range(MOST_TRIES):
        reply = work.ask("test_plan", turn, Activity.TEST_PLAN, prompt)
        try:
            return read_plan(reply.text), reply
        except EditRefused as refusal:
            reason = "The reply was cut off at the length limit. Keep it short." if reply.is_cut_off else str(refusal)
        work.job.report(f"Refused the reply: {reason}")
        echo = Part(reply.text[:4000] or "(nothing)", "history", derived_from=seen)
        prompt = prompt.continued(echo, Part(f"{reason}\nSend the whole JSON object again.", "refusal"))
    failure = f"The model gave no usable test plan in {MOST_TRIES} tries. Try again, or write the plan yourself."
    work.start_afresh("test_plan")
    raise UnusableReply(f"{failure}\nThe last problem: {reason}")


def define_tests(job: RunningJob, ticket: Ticket) -> Plan:
    """A plan that a person writes in the meantime stays."""
    work = Work.begin(job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=lambda: base_for(ticket))
    tree, files = work.base.tree(), ticket.suggested_files
    instructions = render_prompt("test_plan", suites=describe_suites(work.repository, tree))
    task = [ticket_part(ticket, plan=family_of(ticket)[1:], files=files)]
    prompt = briefing(work, tree, instructions, task, named=files)
    seen = sorted({path for part in prompt.parts for path in part.paths})
    plan, reply = _ask_for_plan(work, prompt, tuple(seen))
    fields = {"content": plan.model_dump(mode="json"), "derived_from": seen, "is_recorded": reply.is_recorded}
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
