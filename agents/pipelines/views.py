"""The agent's part of the ticket page."""

from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.context.parts import request_of
from agents.gateway.activities import Activity
from agents.gateway.billing.spending import quote, spent_on_tickets
from agents.gateway.providers import has_provider
from agents.gateway.recordings import has_recordings
from agents.pipelines.tasks import request_changes, start_analysis, start_implementation, start_regeneration
from agents.pipelines.test_plans import start_test_plan
from gitops.models import Change
from gitops.repositories.access import access_change
from quad.core.errors import QuadError
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.pages import action, form_page, page
from quality.evidence.services import evidence_for_each
from quality.gates.services import outcomes_of
from quality.review.bases import unmerged_approvals
from quality.review.gate_replies import open_questions
from quality.review.page.rendering import review_page
from quality.review.services import abandon_approved_work
from quality.review.tasks import start_pull_request
from quality.review.views import follow
from tickets.models import Status
from tickets.selectors.access import access_ticket

RECENT = 8
# What an implementation usually adds to its excerpts, and gets back.
OTHER_INPUT_TOKENS, OUTPUT_TOKENS = 2500, 1500


@page
def ticket_panel(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    family = [ticket, *ticket.subtasks.all()]
    subtasks = [subtask for subtask in family[1:] if subtask.status != Status.CANCELLED]
    jobs = list(jobs_about(member.organization, *(one.job_subject for one in family))[:RECENT])
    current = ticket.repository.changes.filter(tickets__in=family).exclude(state=Change.State.SUPERSEDED)
    changes = list(current.prefetch_related("gate_reports")[:RECENT])
    evidence = evidence_for_each(ticket.repository, changes)
    in_a_pull_request = set(ticket.pull_requests.filter(state="open").values_list("head_commit", flat=True))
    approvals = unmerged_approvals(family)
    sizes = {"input_tokens": settings.CONTEXT_BUDGET_TOKENS + OTHER_INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    one_step = quote(member, Activity.IMPLEMENT, ticket=ticket, request=request_of(ticket), **sizes)
    context = {
        "ticket": ticket,
        "has_subtasks": bool(subtasks),
        "jobs": jobs,
        "is_busy": any(job.is_unfinished for job in jobs),
        "changes": list(zip(changes, evidence, map(outcomes_of, changes), strict=True)),
        "open_questions": open_questions(ticket) if any(job.question for job in jobs) else [],
        "can_start_over": approvals and not ticket.parent,
        "has_pull_request": bool(in_a_pull_request),
        "needs_pull_request": approvals and approvals[-1].commit_sha not in in_a_pull_request,
        "spent": spent_on_tickets(family),
        "is_recorded": has_recordings(ticket),
        "has_provider": has_provider(member.organization),
        "quote": one_step,
        "likely_cost": one_step.cost_usd * max(len(subtasks), 1)
        if one_step and one_step.cost_usd is not None
        else None,
    }
    return render(request, "agents/ticket_panel.html", context)


@action(Role.DEVELOPER)
def analyze(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    start_analysis(ticket=ticket, actor=member)
    return redirect(ticket)


@action(Role.DEVELOPER)
def implement(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    start_implementation(ticket=ticket, actor=member, all_subtasks="all" in request.POST)
    return redirect(ticket)


@action(Role.DEVELOPER)
def open_pull_request(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    start_pull_request(ticket=ticket, actor=member)
    return redirect(ticket)


@action(Role.DEVELOPER)
def start_over(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    abandon_approved_work(ticket=ticket, actor=member)
    return redirect(ticket)


@action(Role.DEVELOPER)
def define(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    start_test_plan(ticket=ticket, actor=member)
    return redirect(ticket)


@form_page(Role.DEVELOPER)
def revise(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change, message = access_change(member, change_id), request.POST.get("message", "")
    if request.method != "POST":
        return redirect(change)
    try:
        request_changes(change=change, actor=member, message=message)
    except QuadError as error:
        return review_page(request, member, change, message=message, message_problem=error.message)
    return follow(change)


@action(Role.DEVELOPER)
def regenerate(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    start_regeneration(change=change, actor=member)
    return follow(change)
