"""The gates on the ticket and on the review page, and the replies to them."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.pipelines.gates.pauses import gates_before_code
from agents.pipelines.tasks import revise_job
from gitops.models import Change
from gitops.repositories.access import access_change
from quad.core.errors import InvalidInput, QuadError
from quad.models import Membership, Role
from quad.web.pages import action, page, redirect_back
from quality.ai_folder.entries import Entry
from quality.gates.assessments import Readiness
from quality.gates.context import TOPICS
from quality.gates.services import outcomes_of
from quality.gates.size import Choice
from quality.review.gate_replies import answer_questions, choose_size, keep_drift, open_departure
from quality.review.jobs import start_revision_job
from quality.review.memory_entries import propose_entries
from quality.review.services import drop_part
from tickets.models import Ticket
from tickets.selectors.access import access_ticket
from tickets.services import family_of


@page
def ticket_gates(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    readiness = Readiness.of(ticket)
    live = Change.objects.exclude(state__in=[Change.State.SUPERSEDED, Change.State.REJECTED])
    change = live.filter(tickets__in=[ticket] if ticket.parent_id else family_of(ticket)).first()
    if change:
        change.repository = ticket.repository
    gates = gates_before_code(readiness)
    context = {
        "ticket": ticket,
        "readiness": readiness,
        "can_act": member.is_developer and not ticket.repository.is_archived,
        "change": change,
        "gates": gates[:2] + outcomes_of(change)[2:] if change else gates,
        "is_shown": change or readiness.assessment.pk,
        "size": gates[0],
        "has_answers": any(answer.text for answer in readiness.answers),
        "questions": readiness.questions if gates[1].blocks else [],
        "subtask_count": readiness.assessment.ticket.subtasks.count() if gates[0].blocks else 0,
    }
    return render(request, "agents/ticket_gates.html", context)


def _back_to(ticket: Ticket) -> HttpResponse:
    return redirect(f"{ticket.get_absolute_url()}#gates")


@action(Role.DEVELOPER)
def decide_size(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, choice = access_ticket(member, key), request.POST.get("choice", "")
    if choice not in list(Choice):
        raise InvalidInput("Accept the split, or go ahead whole.")
    choose_size(ticket=ticket, choice=Choice(choice), actor=member)
    return _back_to(ticket)


@action(Role.DEVELOPER)
def answer_context(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, questions, typed = access_ticket(member, key), *map(request.POST.getlist, ("question", "answer"))
    answers = [""] * len(questions) if "judgement" in request.POST else typed
    replies = list(zip(questions, answers, strict=False))
    try:
        answer_questions(ticket=ticket, replies=replies, actor=member)
    except QuadError as error:
        context = {"ticket": ticket, "problem": error.message, "replies": replies}
        return render(request, "agents/answers_refused.html", context, status=error.status)
    return _back_to(ticket)


@action(Role.DEVELOPER)
def save_answers(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    readiness = Readiness.of(ticket)
    top, is_restricted = readiness.assessment.ticket, bool(readiness.assessment.derived_from)
    entries = [
        Entry(
            path=TOPICS[answer.topic].memory,
            # Memory goes to every provider, and a question may quote a file that must not.
            heading=f"{top.key}: {top.title}" if is_restricted else f"{top.key}: {' '.join(answer.questions)}",
            text=answer.text,
            participants=[str(member)],
        )
        for answer in readiness.answers
        if answer.text
    ]
    if not entries:
        raise InvalidInput("There is no answer to save.")
    change = propose_entries(repository=ticket.repository, actor=member, entries=entries)
    messages.success(request, "Approve this change, and every later ticket will know the answers.")
    return redirect(change)


@action(Role.DEVELOPER)
def keep(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    keep_drift(change=change, subject=request.POST.get("subject", ""), actor=member)
    return redirect_back(request, change)


@action(Role.DEVELOPER)
def drop(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    """A file is dropped by code. Anything else takes the model."""
    change = access_change(member, change_id)
    departure = open_departure(change, request.POST.get("subject", ""))
    if departure["path"]:
        file = get_object_or_404(change.files, path=departure["path"])
        return redirect(drop_part(file=file, hunk_number=None, actor=member))
    message = f"Take out this departure from the plan: {departure['text']}"
    start_revision_job(
        revise_job, "Drop a departure from the plan", change, member, message=message, departures=[departure["text"]]
    )
    return redirect(f"{change.get_absolute_url()}?follow")
