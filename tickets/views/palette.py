"""The entries of the command palette, for what has been typed into it."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from quad.core.text import one_line
from quad.models import Membership, Role
from quad.web.pages import page
from tickets.models import Ticket
from tickets.selectors.lists import TicketResults, matching, named_by

MAX_TICKETS, MAX_REPOSITORIES, MAX_SEARCH_LENGTH = 8, 5, 250
PAGES = (
    ("New ticket", "plus", "tickets:new", Role.DEVELOPER),
    ("Board", "board", "tickets:board", Role.VIEWER),
    ("Ticket list", "list", "tickets:list", Role.VIEWER),
    ("Inbox", "inbox", "inbox", Role.VIEWER),
    ("Pull requests", "pull", "gitops:pull_requests", Role.VIEWER),
    ("Code", "code", "gitops:repositories", Role.VIEWER),
    ("Chat", "chat", "agents:chat", Role.VIEWER),
    ("Quality", "shield", "quality:overview", Role.VIEWER),
    ("Usage", "chart", "agents:usage", Role.VIEWER),
    ("Import tickets", "download", "tickets:import", Role.DEVELOPER),
    ("Settings", "settings", "settings", Role.VIEWER),
    ("Your account", "key", "account", Role.VIEWER),
)


@dataclass(frozen=True)
class Entry:
    label: str
    icon: str
    url: str
    note: str = ""


def _url(member: Membership, name: str, *args: str, **query: str) -> str:
    return reverse(name, args=[member.organization.slug, *args]) + (f"?{urlencode(query)}" if query else "")


def _pages(member: Membership, search: str) -> list[Entry]:
    entries = [Entry(label, icon, _url(member, name)) for label, icon, name, need in PAGES if member.has_role(need)]
    entries.insert(1, Entry("My tickets", "people", _url(member, "tickets:list", assignee=member.user.email)))
    entries.append(Entry("Archived tickets", "archive", _url(member, "tickets:list", archived="true")))
    return [entry for entry in entries if all(word in entry.label.casefold() for word in search.casefold().split())]


def _repositories(member: Membership, search: str) -> list[Entry]:
    found = member.organization.repositories.active().filter(name__icontains=search)[:MAX_REPOSITORIES]
    return [Entry(one.name, "folder", _url(member, "gitops:repository", one.name), "Repository") for one in found]


def _entries_for(member: Membership, tickets: list[Ticket]) -> list[Entry]:
    return [
        Entry(
            f"{ticket.key} {ticket.title}",
            "file",
            _url(member, "tickets:detail", ticket.key),
            "Archived" if ticket.is_archived else ticket.get_status_display(),
        )
        for ticket in tickets
    ]


def _search(member: Membership, search: str) -> list[Entry]:
    named = named_by(search, member.organization)
    found = TicketResults(member.organization.tickets.filter(matching(search), is_archived=False), is_search=True)
    entries = [
        *_entries_for(member, named),
        *_pages(member, search),
        *_repositories(member, search),
        *_entries_for(member, [ticket for ticket in found.newest(MAX_TICKETS) if ticket not in named]),
        Entry(f"Search all tickets for “{search}”", "search", _url(member, "tickets:list", q=search)),
    ]
    if member.is_developer:
        entries.append(Entry(f"New ticket “{search}”", "plus", _url(member, "tickets:new", title=search)))
    return entries


@page
def entries(request: HttpRequest, member: Membership) -> HttpResponse:
    search = one_line(request.GET.get("q", ""))[:MAX_SEARCH_LENGTH]
    found = _search(member, search) if search else _pages(member, "")
    return render(request, "tickets/palette_entries.html", {"entries": found})
