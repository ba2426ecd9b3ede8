"""From a ticket to a change that awaits review."""

from collections.abc import Callable
from dataclasses import replace

from agents.gateway.activities import Activity
from agents.gating.briefing import earlier_step_parts
from agents.gating.holding import accept_split, has_answer, wait_for_context, wait_for_size
from agents.gating.judging import Case
from agents.gating.screening import Screening
from agents.pipelines.bases import base_for, pending_chain, pending_changes, unmerged_approvals
from agents.pipelines.briefing import briefing, request_of, ticket_part
from agents.pipelines.fixing import prove_and_fix
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import NothingChanged, coding_instructions, write_code
from agents.review.submitting import submit_work
from gitops.changes import Base, files_between
from gitops.models import Change
from gitops.trees import Tree
from quad.errors import Conflict
from quad.jobs.running import RunningJob
from quality.gates.assessments import Readiness
from quality.gates.size import Choice
from tickets.models import Status, Ticket
from tickets.services import family_of, start_work

MOST_EARLIER_FILES = 8


def implement(job: RunningJob, ticket: Ticket) -> Change:
    work = _begin(job, ticket, lambda: base_for(ticket))
    _wait_for_people(work, ticket)
    if has_answer(work, "size") and Readiness.of(ticket).assessment.choice == Choice.SPLIT:
        return implement_all(job, ticket)
    draft = _write(work, ticket, Draft(work.base.tree()))
    draft = prove_and_fix(work, draft)
    return submit_work(work, draft, ticket.title)


def implement_all(job: RunningJob, ticket: Ticket) -> Change:
    """Stack the subtasks, keeping what has been written for any of them, and offer the whole for one review."""
    written = pending_chain(pending_changes(ticket.subtasks.all()).first())
    work = _begin(job, ticket, lambda: Base.of(written[0]) if written else base_for(ticket))
    accept_split(work, ticket)
    wait_for_context(work, ticket)
    if "to write" not in work.run.pins:  # Pinned like the base, since reviews go on while a job is paused.
        work.pin("covers", [subtask.pk for subtask in ticket.subtasks.all()])
        work.pin("kept", [str(change.pk) for change in written])
        work.pin("to write", [subtask.pk for subtask in _unwritten(ticket, written)])

    draft = Draft(work.base.tree())
    for change in Change.objects.filter(pk__in=work.run.pins["kept"]).reverse():
        draft = draft.then(Draft.of(change), f"{change.title}.")
    subtasks = list(ticket.subtasks.filter(pk__in=work.run.pins["to write"]))
    for number, subtask in enumerate(subtasks, 1):
        job.report(f"Subtask {number} of {len(subtasks)}: {subtask.title}")
        draft = _add_subtask(work, subtask, draft)
        if subtasks[number:] and _has_drifted(work, subtask, draft):
            work = _stop_at(work, subtask, left=subtasks[number:])
            break
    if draft.tree == work.base.tree():
        raise Conflict("No subtask has anything left to write. Add one, or open the pull request.", code="no_change")
    draft = prove_and_fix(work, replace(draft, commit_message=""))
    return submit_work(work, draft, (work.ticket or ticket).title)


def _wait_for_people(work: Work, ticket: Ticket) -> None:
    if ticket.parent_id:
        accept_split(work, ticket)
    else:
        wait_for_size(work, ticket, Choice.WHOLE)
    wait_for_context(work, ticket)


def _has_drifted(work: Work, subtask: Ticket, draft: Draft) -> bool:
    """Significantly, and in this very step: a person who goes on after an earlier stop has seen that drift."""
    drift = Case(work.base, files_between(work.base.tree(), draft.tree), draft.trail, subtask).drift()
    departures = drift.details.get("departures", [])
    return drift.blocks and any(row["is_significant"] and row["step"] == subtask.key for row in departures)


def _stop_at(work: Work, subtask: Ticket, left: list[Ticket]) -> Work:
    """What is written goes to review as this subtask's change, so the next "Implement all" goes on from it."""
    work.job.report(f"Stopped at significant drift in {subtask.key}, with {len(left)} still to write")
    work.pin("covers", sorted(set(work.run.pins["covers"]) - {unwritten.pk for unwritten in left}))
    return replace(work, ticket=subtask, request=request_of(subtask))


def _begin(job: RunningJob, ticket: Ticket, choose_base: Callable[[], Base]) -> Work:
    work = Work.begin(job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=choose_base)
    if "covers" not in work.run.pins:
        work.pin("covers", [subtask.pk for subtask in ticket.subtasks.all()])
    return work


def _tickets_covered_by(change: Change) -> set[int]:
    """Its own, and the subtasks that its ticket had when it was first written."""
    run = change.suggestion.run
    if change.previous and not (run and "covers" in run.pins):
        return _tickets_covered_by(change.previous)
    return {*change.tickets.values_list("pk", flat=True), *(run.pins.get("covers", []) if run else [])}


def _unwritten(ticket: Ticket, written: list[Change]) -> list[Ticket]:
    approved = [approval.change for approval in unmerged_approvals(family_of(ticket))]
    covered = {pk for change in (*approved, *written) for pk in _tickets_covered_by(change)}
    return list(ticket.subtasks.exclude(status=Status.DONE).exclude(pk__in=covered))


def _add_subtask(work: Work, subtask: Ticket, draft: Draft) -> Draft:
    if work.run.pins.get(f"{subtask.key} is empty"):
        return draft
    start_work(ticket=subtask, actor=work.job.actor)
    try:
        step = _write(replace(work, ticket=subtask, request=request_of(subtask)), subtask, draft)
    except NothingChanged:
        work.pin(f"{subtask.key} is empty", True)
        work.job.report(f"The model found nothing to change for {subtask.key}")
        return draft
    return draft.then(step, f"{subtask.title}.")


def _write(work: Work, ticket: Ticket, so_far: Draft) -> Draft:
    tree, plan = so_far.tree, family_of(ticket)[1:]
    named = [path for source in ([ticket] if ticket.parent else [ticket, *plan]) for path in source.suggested_files]
    # What earlier subtasks wrote is what this one builds on.
    named += _written_since_the_branch_began(work, tree)
    query = f"{work.request}\n\n{request_of(ticket.parent)}" if ticket.parent else work.request
    screening = Screening(work, ticket, "implement")
    task = [
        *earlier_step_parts(work, _earlier_steps(work, ticket), so_far),
        ticket_part(ticket, plan=plan, files=ticket.suggested_files),
        *screening.parts(),
    ]
    prompt = briefing(work, tree, coding_instructions(work), task, named=named, query=query)
    return write_code(work, "implement", Activity.IMPLEMENT, prompt, tree, screen=screening)


def _earlier_steps(work: Work, ticket: Ticket) -> list[Change]:
    approved = [approval.change for approval in unmerged_approvals(family_of(ticket))]
    return [*approved, *pending_chain(work.base.parent)]


def _written_since_the_branch_began(work: Work, tree: Tree) -> list[str]:
    differences = work.branch_start().differences(tree)
    return [difference.path for difference in differences if difference.new][:MOST_EARLIER_FILES]
