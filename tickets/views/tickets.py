from collections import defaultdict
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Q, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.models import Change
from quad.core.errors import InvalidInput, QuadError
from quad.core.request_cache import request_cache
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, redirect_back, submitted
from tickets import services
from tickets.filters import TicketFilter
from tickets.forms import TicketForm
from tickets.models import Status, Ticket
from tickets.selectors.access import access_ticket

CARDS_PER_COLUMN = 20


def _subtask_progress(tickets: list[Ticket]) -> dict[int | None, Any]:
    counts = Ticket.objects.filter(parent__in=[ticket.pk for ticket in tickets]).order_by().values("parent")
    rows = counts.annotate(total=Count("pk"), done=Count("pk", filter=Q(status=Status.DONE)))
    return defaultdict(lambda: None, {row["parent"]: row for row in rows})


@page
def board(request: HttpRequest, member: Membership) -> HttpResponse:
    filters = TicketFilter(request.GET, organization=member.organization)
    found = filters.find(parent=None)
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
    return render(request, "tickets/board.html", context)


@page
def ticket_list(request: HttpRequest, member: Membership) -> HttpResponse:
    filters = TicketFilter(request.GET, organization=member.organization)
    found = filters.find().page(request.GET.get("page", ""))
    others = {name: value for name, value in filters.chosen.items() if name != "label"}
    label_url = "?" + urlencode(others | {"label": ""})
    return render(request, "tickets/list.html", {"filters": filters, "page": found, "label_url": label_url})


def _detail_page(request: HttpRequest, ticket: Ticket, **context: Any) -> HttpResponse:
    prefetch_related_objects([ticket], "subtasks")
    activity: list[Any] = [*ticket.comments.select_related("author"), *ticket.history.select_related("author")]
    shown = {
        "ticket": ticket,
        "subtasks": ticket.subtasks.all(),
        "parts": ticket.parts.values("key", "title"),
        "activity": sorted(activity, key=lambda entry: entry.created_at),
        "pull_requests": ticket.pull_requests.select_related("repository__organization"),
        "statuses": Status.choices,
    }
    return render(request, "tickets/detail.html", shown | context)


@page
@request_cache()
def detail(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    return _detail_page(request, access_ticket(member, key))


@form_page(Role.DEVELOPER)
def new(request: HttpRequest, member: Membership) -> HttpResponse:
    form = TicketForm(submitted(request), organization=member.organization)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(services.create_ticket(actor=member, **form.cleaned_data))
    has_repository = member.organization.repositories.exists()
    return render(request, "tickets/form.html", {"form": form, "has_repository": has_repository})


@form_page(Role.DEVELOPER)
def edit(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    form = TicketForm(submitted(request), organization=member.organization, ticket=ticket)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(services.update_ticket(ticket=ticket, actor=member, **form.cleaned_data))
    return render(request, "tickets/form.html", {"form": form, "ticket": ticket, "has_repository": True})


@action(Role.DEVELOPER)
def move(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, status = access_ticket(member, key), request.POST.get("status")
    if status not in Status.values:
        raise InvalidInput(f"Choose one of these statuses: {', '.join(Status.values)}.")
    services.update_ticket(ticket=ticket, actor=member, status=status)
    return redirect_back(request, ticket)


@action(Role.DEVELOPER)
def comment(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, body = access_ticket(member, key), request.POST.get("body", "")
    try:
        services.add_comment(ticket=ticket, actor=member, body=body)
    except QuadError as error:
        return _detail_page(request, ticket, draft=body, comment_problem=error.message)
    return redirect(f"{ticket.get_absolute_url()}#comment")


@action(Role.DEVELOPER)
def add_subtask(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    services.create_subtask(parent=ticket, actor=member, title=request.POST.get("title", ""))
    return redirect(ticket)


@action(Role.DEVELOPER)
def reorder(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    subtask = access_ticket(member, key)
    services.reorder_subtask(subtask=subtask, actor=member, by=-1 if "earlier" in request.POST else 1)
    return redirect_back(request, subtask)


@action(Role.DEVELOPER)
def remove(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    subtask = access_ticket(member, key)
    services.delete_ticket(ticket=subtask, actor=member)
    return redirect(subtask.parent or member.organization)
