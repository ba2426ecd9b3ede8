from typing import Any

from agents.pipelines.tasks import start_ticket_job, ticket_of
from agents.plans.models import TicketPlan
from agents.plans.services import define_tests
from quad.errors import Conflict
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.models import Membership
from tickets.models import Ticket


@job_kind("agents.define_tests", Queue.INTERACTIVE)
def define_tests_job(job: RunningJob) -> dict[str, Any]:
    return define_tests(job, ticket_of(job)).model_dump(mode="json")


def start_test_plan(*, ticket: Ticket, actor: Membership) -> Job:
    if TicketPlan.objects.filter(ticket=ticket).exists():
        raise Conflict(f"{ticket.key} has a test plan already. Edit it, or delete it to have a new one written.")
    return start_ticket_job(define_tests_job, "Define the tests of", ticket, actor)
