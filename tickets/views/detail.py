"""A ticket's page, with its comments and subtasks."""

from typing import Any
from urllib.parse import quote

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from quad.core.errors import QuadError
from quad.core.request_cache import request_cache
from quad.models import Membership, Role
from quad.web.pages import action, page, redirect_back
from tickets import services
from tickets.forms import members_of
from tickets.models import Attachment, Priority, Status, Ticket, TicketType
from tickets.selectors.access import access_comment, access_ticket
from tickets.selectors.labels import label_counts, suggested_labels
from tickets.selectors.references import references_in, suggested_mentions
from tickets.views.attachments import upload_limits


def _needs_preview(attachment: Attachment, ticket: Ticket) -> bool:
    """Not an image that the description already shows."""
    endings = (f"/{attachment.pk})", f"]({quote(attachment.name)})")
    return attachment.is_image and not any(ending in ticket.description for ending in endings)


def _ticket_page(request: HttpRequest, member: Membership, ticket: Ticket, **context: Any) -> HttpResponse:
    prefetch_related_objects([ticket], "subtasks")
    comments, people = list(ticket.comments.select_related("author")), list(members_of(member.organization))
    activity: list[Any] = [*comments, *ticket.history.select_related("author")]
    files = Attachment.objects.filter(ticket__in=filter(None, [ticket.parent, ticket]))
    with_parents = sorted(files, key=lambda attachment: attachment.ticket_id == ticket.pk)
    texts = [ticket.description, *(comment.body for comment in comments)]
    assignees = dict.fromkeys(filter(None, [*people, ticket.assignee]))
    shown = {
        "ticket": ticket,
        "subtasks": ticket.subtasks.all(),
        "parts": ticket.parts.values("key", "title"),
        "activity": sorted(activity, key=lambda entry: entry.created_at),
        "attachments": [(file, _needs_preview(file, ticket)) for file in with_parents if file.ticket_id == ticket.pk],
        "references": references_in(texts, member.organization, people, with_parents),
        "pull_requests": ticket.pull_requests.select_related("repository__organization"),
        "statuses": Status.choices,
        "priorities": Priority.choices,
        "types": TicketType.choices,
        "assignees": [("", "Unassigned"), *((person.pk, person) for person in assignees)],
        "labels": suggested_labels(label_counts(member.organization)) if member.is_developer else [],
        "mentions": suggested_mentions(people),
        "uploads": upload_limits(),
    }
    return render(request, "tickets/detail.html", shown | context)


@page
@request_cache()
def show(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    return _ticket_page(request, member, access_ticket(member, key))


@action(Role.DEVELOPER)
def add_comment(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, body = access_ticket(member, key), request.POST.get("body", "")
    try:
        services.add_comment(ticket=ticket, actor=member, body=body)
    except QuadError as error:
        return _ticket_page(request, member, ticket, draft=body, comment_problem=error.message)
    return redirect(f"{ticket.get_absolute_url()}#comment")


@action(Role.DEVELOPER)
def edit_comment(request: HttpRequest, member: Membership, ticket_comment_id: int) -> HttpResponse:
    comment = access_comment(member, ticket_comment_id)
    services.edit_comment(comment=comment, actor=member, body=request.POST.get("body", ""))
    return redirect(comment)


@action(Role.DEVELOPER)
def delete_comment(request: HttpRequest, member: Membership, ticket_comment_id: int) -> HttpResponse:
    comment = access_comment(member, ticket_comment_id)
    services.delete_comment(comment=comment, actor=member)
    return redirect(comment.ticket)


@action(Role.DEVELOPER)
def add_subtask(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    services.create_subtask(parent=ticket, actor=member, title=request.POST.get("title", ""))
    return redirect(ticket)


@action(Role.DEVELOPER)
def reorder_subtask(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    subtask = access_ticket(member, key)
    services.reorder_subtask(subtask=subtask, actor=member, by=-1 if "earlier" in request.POST else 1)
    return redirect_back(request, subtask)
