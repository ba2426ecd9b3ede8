"""Other open changes that touch the same files."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db.models import Q

from gitops.models import Change, ChangeFile, PullRequest, Repository
from tickets.models import Ticket

MAX_OVERLAPS = 5


@dataclass(frozen=True)
class Overlap:
    change: Change
    paths: list[str]

    @property
    def name(self) -> str:
        return " ".join([*(ticket.key for ticket in self.change.tickets.all()), f"“{self.change.title}”"])


def find_overlaps(
    repository: Repository, paths: Collection[str], *, ticket: Ticket | None, branch: str, own: Iterable[Change]
) -> list[Overlap]:
    """A change is open until it is rejected or replaced or, once approved, for as long as its pull request is.

    Changes that are meant to stack are left out: those in `own`, of the same ticket, or on the `branch` built upon.
    """
    under_review = repository.pull_requests.filter(state=PullRequest.State.OPEN).exclude(head_branch=branch)
    others = repository.changes.filter(
        Q(state__in=[Change.State.PROPOSED, Change.State.STALE, Change.State.PUSHING])
        | Q(state=Change.State.APPROVED, approval__branch__in=under_review.values("head_branch"))
    ).exclude(pk__in=[change.pk for change in own])
    if ticket:
        top = ticket.parent_id or ticket.pk
        others = others.exclude(tickets__in=Ticket.objects.filter(Q(pk=top) | Q(parent=top)))
    files = ChangeFile.objects.filter(Q(path__in=paths) | Q(old_path__in=paths), change__in=others)
    shared = defaultdict(list)
    for change_id, path, old_path in files.values_list("change_id", "path", "old_path"):
        shared[change_id].append(path if path in paths else old_path)
    found = repository.changes.filter(pk__in=shared).prefetch_related("tickets")[:MAX_OVERLAPS]
    return [Overlap(change, shared[change.pk]) for change in found]
