"""Tools that start QUAD's own agent, and follow a job."""

from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.http import Http404
from pydantic import Field

from agents.mcp.calls import Caller
from agents.mcp.privacy import WITHHELD, Redactor, access_visible_ticket
from agents.mcp.results import describe_change
from agents.mcp.tasks import verify_patch_job
from agents.mcp.tools.base import Result, TicketKey, Wait, WaitSeconds, tool
from agents.mcp.tools.code import search_results
from agents.pipelines.tasks import implement_job, start_implementation
from agents.runs.restrictions import may_quote_hidden_files, may_show_question
from gitops.models import Repository
from gitops.repositories.access import access_change
from indexing.search.tasks import search_when_indexed
from quad.core.errors import Conflict, Forbidden, NotFound, QuadError
from quad.jobs import services
from quad.jobs.models import Job, JobEvent, State
from quad.models import Membership, Role
from quad.web.views.jobs import access_job
from quality.evidence.verdicts import Failure
from quality.review.gate_replies import question_key
from tickets.selectors.access import access_ticket

MAX_STEPS = 10
# What other kinds of job return has not been through the rules on what an outside agent may see.
KINDS = (implement_job.name, verify_patch_job.name, search_when_indexed.name)


def _access_job(member: Membership, job_id: UUID) -> Job:
    try:
        job = access_job(member, job_id)
    except Http404:
        raise NotFound(f"Your organization has no job with the id {job_id}.") from None
    if job.kind not in KINDS:
        raise Forbidden("Only implementations, patches and searches can be followed from here.")
    return job


def _repository_of(member: Membership, job: Job) -> Repository:
    if job.kind == implement_job.name:
        return access_ticket(member, job.arguments["ticket_id"]).repository
    if repository := member.organization.repositories.filter(pk=job.arguments["repository_id"]).first():
        return repository
    raise NotFound("The job's repository has been deleted.")


def _may_answer(job: Job) -> bool:
    """Only a request for facts. To install, spend more or accept a split, a person presses a button."""
    asks_for_facts = job.question["wants_text"] and not job.question["decline"]
    return asks_for_facts and job.question["key"] != question_key("size") and may_show_question(job)


def _outcome(caller: Caller, job: Job, redactor: Redactor) -> Result:
    if job.kind == search_when_indexed.name:
        return search_results(redactor.repository, job.arguments["query"], job.arguments["limit"])
    change = access_change(caller.member, job.result["message_id"])
    failures = [Failure(**row) for row in job.result.get("safe_failures", [])]
    return describe_change(caller, change, safe_failures=failures)


def _question(job: Job, redactor: Redactor) -> Result:
    can_answer = _may_answer(job)
    return {
        "question": redactor.masked(job.question["text"]) if may_show_question(job) else WITHHELD,
        "can_answer": can_answer,
        "next_step": "Ask the person if you do not know, then call answer_question."
        if can_answer
        else "Only a person can answer this. Give them the job_url.",
    }


def _progress(job: Job, redactor: Redactor) -> Result:
    newest = job.events.filter(kind=JobEvent.Kind.STEP).reverse().values_list("message", flat=True)[:MAX_STEPS]
    steps = [] if may_quote_hidden_files(job) else list(newest)[::-1]
    return {"steps": redactor.masked(steps), "next_step": "It is still at work. Call get_job with the job_id."}


def describe_job(caller: Caller, job_id: UUID) -> Result:
    """A job that has failed raises its error."""
    job = _access_job(caller.member, job_id)
    redactor, url = Redactor(_repository_of(caller.member, job)), caller.link(job.get_absolute_url())
    described = {"job_id": job.pk, "state": job.state}
    if job.state == State.DONE:
        return described | _outcome(caller, job, redactor)
    if job.state == State.FAILED:
        is_withheld = may_quote_hidden_files(job)
        message = f"The job failed. A person can see why at {url}" if is_withheld else job.error["message"]
        raise QuadError(redactor.masked(message), code=job.error["code"], link=job.error.get("link"))
    described["job_url"] = url
    if job.state == State.WAITING:
        return described | _question(job, redactor)
    return described | (_progress(job, redactor) if job.is_working else {})


@tool("Have QUAD implement a ticket", Role.DEVELOPER)
def implement_ticket(
    caller: Caller,
    ticket: TicketKey,
    all_subtasks: Annotated[bool, Field(description="Write each subtask in turn, as one change.")] = False,
    wait_seconds: WaitSeconds = None,
) -> Wait:
    """Has QUAD's own agent write and test a change for the ticket, which spends the organization's model budget.
    It ends with a verdict and a review_url. To check code that you wrote yourself, use verify_patch."""
    found = access_visible_ticket(caller.member, ticket)
    found.repository.require_active()
    return Wait(start_implementation(ticket=found, actor=caller.member, all_subtasks=all_subtasks), wait_seconds)


@tool("Follow a job")
def get_job(caller: Caller, job_id: UUID, wait_seconds: WaitSeconds = None) -> Wait:
    """Waits for a job, and returns its `state` with its result (`done`), its question (`waiting`) or its last steps
    (`queued`, `running`)."""
    return Wait(_access_job(caller.member, job_id), wait_seconds)


@tool("Answer a job's question", Role.DEVELOPER)
def answer_question(
    caller: Caller,
    job_id: UUID,
    answer: Annotated[str, Field(min_length=1)],
    wait_seconds: WaitSeconds = None,
) -> Wait:
    """Gives a waiting job the facts that it asked for, where get_job says `can_answer`. The job then goes on."""
    member = caller.member
    with transaction.atomic():
        # Locked, so that the answer cannot reach a consent that the job has moved on to in the meantime.
        job = Job.objects.select_for_update(no_key=True).get(pk=_access_job(member, job_id).pk)
        if job.state != State.WAITING:
            raise Conflict(f"This job is {job.state}, and has no question.", code="no_question")
        if not _may_answer(job):
            url = caller.link(job.get_absolute_url())
            raise Forbidden(f"Only a person can answer this, at {url}", code="needs_a_person")
        return Wait(services.resume_job(job=job, actor=member, answer=answer), wait_seconds)


@tool("Cancel a job", Role.DEVELOPER, is_destructive=True)
def cancel_job(caller: Caller, job_id: UUID) -> Wait:
    """Stops a job that has not ended."""
    return Wait(services.cancel_job(job=_access_job(caller.member, job_id), actor=caller.member), seconds=0)
