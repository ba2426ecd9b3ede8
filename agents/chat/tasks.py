"""What a person can do in chat, and the job that answers."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.chat.models import ChatMessage, Conversation
from agents.chat.pipeline import take_turn, title_from
from agents.chat.selections import Selection
from agents.chat.threads import access_answer, save_partial_answer
from agents.gateway.activities import Activity, Tier
from agents.gateway.routing import plan_route
from quad.accounts import audit
from quad.core.errors import Conflict, InvalidInput, NotFound
from quad.core.text import require_within_text_limit, storable
from quad.jobs.models import UNFINISHED, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import cancel_job, resume_job, start_job
from quad.models import Membership, Role
from quality.review.results import describe_change


@job_kind("agents.chat", Queue.INTERACTIVE)
def answer_job(job: RunningJob) -> dict[str, Any]:
    return _answer(job)


@job_kind("agents.chat_in_editor", Queue.INTERACTIVE, is_private=True)
def private_answer_job(job: RunningJob) -> dict[str, Any]:
    return _answer(job)


def _answer(job: RunningJob) -> dict[str, Any]:
    answer = access_answer(job.actor, job.arguments["message_id"])
    take_turn(job, answer)
    assert answer.operation is not None
    return {
        "conversation_id": answer.conversation_id,
        "message_id": answer.pk,
        "url": answer.conversation.get_absolute_url(),
        "content": answer.text,
        "warnings": answer.warnings,
        "tier": answer.operation.tier,
        "model": answer.operation.model_name,
        "operation_id": answer.operation.pk,
        "is_cut_off": answer.operation.state == answer.operation.State.CUT_OFF,
        "cost_usd": float(answer.cost_usd),
        "change_id": answer.change_id,
        "change": describe_change(answer.change) if answer.change else None,
    }


def _newest_message(conversation: Conversation) -> ChatMessage | None:
    """Locks the thread until the transaction ends."""
    if not Conversation.objects.filter(pk=conversation.pk).update(updated_at=timezone.now()):
        raise NotFound("This thread has been deleted. Start a new one.")
    return conversation.messages.select_related("job").last()


@transaction.atomic
def send_message(
    *,
    conversation: Conversation,
    actor: Membership,
    text: str,
    tier: Tier | None = None,
    selection: Selection | None = None,
) -> tuple[ChatMessage, ChatMessage]:
    """Return the message and the answer that is about to be written. What would be refused later is refused now.

    A new conversation is stored here, with its first message, so there are no empty threads.
    """
    require_within_text_limit(text, "message")
    if not (text := storable(text).replace("\r\n", "\n").strip()):
        raise InvalidInput("The message is empty. Write something first.")
    conversation.repository.require_active()
    conversation.require_ticket_in_repository()
    if conversation.is_private:
        conversation.require_draft()
    route = plan_route(
        actor.organization, actor, Activity.CHAT, request=text, ticket=conversation.ticket, override=tier
    )
    if conversation._state.adding:
        conversation.title, conversation.started_by = title_from(text), actor.user
        conversation.save()
    newest = _newest_message(conversation)
    if newest and newest.is_being_written:
        raise Conflict("The last message is still being answered. Wait for it, or stop it.", code="still_answering")

    position, in_thread = newest.position if newest else 0, {"conversation": conversation}
    question = ChatMessage(
        position=position + 1,
        role=ChatMessage.Role.USER,
        author=actor.user,
        text=text,
        selection=selection,
        **in_thread,
    )
    answer = ChatMessage(position=position + 2, role=ChatMessage.Role.ASSISTANT, **in_thread)
    kind, title = answer_job, f"Answer “{title_from(text)}”"
    if conversation.is_private:
        kind, title = private_answer_job, "Answer in the editor's chat"
    arguments: dict[str, Any] = {
        "message_id": answer.pk,
        "tier": tier,
        "context_tokens": route.candidates[0].model.context_tokens,
    }
    answer.job = start_job(kind, by=actor, title=title, subject=conversation.job_subject, **arguments)
    ChatMessage.objects.bulk_create([question, answer])
    return question, answer


@transaction.atomic
def stop_answer(*, answer: ChatMessage, actor: Membership) -> None:
    """Stopping what has just ended is no error."""
    if answer.job:
        try:
            cancel_job(job=answer.job, actor=actor)
        except Conflict:
            return
        save_partial_answer(answer)


def resume_answer(*, answer: ChatMessage, actor: Membership, reply: str = "") -> None:
    """Try again after a failure or a Stop, or go on where the job has asked a question."""
    if answer.job is None:
        raise Conflict("This answer is too old to go on with. Send the message again.")
    resume_job(job=answer.job, actor=actor, answer=reply)


@transaction.atomic
def delete_conversation(*, conversation: Conversation, actor: Membership) -> None:
    """Its changes stay, and so do its calls in the operation log."""
    actor.require(Role.DEVELOPER if conversation.started_by_id == actor.user_id else Role.MAINTAINER)
    for job in actor.organization.jobs.filter(subject=conversation.job_subject, state__in=UNFINISHED):
        cancel_job(job=job, actor=actor)
    title = "A private thread" if conversation.is_private else conversation.title
    audit.record(actor, "Deleted a chat thread", conversation.repository, title)
    conversation.delete()
