"""Tools that read and write tickets."""

from functools import cache
from itertools import islice
from typing import Annotated, Any

from django.db import transaction
from django.db.models import TextChoices
from pydantic import Field, WithJsonSchema

from agents.mcp.calls import Caller
from agents.mcp.privacy import WITHHELD, Redactor, access_visible_ticket
from agents.mcp.tools.base import RepositoryName, Result, TicketKey, tool
from gitops.models import Change
from gitops.repositories.access import access_repository
from quad.core.errors import InvalidInput
from quad.jobs.models import UNFINISHED
from quad.models import Membership, Role, User
from quad.security.masking import loses_placeholder, restore
from tickets import services
from tickets.models import Priority, Status, Ticket, TicketType
from tickets.selectors.lists import MAX_WORDS, NEWEST_FIRST, matching

MAX_COMMENTS = 30


def _inline(choices: type[TextChoices]) -> WithJsonSchema:
    """Some clients cannot follow a reference in a schema."""
    return WithJsonSchema({"type": "string", "enum": choices.values})


StatusName = Annotated[Status, _inline(Status)]
TypeName = Annotated[TicketType, _inline(TicketType)]
PriorityName = Annotated[Priority, _inline(Priority)]
Title = Annotated[str, Field(max_length=250)]
Markdown = Annotated[str, Field(description="In Markdown.")]
Labels = Annotated[list[Annotated[str, Field(max_length=50)]], Field(max_length=50)]
Assignee = Annotated[str, Field(max_length=254, description='An email address, "me", or "" for nobody.')]


def _user_named(member: Membership, name: str) -> User | None:
    if name in ("", "me"):
        return member.user if name else None
    if found := member.organization.memberships.filter(user__email=User.normalize_username(name)).first():
        return found.user
    raise InvalidInput(f"assignee: {name} is not a member of your organization.")


def _given(caller: Caller, **fields: Any) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value is not None}
    return given | ({"assignee": _user_named(caller.member, given["assignee"])} if "assignee" in given else {})


def _summary(ticket: Ticket, redactor: Redactor) -> Result:
    return {
        "key": ticket.key,
        "repository": redactor.repository.name,
        "title": WITHHELD if redactor.hides(*ticket.derived_from) else redactor.masked(ticket.title),
        "ticket_type": ticket.ticket_type,
        "priority": ticket.priority,
        "status": ticket.status,
        "labels": redactor.masked(ticket.labels),
        "assignee": ticket.assignee and ticket.assignee.email,
    }


def _details(caller: Caller, ticket: Ticket) -> Result:
    redactor = Redactor(ticket.repository)
    # QUAD's own comments quote test output and models, and no hosted provider is shown them either.
    comments = ticket.comments.exclude(author=None).select_related("author").reverse()[:MAX_COMMENTS]
    changes = ticket.changes.exclude(state=Change.State.SUPERSEDED)
    jobs = ticket.organization.jobs.filter(subject=ticket.job_subject, kind="agents.implement", state__in=UNFINISHED)
    texts = {
        "description": ticket.description,
        "suggested_files": [path for path in ticket.suggested_files if not redactor.hides(path)],
        "comments": [{"author": str(comment.author), "body": comment.body} for comment in list(comments)[::-1]],
        "attachments": list(ticket.attachments.values_list("name", flat=True)),
    }
    return {
        **_summary(ticket, redactor),
        **redactor.masked(texts),
        "parent": ticket.parent and ticket.parent.key,
        "subtasks": [_summary(subtask, redactor) for subtask in ticket.subtasks.select_related("assignee")],
        "changes": [{"change_id": change.pk, "state": change.state} for change in changes],
        "job_id": jobs.values_list("pk", flat=True).first(),
        "url": caller.link(ticket.get_absolute_url()),
    }


def _matches_when_masked(ticket: Ticket, query: str, redactor: Redactor) -> bool:
    """Or a secret could be guessed letter by letter."""
    if query.upper() in ("", ticket.key, ticket.original_key.upper()):
        return True
    text = "\n".join(redactor.masked([ticket.title, ticket.description])).upper()
    return all(word in text for word in query.upper().split()[:MAX_WORDS])


@tool("List and search tickets")
def list_tickets(
    caller: Caller,
    repository: RepositoryName | None = None,
    query: Annotated[str, Field(max_length=200, description="A key, or words to look for.")] = "",
    status: StatusName | None = None,
    assignee: Assignee | None = None,
    limit: Annotated[int, Field(ge=1, le=100)] = 25,
    offset: Annotated[int, Field(ge=0, le=10_000)] = 0,
) -> Result:
    """Tickets and subtasks, the last changed first, without those that are archived."""
    chosen = access_repository(caller.member, repository) if repository else None
    tickets = caller.member.organization.tickets.filter(
        is_archived=False, **_given(caller, repository=chosen, status=status, assignee=assignee)
    )
    tickets = tickets if chosen else tickets.filter(repository__archived_at=None)
    query = query.strip()
    tickets = tickets.filter(matching(query)) if query else tickets.defer("description")
    redactor_of = cache(Redactor)
    ordered = tickets.select_related("repository", "assignee").order_by(*NEWEST_FIRST)
    # A withheld ticket is left out, since even a match would tell what it says.
    shown = (one for one in ordered.iterator(200) if not redactor_of(one.repository).hides(*one.derived_from))
    found = (one for one in shown if _matches_when_masked(one, query, redactor_of(one.repository)))
    page = list(islice(found, offset, offset + limit + 1))
    rows = [_summary(ticket, redactor_of(ticket.repository)) for ticket in page[:limit]]
    return {"tickets": rows, "next_offset": offset + limit if page[limit:] else None}


@tool("Read a ticket")
def get_ticket(caller: Caller, ticket: TicketKey) -> Result:
    """A ticket with its description, comments, subtasks and changes, and the job that is implementing it, if any."""
    return _details(caller, access_visible_ticket(caller.member, ticket))


@tool("Create a ticket", Role.DEVELOPER)
def create_ticket(
    caller: Caller,
    repository: RepositoryName,
    title: Title,
    description: Markdown = "",
    ticket_type: TypeName | None = None,
    priority: PriorityName | None = None,
    labels: Labels | None = None,
    assignee: Assignee | None = None,
    parent: TicketKey | None = None,
) -> Result:
    """Creates a ticket or, with `parent`, a subtask of one."""
    member, found = caller.member, access_repository(caller.member, repository)
    fields = _given(caller, ticket_type=ticket_type, priority=priority, labels=labels, assignee=assignee)
    fields |= {"title": title, "description": description}
    if not parent:
        return _details(caller, services.create_ticket(repository=found, actor=member, **fields))
    above = access_visible_ticket(member, parent)
    if above.repository != found:
        raise InvalidInput(f"{above.key} belongs to {above.repository.name}, and so must its subtasks.")
    return _details(caller, services.create_subtask(parent=above, actor=member, **fields))


@tool("Edit a ticket", Role.DEVELOPER, is_destructive=True)
def update_ticket(
    caller: Caller,
    ticket: TicketKey,
    title: Title | None = None,
    description: Markdown | None = None,
    status: StatusName | None = None,
    ticket_type: TypeName | None = None,
    priority: PriorityName | None = None,
    labels: Labels | None = None,
    assignee: Assignee | None = None,
) -> Result:
    """Replaces the fields that are given, and leaves the others as they are."""
    found = access_visible_ticket(caller.member, ticket)
    fields = _given(caller, status=status, ticket_type=ticket_type, priority=priority, labels=labels, assignee=assignee)
    texts, redactor = _given(caller, title=title, description=description), Redactor(found.repository)
    # The agent read the text masked, and must not wipe out what it could not see.
    fields |= {name: restore(text, getattr(found, name), known=redactor.known) for name, text in texts.items()}
    with transaction.atomic():
        services.update_ticket(ticket=found, actor=caller.member, **fields)
        for name, text in texts.items():
            # A secret may be told only by the words around it. Moved away from them, it would be read back unmasked.
            if loses_placeholder(text, redactor.masked(getattr(found, name))):
                raise InvalidInput(f"{name}: This would expose a masked secret. Leave its line as it is, or remove it.")
    return _details(caller, found)


@tool("Comment on a ticket", Role.DEVELOPER)
def comment_on_ticket(caller: Caller, ticket: TicketKey, body: Markdown) -> Result:
    """Adds a comment, in the name of the person whose token this is."""
    found = access_visible_ticket(caller.member, ticket)
    services.add_comment(ticket=found, actor=caller.member, body=body)
    return {"key": found.key, "url": caller.link(found.get_absolute_url())}
