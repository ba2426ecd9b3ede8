"""From a ticket to a change that awaits review."""

from dataclasses import replace

from agents.gateway.activities import Activity
from agents.pipelines.bases import base_beneath, base_for, pending_changes, unmerged_approvals
from agents.pipelines.briefing import briefing, request_of, ticket_part
from agents.pipelines.fixing import prove_and_fix
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import NothingChanged, coding_instructions, write_code
from agents.review.submitting import submit_work
from gitops.mirror import Mirror
from gitops.models import Change
from gitops.trees import Tree
from quad.errors import Conflict
from quad.jobs.running import RunningJob
from tickets.models import Status, Ticket
from tickets.services import family_of, start_work

MOST_EARLIER_FILES = 8


def implement(job: RunningJob, ticket: Ticket) -> Change:
    work = Work.begin(job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=lambda: base_for(ticket))
    draft = _write(work, ticket, work.base.tree())
    draft = prove_and_fix(work, draft)
    return submit_work(work, draft, ticket.title)


def implement_all(job: RunningJob, ticket: Ticket) -> Change:
    """Stack the subtasks, keeping what has been written for any of them, and offer the whole for one review."""
    subtasks = list(ticket.subtasks.all())
    written = list(pending_changes(subtasks))

    work = Work.begin(
        job,
        ticket.repository,
        request_of(ticket),
        ticket=ticket,
        choose_base=lambda: base_beneath(written[0]) if written else base_for(ticket),
    )
    draft = Draft(work.base.tree())
    for change in reversed(written):
        draft = draft.then(Draft.of(change), f"{change.title}.")
    for number, subtask in enumerate(subtasks, 1):
        if subtask.status != Status.DONE and not pending_changes([subtask]) and not unmerged_approvals([subtask]):
            job.report(f"Subtask {number} of {len(subtasks)}: {subtask.title}")
            draft = _add_subtask(work, subtask, draft)
    if draft.tree == work.base.tree():
        raise Conflict("No subtask has anything left to write. Open the pull request instead.", code="no_change")
    draft = prove_and_fix(work, replace(draft, commit_message=""))
    return submit_work(work, draft, ticket.title)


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
