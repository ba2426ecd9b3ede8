"""Creating, editing and deleting tickets, one or several at a time."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from quad.api.uploads import limited_by
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import counted
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, redirect_back, submitted
from tickets import services
from tickets.forms import EditForm, QuickEditForm, TicketForm, members_of
from tickets.models import Priority, Status, Ticket, TicketType
from tickets.selectors.access import access_ticket, access_tickets
from tickets.selectors.references import suggested_mentions
from tickets.services.attachments import require_room_for_several
from tickets.views.attachments import upload_limits

MAX_KEYS_NAMED = 10


def _form_page(request: HttpRequest, member: Membership, form: TicketForm, **context: Any) -> HttpResponse:
    mentions = suggested_mentions(list(members_of(member.organization)))
    shown = {"form": form, "mentions": mentions, "uploads": upload_limits()}
    return render(request, "tickets/form.html", shown | context)


@limited_by(require_room_for_several)
@form_page(Role.DEVELOPER)
def new(request: HttpRequest, member: Membership) -> HttpResponse:
    initial = {"title": request.GET.get("title", "")}
    form = TicketForm(submitted(request), organization=member.organization, initial=initial)
    if form.is_valid():
        with errors_shown_on(form), transaction.atomic():
            ticket = services.create_ticket(actor=member, **form.cleaned_data)
            services.attach_uploads(ticket=ticket, actor=member, uploads=request.FILES.getlist("file"))
            return redirect(ticket)
    return _form_page(request, member, form, has_repository=member.organization.repositories.active().exists())


@limited_by(require_room_for_several)
@form_page(Role.DEVELOPER)
def edit(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, conflicts = access_ticket(member, key), []
    with services.locked(ticket):
        form = EditForm(submitted(request), ticket=ticket)
        if form.is_valid():
            if conflicts := form.conflicts():
                form = form.rebased()
            else:
                with errors_shown_on(form), transaction.atomic():
                    services.attach_uploads(ticket=ticket, actor=member, uploads=request.FILES.getlist("file"))
                    return redirect(services.update_ticket(ticket=ticket, actor=member, **form.changes()))
    return _form_page(request, member, form, ticket=ticket, conflicts=conflicts, has_repository=True)


@action(Role.DEVELOPER)
def update(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    changes = QuickEditForm(request.POST, organization=member.organization).changes()
    services.update_tickets(tickets=[ticket], actor=member, **changes)
    return redirect(ticket)


def _named(tickets: Sequence[Ticket]) -> str:
    keys = ", ".join(ticket.key for ticket in tickets[:MAX_KEYS_NAMED]) + ", …" * (len(tickets) > MAX_KEYS_NAMED)
    return keys if len(tickets) == 1 else f"{len(tickets)} tickets ({keys})"


def _in_words(name: str, value: Any, tickets: str) -> str:
    match name:
        case "status":
            return f"Moved {tickets} to {Status(value).label}."
        case "priority":
            return f"Set the priority of {tickets} to {Priority(value).label}."
        case "ticket_type":
            return f"Set the type of {tickets} to {TicketType(value).label}."
        case "assignee":
            return f"Assigned {tickets} to {value}." if value else f"Unassigned {tickets}."
        case "is_archived":
            return f"Archived {tickets}." if value else f"Restored {tickets}."
        case "add_labels":
            return f"Added the label “{','.join(value)}” to {tickets}."
        case _:
            return f"Removed the label “{','.join(value)}” from {tickets}."


@action(Role.DEVELOPER)
def update_selected(request: HttpRequest, member: Membership) -> HttpResponse:
    tickets = access_tickets(member, request.POST.getlist("ticket"))
    if "delete" in request.POST:
        query = urlencode([("ticket", ticket.key) for ticket in tickets])
        return redirect(f"{reverse('tickets:delete', args=[member.organization.slug])}?{query}")
    changes = QuickEditForm(request.POST, organization=member.organization).changes()
    try:
        changed = services.update_tickets(tickets=tickets, actor=member, **changes)
    except (InvalidInput, Conflict) as error:
        raise type(error)(f"Nothing was changed. {error.message}") from error
    sentences = [_in_words(name, value, _named(changed)) for name, value in changes.items() if changed]
    if unchanged := len(tickets) - len(changed):
        sentences.append(f"{counted(unchanged, 'ticket')} needed no change.")
    messages.success(request, " ".join(sentences))
    return redirect_back(request, member.organization)


@form_page(Role.DEVELOPER)
def delete(request: HttpRequest, member: Membership) -> HttpResponse:
    tickets = access_tickets(member, (submitted(request) or request.GET).getlist("ticket"))
    if request.method != "POST":
        return render(request, "tickets/delete.html", {"deletion": services.plan_deletion(tickets)})
    deletion = services.delete_tickets(tickets=tickets, actor=member)
    subtasks = f" and {counted(len(deletion.subtasks), 'subtask')}" if deletion.subtasks else ""
    messages.success(request, f"Deleted {_named(deletion.tickets)}{subtasks}.")
    return redirect(deletion.tickets[0].parent or member.organization)
