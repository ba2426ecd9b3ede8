"""What a reviewer has typed and not sent yet. It outlasts a reload, a refusal and a new revision."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet

from gitops.changes.revisions import revisions_up_to
from gitops.models import Change
from quad.core.text import require_within_text_limit, storable
from quad.models import Membership, Role
from quality.review.models import UnsentReview

SUGGESTED = ("commit_subject", "commit_body", "branch_name", "pull_request_title", "pull_request_body")
REQUEST = "message"  # What should change.
FIELDS = (*SUGGESTED, "override_reason", REQUEST)


class Typed(NamedTuple):
    text: str
    revision: int  # The one that it was typed on.


def _rows(change: Change, member: Membership) -> QuerySet[UnsentReview]:
    return UnsentReview.objects.filter(user=member.user, change__in=revisions_up_to(change))


def unsent_text(change: Change, member: Membership) -> dict[str, Typed]:
    rows = _rows(change, member).annotate(revision=F("change__revision")).order_by("revision")
    return {name: Typed(text, row.revision) for row in rows for name, text in row.typed.items()}


@transaction.atomic
def keep_text(*, change: Change, actor: Membership, typed: Mapping[str, str]) -> None:
    actor.require(Role.DEVELOPER)
    kept = {name: storable(typed[name]).replace("\r\n", "\n") for name in FIELDS if name in typed}
    require_within_text_limit("".join(kept.values()), "text")
    row, _ = UnsentReview.objects.select_for_update().get_or_create(change=change, user=actor.user)
    row.typed |= kept
    row.save(update_fields=["typed"])


@transaction.atomic
def forget_text(*, change: Change, actor: Membership, fields: Collection[str]) -> None:
    for row in _rows(change, actor).select_for_update():
        row.typed = {name: text for name, text in row.typed.items() if name not in fields}
        row.save(update_fields=["typed"])
