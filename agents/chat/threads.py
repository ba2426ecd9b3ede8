"""Thread look-ups, partial answers, and the change that a thread is revising."""

from uuid import UUID

from django.db.models import Q, QuerySet

from agents.chat.models import ChatMessage, Conversation
from agents.chat.replies import words_before_json
from gitops.models import Change
from quad.core.errors import NotFound
from quad.jobs.models import JobEvent
from quad.models import Membership


def conversations_of(member: Membership) -> QuerySet[Conversation]:
    """A thread belongs to the team, as its tickets and its code do, unless it is about someone's draft."""
    is_readable = Q(is_private=False) | Q(started_by=member.user)
    conversations = Conversation.objects.filter(is_readable, repository__organization=member.organization)
    return conversations.select_related("repository__organization", "ticket")


def access_conversation(member: Membership, conversation_id: UUID) -> Conversation:
    conversation = conversations_of(member).filter(pk=conversation_id).first()
    if conversation is None:
        raise NotFound(f"Your organization has no conversation with the id {conversation_id}.")
    return conversation


def access_answer(member: Membership, message_id: UUID) -> ChatMessage:
    messages = ChatMessage.objects.filter(conversation__in=conversations_of(member))
    answers = messages.filter(role=ChatMessage.Role.ASSISTANT).select_related("conversation__repository__organization")
    answer = answers.filter(pk=message_id).first()
    if answer is None:
        raise NotFound("That message is gone. Its thread may have been deleted.")
    return answer


def streamed_text(job_id: UUID) -> str:
    pieces: list[str] = []
    events = JobEvent.objects.filter(job_id=job_id).exclude(kind=JobEvent.Kind.STEP)
    for kind, piece in events.values_list("kind", "message"):
        if kind == JobEvent.Kind.RESET:
            pieces.clear()
        pieces.append(piece)
    return "".join(pieces)


def save_partial_answer(answer: ChatMessage) -> None:
    if answer.job_id:
        unfinished = ChatMessage.objects.filter(pk=answer.pk, is_complete=False)
        unfinished.update(text=words_before_json(streamed_text(answer.job_id)))


def revisable_change(conversation: Conversation) -> Change | None:
    """The change that a further edit would revise: the ticket's or else the thread's, while it awaits review."""
    if conversation.ticket:
        return conversation.ticket.changes.filter(state=Change.State.PROPOSED).first()
    change = Change.objects.filter(chat_messages__conversation=conversation).first()
    while change and change.state == Change.State.SUPERSEDED:
        change = change.revisions.first()
    return change if change and change.state == Change.State.PROPOSED else None
