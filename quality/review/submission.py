"""Every change, whoever or whatever wrote it, comes to review through here."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from gitops.changes.diffs import undoes_a_hunk
from gitops.changes.services import (
    OPEN,
    Base,
    close_change,
    files_between,
    mark_stale,
    pending_chain,
    propose,
    store_change,
)
from gitops.models import Change, ChangeFile
from quad.core.text import storable_json
from quad.jobs.models import Job
from quad.models import Membership
from quality.gates.checks import GateInput
from quality.gates.outputs import output_of
from quality.gates.removals import removal_of
from quality.gates.services import store_outcomes
from quality.gates.trail import Trail
from quality.review.bases import pending_changes
from quality.review.drafts import Draft
from quality.review.models import Suggestion
from quality.validation.services import validate_and_store
from tickets.models import Ticket
from tickets.services import family_of, record_history

# Sent with `change` and `job` for a job's first proposal, but not for a revision that a reviewer is waiting for.
ready_for_review = Signal()


@dataclass(frozen=True)
class Origin:
    """What the job that wrote a change knows about it."""

    job: Job | None = None
    covered_ticket_ids: list[int] | None = None
    fix_loop: dict[str, Any] = field(default_factory=dict)
    included_change_ids: Sequence[str] = ()


def _attach(change: Change, ticket: Ticket, actor: Membership, origin: Origin, *, by_hand: bool) -> None:
    """Link the change to its ticket, and keep the family's live changes in one chain."""
    for included in Change.objects.filter(pk__in=origin.included_change_ids, state__in=OPEN):
        close_change(included, Change.State.SUPERSEDED, f"The change for all of {ticket.key} includes it.")
    out_of_chain = pending_changes(family_of(ticket)).exclude(
        pk__in=[earlier.pk for earlier in pending_chain(change.parent)]
    )
    mark_stale(out_of_chain, f"It was written without the newer change for {ticket.key}.")
    ticket.changes.add(change)
    Ticket.objects.filter(pk=ticket.pk).update(is_proposal=False)
    if by_hand:
        record_history(ticket, actor, f"made revision {change.revision} of the change")
    else:
        record_history(ticket, None, f"proposed revision {change.revision} of the change, at {actor}'s request")


def _trail(base: Base, draft: Draft, actor: Membership, previous: Change | None, *, is_a_models: bool) -> Trail:
    """A revision keeps its requester, and an edit by hand does not wipe out what the gates found before it."""
    trail, earlier = draft.trail, Trail(**previous.suggestion.trail) if previous else None
    if earlier and not trail.outputs:
        trail = earlier.then(trail)
    elif is_a_models and not trail.outputs:  # It did not come through the agent loop, so no citation was checked.
        trail = trail.then(Trail(outputs=[output_of(base.tree(), draft.tree, draft.claims, None, step="whole")]))
    return trail.then(Trail(requesters=earlier.requesters if earlier else [actor.user_id]))


def _after_a_persons_edit(draft: Draft, previous: Change, files: list[ChangeFile]) -> Draft:
    """Nothing tells which of a model's sentences went with a dropped hunk, so all of them go."""
    earlier = list(previous.files.all())
    removed = {file.old_path for file in files if removal_of(file)}
    removed -= {file.old_path for file in earlier if removal_of(file)}
    is_cut = bool(draft.trail.outputs) and undoes_a_hunk(earlier, files)
    draft = replace(draft, trail=draft.trail.then(Trail(removed_by_hand=sorted(removed), is_cut=is_cut)))
    return replace(draft, explanation="", validation_steps=(), commit_message="") if is_cut else draft


def submit_change(
    base: Base,
    draft: Draft,
    title: str,
    *,
    actor: Membership,
    ticket: Ticket | None = None,
    previous: Change | None = None,
    note: str = "",
    origin: Origin | None = None,
    by_hand: bool = False,
    writing: Callable[[], AbstractContextManager[None]] = transaction.atomic,
) -> Change:
    """Validate, gate and store the draft. It replaces `previous`, or else the ticket's open change.

    `by_hand` means that what is new in it is no model's work.
    """
    if by_hand and previous and Base.of(previous) == base:
        draft = _after_a_persons_edit(draft, previous, files_between(base.tree(), draft.tree))
    proposal = propose(base, draft.tree, draft.described(title))
    validate_and_store(base.repository, base.tree(), draft.tree)
    ticket = ticket or (previous.tickets.first() if previous else None)
    origin = origin or Origin()
    trail = _trail(base, draft, actor, previous, is_a_models=not by_hand)
    outcomes = GateInput(base, proposal.files, trail, ticket, previous).outcomes()
    with writing():
        if ticket:
            Ticket.objects.select_for_update(no_key=True).get(pk=ticket.parent_id or ticket.pk)
            previous = previous or ticket.changes.filter(state__in=OPEN).first()
        change = store_change(proposal, by=actor.user, previous=previous, note=note)
        Suggestion.objects.create(
            change=change,
            job=origin.job,
            covered_ticket_ids=origin.covered_ticket_ids,
            fix_loop=origin.fix_loop,
            claims=draft.claims,
            derived_from=sorted(draft.seen),
            is_recorded=draft.is_recorded,
            trail=storable_json(trail.model_dump(mode="json")),
        )
        store_outcomes(change, outcomes)
        if ticket:
            _attach(change, ticket, actor, origin, by_hand=by_hand)
    return change
