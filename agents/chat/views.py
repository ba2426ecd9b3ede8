"""The chat page. Its thread panel works on its own too: `{% fragment "agents:chat_panel" repository.name %}`."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse, StreamingHttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from agents.chat.mentions import MAX_COMPLETIONS, complete_mention
from agents.chat.models import ChatMessage, Conversation
from agents.chat.rendering import html_as_it_grows, show
from agents.chat.selections import read_selection
from agents.chat.tasks import delete_conversation, resume_answer, send_message, stop_answer
from agents.chat.threads import access_answer, access_conversation, conversations_of
from agents.gateway.activities import Tier
from agents.gateway.providers import has_provider
from gitops.changes.services import Base
from gitops.drafts.services import access_draft, paths_of
from gitops.models import Repository
from gitops.repositories.access import access_repository
from quad.core.errors import InvalidInput, NotFound
from quad.models import Membership, Role
from quad.web.pages import action, form_page, page
from tickets.selectors.access import access_ticket

LISTED_THREADS = 60
SHOWN_MESSAGES = 60


def _is_scripted(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def _panel(request: HttpRequest, member: Membership, conversation: Conversation) -> dict[str, Any]:
    newest = ChatMessage.objects.filter(conversation_id=conversation.pk).reverse()
    shown = show(conversation, newest if "all" in request.GET else newest[:SHOWN_MESSAGES])
    return {
        "conversation": conversation,
        "shown": shown,
        "tiers": Tier.choices,
        "has_provider": has_provider(member.organization),
    }


def _page(request: HttpRequest, member: Membership, conversation: Conversation | None) -> HttpResponse:
    threads = conversations_of(member)
    context = {
        "threads": threads.filter(started_by=member.user)[:LISTED_THREADS],
        "team_threads": threads.exclude(started_by=member.user)[: LISTED_THREADS // 3],
        "repositories": member.organization.repositories.active(),
        **(_panel(request, member, conversation) if conversation else {}),
    }
    return render(request, "agents/chat/page.html", context)


@page
def chat(request: HttpRequest, member: Membership) -> HttpResponse:
    """A new thread, on the repository of the member's last one. For a ticket, its latest thread unless `new` is set."""
    if key := request.GET.get("ticket"):
        ticket = access_ticket(member, key)
        if "new" not in request.GET and (
            latest := conversations_of(member).filter(ticket=ticket, repository=ticket.repository_id).first()
        ):
            return redirect(latest)
        return _page(request, member, Conversation(repository=ticket.repository, ticket=ticket))
    if name := request.GET.get("repository"):
        return _page(request, member, Conversation(repository=access_repository(member, name)))
    last = conversations_of(member).filter(started_by=member.user, repository__archived_at=None).first()
    repository = last.repository if last else member.organization.repositories.active().first()
    return _page(request, member, Conversation(repository=repository) if repository else None)


@page
def thread(request: HttpRequest, member: Membership, conversation_id: UUID) -> HttpResponse:
    return _page(request, member, access_conversation(member, conversation_id))


def _render_panel(request: HttpRequest, member: Membership, conversation: Conversation) -> HttpResponse:
    """The new thread, unless `thread` names one about the same code."""
    with suppress(ValueError):
        threads = conversations_of(member).filter(repository=conversation.repository, draft=conversation.draft)
        conversation = threads.filter(pk=UUID(request.GET.get("thread", ""))).first() or conversation
    return render(request, "agents/chat/panel.html", _panel(request, member, conversation))


@page
def panel(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    return _render_panel(request, member, Conversation(repository=access_repository(member, repository)))


def _thread_on_draft(member: Membership, draft_id: UUID) -> Conversation:
    draft = access_draft(member, draft_id)
    return Conversation(repository=draft.repository, draft=draft, is_private=True)


@form_page(Role.DEVELOPER)
def draft_panel(request: HttpRequest, member: Membership, draft_id: UUID) -> HttpResponse:
    return _render_panel(request, member, _thread_on_draft(member, draft_id))


@action(Role.DEVELOPER)
def start_on_draft(request: HttpRequest, member: Membership, draft_id: UUID) -> HttpResponse:
    return _send(request, member, _thread_on_draft(member, draft_id))


@action(Role.DEVELOPER)
def start(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    ticket = access_ticket(member, key) if (key := request.POST.get("ticket")) else None
    return _send(request, member, Conversation(repository=access_repository(member, repository), ticket=ticket))


@action(Role.DEVELOPER)
def send(request: HttpRequest, member: Membership, conversation_id: UUID) -> HttpResponse:
    return _send(request, member, access_conversation(member, conversation_id))


def _send(request: HttpRequest, member: Membership, conversation: Conversation) -> HttpResponse:
    tier, text = request.POST.get("tier", ""), request.POST.get("message", "")
    if tier and tier not in Tier.values:
        raise InvalidInput(f"There is no such tier. Choose one of {', '.join(Tier.values)}.")
    sent = send_message(
        conversation=conversation,
        actor=member,
        text=text,
        tier=Tier(tier) if tier else None,
        selection=read_selection(request.POST),
    )
    if not _is_scripted(request):
        return redirect(conversation)
    shown = show(conversation, conversation.messages.filter(pk__in=[message.pk for message in sent]))
    return render(request, "agents/chat/sent.html", {"conversation": conversation, "shown": shown})


@page
def answer_events(request: HttpRequest, member: Membership, message_id: UUID) -> StreamingHttpResponse:
    answer = access_answer(member, message_id)
    if answer.job_id is None:
        raise NotFound("This answer's job is no longer kept.")
    conversation = answer.conversation
    context = {
        "org": member.organization,
        "member": member,
        "csrf_token": get_token(request),
        "conversation": conversation,
    }

    def render_answer() -> tuple[str, bool]:
        for one in show(conversation, ChatMessage.objects.filter(pk=answer.pk)):
            job = one.message.job
            return render_to_string("agents/chat/answer.html", context | {"one": one}), bool(job and job.is_working)
        return "", False

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    events = html_as_it_grows(answer.job_id, render_answer)
    return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)


def _after_acting_on(request: HttpRequest, answer: ChatMessage) -> HttpResponse:
    if not _is_scripted(request):
        return redirect(answer.conversation)
    [one] = show(answer.conversation, ChatMessage.objects.filter(pk=answer.pk))
    return render(request, "agents/chat/answer.html", {"one": one, "conversation": answer.conversation})


@action(Role.DEVELOPER)
def stop(request: HttpRequest, member: Membership, message_id: UUID) -> HttpResponse:
    answer = access_answer(member, message_id)
    stop_answer(answer=answer, actor=member)
    return _after_acting_on(request, answer)


@action(Role.DEVELOPER)
def resume(request: HttpRequest, member: Membership, message_id: UUID) -> HttpResponse:
    answer = access_answer(member, message_id)
    resume_answer(answer=answer, actor=member, reply=request.POST.get("answer", ""))
    return _after_acting_on(request, answer)


@action(Role.DEVELOPER)
def delete(request: HttpRequest, member: Membership, conversation_id: UUID) -> HttpResponse:
    delete_conversation(conversation=access_conversation(member, conversation_id), actor=member)
    return redirect("agents:chat", member.organization.slug)


def _completions(request: HttpRequest, repository: Repository, paths: Iterable[str]) -> JsonResponse:
    closest = complete_mention(request.GET.get("q", "")[:200], paths, 4 * MAX_COMPLETIONS)
    allowed = [path for path in closest if not repository.path_rules.never_send(path)]
    return JsonResponse({"paths": allowed[:MAX_COMPLETIONS]})


@page
def files(request: HttpRequest, member: Membership, repository: str) -> JsonResponse:
    """Completions for a mention."""
    found = access_repository(member, repository)
    return _completions(request, found, Base.head_of(found).tree() if found.head_commit else ())


@form_page(Role.DEVELOPER)
def draft_files(request: HttpRequest, member: Membership, draft_id: UUID) -> JsonResponse:
    draft = access_draft(member, draft_id)
    return _completions(request, draft.repository, paths_of(draft))
