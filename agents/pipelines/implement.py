"""From a ticket to a change that awaits review."""

from collections.abc import Callable
from dataclasses import replace

from agents.gateway.activities import Activity
from agents.pipelines.bases import base_for, pending_chain, pending_changes, unmerged_approvals
from agents.pipelines.briefing import briefing, request_of, ticket_part
from agents.pipelines.fixing import prove_and_fix
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import NothingChanged, coding_instructions, write_code
from agents.review.submitting import submit_work
from gitops.changes import Base
from gitops.mirror import Mirror
from gitops.models import Change
from gitops.trees import Tree
from quad.errors import Conflict
from quad.jobs.running import RunningJob
from tickets.models import Status, Ticket
from tickets.services import family_of, start_work

MOST_EARLIER_FILES = 8


def implement(job: RunningJob, ticket: Ticket) -> Change:
    work = _begin(job, ticket, lambda: base_for(ticket))
    draft = _write(work, ticket, work.base.tree())
    draft = prove_and_fix(work, draft)
    return submit_work(work, draft, ticket.title)


def implement_all(job: RunningJob, ticket: Ticket) -> Change:
    """Stack the subtasks, keeping what has been written for any of them, and offer the whole for one review."""
    written = pending_chain(pending_changes(ticket.subtasks.all()).first())
    work = _begin(job, ticket, lambda: Base.of(written[0]) if written else base_for(ticket))
    if "to write" not in work.run.pins:  # Pinned like the base, since reviews go on while a job is paused.
        work.pin("kept", [str(change.pk) for change in written])
        work.pin("to write", [subtask.pk for subtask in _unwritten(ticket, written)])

    draft = Draft(work.base.tree())
    for change in Change.objects.filter(pk__in=work.run.pins["kept"]).reverse():
        draft = draft.then(Draft.of(change), f"{change.title}.")
    subtasks = ticket.subtasks.filter(pk__in=work.run.pins["to write"])
    for number, subtask in enumerate(subtasks, 1):
        job.report(f"Subtask {number} of {len(subtasks)}: {subtask.title}")
        draft = _add_subtask(work, subtask, draft)
    if draft.tree == work.base.tree():
        raise Conflict("No subtask has anything left to write. Add one, or open the pull request.", code="no_change")
    draft = prove_and_fix(work, replace(draft, commit_message=""))
    return submit_work(work, draft, ticket.title)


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
        step = _write(replace(work, ticket=subtask, request=request_of(subtask)), subtask, draft.tree)
    except NothingChanged:
        work.pin(f"{subtask.key} is empty", True)
        work.job.report(f"The model found nothing to change for {subtask.key}")
        return draft
    return draft.then(step, f"{subtask.title}.")


def _write(work: Work, ticket: Ticket, tree: Tree) -> Draft:
    plan = family_of(ticket)[1:]
    named = [path for source in ([ticket] if ticket.parent else [ticket, *plan]) for path in source.suggested_files]
    # What earlier subtasks wrote is what this one builds on.
    named += _written_since_the_branch_began(work, tree)
    query = f"{work.request}\n\n{request_of(ticket.parent)}" if ticket.parent else work.request
    task = [ticket_part(ticket, plan=plan, files=ticket.suggested_files)]
    prompt = briefing(work, tree, coding_instructions(work), task, named=named, query=query)
    return write_code(work, "implement", Activity.IMPLEMENT, prompt, tree)


def _written_since_the_branch_began(work: Work, tree: Tree) -> list[str]:
    mirror = Mirror(work.repository)
    fork = mirror.tree(mirror.merge_base(work.repository.head_commit, work.base.commit))
    return [difference.path for difference in fork.differences(tree) if difference.new][:MOST_EARLIER_FILES]
