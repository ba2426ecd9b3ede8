"""A ticket's plan: its subtasks, in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction

from quad.core.errors import InvalidInput
from quad.core.text import one_line
from quad.models import Membership, Role
from tickets.models import CLOSED, Ticket
from tickets.services.editing import create_subtask, family_of, lock, update_ticket


def has_open_subtasks(ticket: Ticket, *, besides: Iterable[Ticket] = ()) -> bool:
    return ticket.subtasks.exclude(status__in=CLOSED).exclude(pk__in=[other.pk for other in besides]).exists()


@transaction.atomic
def reorder_subtask(*, subtask: Ticket, actor: Membership, by: int) -> None:
    actor.require(Role.DEVELOPER)
    siblings = family_of(subtask)[1:]
    if subtask not in siblings:
        raise InvalidInput(f"{subtask.key} is not a subtask.")
    place = siblings.index(subtask)
    siblings.insert(max(place + by, 0), siblings.pop(place))
    for order, sibling in enumerate(siblings, 1):
        sibling.order = order
    Ticket.objects.bulk_update(siblings, ["order"])


@dataclass(frozen=True)
class PlannedStep:
    title: str
    description: str
    layers: list[str]
    suggested_files: list[str]


@transaction.atomic
def replace_plan(*, ticket: Ticket, steps: Sequence[PlannedStep]) -> list[Ticket]:
    """Make the subtasks match the steps, and return the new ones. What a person has touched stays as it is."""
    lock(ticket)
    existing = list(ticket.subtasks.all())
    by_title: dict[str, Ticket] = {}
    for subtask in existing:
        earlier_titles = subtask.history.filter(field="title").values_list("old_value", flat=True)
        by_title |= {title.casefold(): subtask for title in (*earlier_titles, subtask.title)}
    matches = [by_title.get(one_line(step.title).casefold()) for step in steps]
    spare = [subtask for subtask in existing if subtask.is_proposal and subtask not in matches]
    planned, created = [], []
    for step, match in zip(steps, matches, strict=True):
        subtask_for_step = match or (spare.pop(0) if spare else None)
        if subtask_for_step is None:
            subtask_for_step = create_subtask(parent=ticket, actor=None, is_proposal=True, **vars(step))
            created.append(subtask_for_step)
        elif subtask_for_step.is_proposal:
            update_ticket(ticket=subtask_for_step, actor=None, **vars(step))
        planned.append(subtask_for_step)
    Ticket.objects.filter(pk__in=[subtask.pk for subtask in spare]).delete()
    kept = [subtask for subtask in existing if subtask not in planned and subtask not in spare]
    for order, subtask in enumerate(dict.fromkeys([*kept, *planned]), 1):
        Ticket.objects.filter(pk=subtask.pk).update(order=order)
    return created
