"""The agent's part of the ticket page."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.demo.recordings import has_recordings
from agents.gateway.activities import Activity
from agents.gateway.providers import has_provider
from agents.gating.answering import open_questions
from agents.money.spending import quote, spent_on_tickets
from agents.pipelines.bases import unmerged_approvals
from agents.pipelines.briefing import request_of
from agents.pipelines.tasks import start_analysis, start_implementation
from agents.review.reviewing import abandon_approved_work
from agents.review.tasks import start_pull_request
from gitops.models import Change
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.pages import action, page
from quality.evidence.services import evidence_for_each
from quality.gates.services import outcomes_of
from tickets.access import access_ticket

RECENT = 8
# What an implementation usually adds to its excerpts, and gets back.
OTHER_INPUT_TOKENS, OUTPUT_TOKENS = 2500, 1500


@page
def ticket_panel(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    subtasks = list(ticket.subtasks.all())
    family, steps = [ticket, *subtasks], max(len(subtasks), 1)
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
        "likely_cost": one_step.cost_usd * steps if one_step and one_step.cost_usd is not None else None,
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
