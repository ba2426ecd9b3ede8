"""The board and the list."""

from collections import defaultdict
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gitops.models import Change
from quad.core.errors import InvalidInput
from quad.models import Membership, Role
from quad.web.pages import action, page, redirect_back
from tickets import services
from tickets.filters import TicketFilter
from tickets.models import Priority, Status, Ticket
from tickets.selectors.access import access_ticket

CARDS_PER_COLUMN = 20
CHOICES = {"statuses": Status.choices, "priorities": Priority.choices}


def _subtask_progress(tickets: list[Ticket]) -> dict[int | None, Any]:
    subtasks = Ticket.objects.filter(parent__in=[ticket.pk for ticket in tickets]).exclude(status=Status.CANCELLED)
    rows = (
        subtasks.order_by().values("parent").annotate(total=Count("pk"), done=Count("pk", filter=Q(status=Status.DONE)))
    )
    return defaultdict(lambda: None, {row["parent"]: row for row in rows})


@page
def board(request: HttpRequest, member: Membership) -> HttpResponse:
    filters = TicketFilter(request.GET, organization=member.organization)
    found = filters.for_board()
    totals, shown = found.totals(), found.columns(CARDS_PER_COLUMN)
    progress = _subtask_progress([ticket for column in shown.values() for ticket in column])
    waiting = Ticket.objects.filter(changes__state=Change.State.PROPOSED, organization=member.organization)
    to_review = {parent or own for parent, own in waiting.order_by().values_list("parent", "pk")}
    columns = [
        {
            "status": status,
            "cards": [(ticket, progress[ticket.pk], ticket.pk in to_review) for ticket in column],
            "total": len(column) if totals is None else totals.get(status, 0),
            "may_have_more": totals is None and len(column) == CARDS_PER_COLUMN,
        }
        for status, column in shown.items()
    ]
    context = {"filters": filters, "columns": columns, "has_tickets": any(shown.values())}
    return render(request, "tickets/board.html", context | CHOICES)


@page
def ticket_list(request: HttpRequest, member: Membership) -> HttpResponse:
    filters = TicketFilter(request.GET, organization=member.organization)
    others = {name: value for name, value in filters.chosen.items() if name != "label"}
    context = {
        "filters": filters,
        "page": filters.for_list().page(request.GET.get("page", "")),
        "label_url": "?" + urlencode(others | {"label": ""}),
        "is_archive": "archived" in filters.chosen,
    }
    return render(request, "tickets/list.html", context | CHOICES)


@action(Role.DEVELOPER)
def move_card(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, status, after = access_ticket(member, key), request.POST.get("status", ""), request.POST.get("after")
    if status not in Status.values:
        raise InvalidInput(f"Choose one of these statuses: {', '.join(Status.values)}.")
    services.move_card(
        ticket=ticket, actor=member, status=status, after=access_ticket(member, after) if after else None
    )
    return redirect_back(request, ticket)
