"""Every change, whoever or whatever wrote it, comes to review through here."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from django.db import transaction
from django.dispatch import Signal

from agents.gateway.models import Run
from agents.gating.judging import Case
from agents.gating.outputs import output_of
from agents.pipelines.bases import pending_chain, pending_changes
from agents.pipelines.work import Draft, Work
from agents.review.models import Suggestion
from gitops.changes import OPEN, Base, close_change, mark_stale, propose, store_change
from gitops.models import Change
from quad.models import Membership
from quad.notifications import notify
from quad.text import storable_json
from quality.gates.services import store_outcomes
from quality.gates.trail import Trail
from quality.validation.services import validate_and_store
from tickets.models import Ticket
from tickets.services import family_of, record_history

# Sent with `change` and `job` for a job's first proposal, but not for a revision that a reviewer is waiting for.
ready_for_review = Signal()


def _attach(change: Change, ticket: Ticket, actor: Membership) -> None:
    """Link the change to its ticket, and keep the family's live changes in one chain."""
    run = change.suggestion.run
    for included in Change.objects.filter(pk__in=run.pins.get("kept", []) if run else [], state__in=OPEN):
        close_change(included, Change.State.SUPERSEDED, f"The change for all of {ticket.key} includes it.")
    out_of_chain = pending_changes(family_of(ticket)).exclude(
        pk__in=[earlier.pk for earlier in pending_chain(change.parent)]
    )
    mark_stale(out_of_chain, f"It was written without the newer change for {ticket.key}.")
    ticket.changes.add(change)
    Ticket.objects.filter(pk=ticket.pk).update(is_proposal=False)
    record_history(ticket, actor, f"proposed revision {change.revision} of the change")


def _trail(base: Base, draft: Draft, actor: Membership, previous: Change | None, *, is_a_models: bool) -> Trail:
    """A revision keeps its requester, and an edit by hand does not wipe out what the gates found before it."""
    trail, earlier = draft.trail, Trail(**previous.suggestion.trail) if previous else None
    if earlier and not trail.outputs:
        trail = earlier.then(trail)
    elif is_a_models and not trail.outputs:  # It did not come through `write_code`, so no citation was checked.
        trail = trail.then(Trail(outputs=[output_of(base.tree(), draft.tree, draft.claims, None, step="whole")]))
    return trail.then(
        Trail(asked=earlier.asked, requesters=earlier.requesters) if earlier else Trail(requesters=[actor.user_id])
    )


def submit_change(
    base: Base,
    draft: Draft,
    title: str,
    *,
    actor: Membership,
    ticket: Ticket | None = None,
    previous: Change | None = None,
    note: str = "",
    run: Run | None = None,
    by_hand: bool = False,
    writing: Callable[[], AbstractContextManager[None]] = transaction.atomic,
) -> Change:
    """Validate, gate and store the draft. It replaces `previous`, or else the ticket's open change.

    `by_hand` means that what is new in it is a person's own edit.
    """
    proposal = propose(base, draft.tree, draft.described(title))
    validate_and_store(base.repository, base.tree(), draft.tree)
    ticket = ticket or (previous.tickets.first() if previous else None)
    is_a_models = not by_hand and (run is None or run.replies.exists())
    trail = _trail(base, draft, actor, previous, is_a_models=is_a_models)
    outcomes = Case(base, proposal.files, trail, ticket).outcomes(replacing=previous)
    with writing():
        if ticket:
            Ticket.objects.select_for_update(no_key=True).get(pk=ticket.parent_id or ticket.pk)
            previous = previous or ticket.changes.filter(state__in=OPEN).first()
        change = store_change(proposal, by=actor.user, previous=previous, note=note)
        origin = {"claims": draft.claims, "derived_from": sorted(draft.seen), "is_recorded": draft.is_recorded}
        Suggestion.objects.create(change=change, run=run, trail=storable_json(trail.model_dump(mode="json")), **origin)
        store_outcomes(change, outcomes)
        if ticket:
            _attach(change, ticket, actor)
    return change


def submit_work(work: Work, draft: Draft, title: str, *, previous: Change | None = None, note: str = "") -> Change:
    """The last step of a pipeline. A job that resumes after it finds its change instead of storing a second."""
    if stored := Change.objects.filter(suggestion__run=work.run, tree=draft.tree.sha).first():
        return stored
    job, ticket = work.job, work.ticket
    # The gates read a ticket themselves, and a change's title may be a model's own words.
    if work.request and not any(work.request.startswith(known.title) for known in (ticket, previous) if known):
        draft = replace(draft, trail=draft.trail.then(Trail(asked=[work.request])))
    change = submit_change(
        work.base,
        draft,
        title,
        actor=job.actor,
        ticket=ticket,
        previous=previous,
        note=note,
        run=work.run,
        writing=job.writing,
    )
    readers = job.organization.memberships.filter(user__in=[job.actor.user, ticket and ticket.assignee])
    notify(readers, f"Ready for review: {ticket or work.repository} {change.title}", change.get_absolute_url())
    job.report("Ready for review", url=change.get_absolute_url())
    if previous is None:
        ready_for_review.send(Change, change=change, job=job)
    return change
