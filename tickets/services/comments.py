"""Comments on tickets."""

from django.db import transaction
from django.utils import timezone

from quad.core.errors import Forbidden, InvalidInput
from quad.core.text import require_within_text_limit, storable
from quad.models import Membership, Role
from tickets.models import Comment, Ticket
from tickets.services.editing import user_of
from tickets.services.history import record_history
from tickets.services.mentions import notify_mentioned


def _tidy(body: str) -> str:
    require_within_text_limit(body, "comment")
    if not body.strip():
        raise InvalidInput("Write something first.")
    return storable(body).replace("\r\n", "\n")


@transaction.atomic
def add_comment(*, ticket: Ticket, actor: Membership | None, body: str) -> Comment:
    comment = Comment.objects.create(ticket=ticket, author=user_of(actor), body=_tidy(body))
    Ticket.objects.filter(pk=ticket.pk).update(is_proposal=False)
    notify_mentioned(ticket=ticket, actor=actor, text=comment.body, url=comment.get_absolute_url())
    return comment


@transaction.atomic
def edit_comment(*, comment: Comment, actor: Membership, body: str) -> None:
    actor.require(Role.DEVELOPER)
    if comment.author_id != actor.user_id:
        raise Forbidden("Only the person who wrote a comment can edit it.")
    earlier, comment.body = comment.body, _tidy(body)
    if comment.body != earlier:
        comment.edited_at = timezone.now()
        comment.save(update_fields=["body", "edited_at"])
        url = comment.get_absolute_url()
        notify_mentioned(ticket=comment.ticket, actor=actor, text=comment.body, url=url, earlier=earlier)


@transaction.atomic
def delete_comment(*, comment: Comment, actor: Membership) -> None:
    actor.require(Role.DEVELOPER)
    if comment.author_id != actor.user_id and not actor.is_maintainer:
        raise Forbidden("Only the person who wrote a comment, or a maintainer, can delete it.")
    whose = "their comment" if comment.author_id == actor.user_id else f"a comment by {comment.author or 'QUAD'}"
    record_history(comment.ticket, actor, f"deleted {whose}")
    comment.delete()
