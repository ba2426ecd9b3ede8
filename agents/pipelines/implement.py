"""From a ticket to a change that awaits review."""

from collections.abc import Callable
from dataclasses import replace

from agents.context.brief import brief
from agents.context.gates import earlier_step_parts
from agents.context.parts import request_of, ticket_part
from agents.gateway.activities import Activity
from agents.gateway.prompt import Prompt
from agents.loop.conversation import Conversation, NothingChanged
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.pipelines.gates.pauses import accept_split, has_answer, wait_for_context, wait_for_size
from agents.pipelines.gates.screening import TicketConversation, screening_parts
from agents.pipelines.line_comments import waiting_comment_parts
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.services import Base, files_between, pending_chain
from gitops.git.trees import Tree
from gitops.models import Change
from quad.core.errors import Conflict
from quad.jobs.running import RunningJob
from quality.evidence.test_tampering import RedAttempt
from quality.gates import checks
from quality.gates.assessments import Readiness
from quality.gates.checks import GateInput
from quality.gates.size import Choice
from quality.review.bases import base_for, pending_changes, tickets_covered_by, unmerged_approvals
from quality.review.drafts import Draft
from tickets.models import CLOSED, Status, Ticket
from tickets.services import family_of, start_work

MAX_EARLIER_FILES = 8


def implement(job: RunningJob, ticket: Ticket) -> Change:
    ctx = _begin(job, ticket, lambda: base_for(ticket))
    _wait_for_people(ctx, ticket)
    if has_answer(ctx, "size") and Readiness.of(ticket).assessment.choice == Choice.SPLIT:
        return implement_all(job, ticket)
    conversation = _conversation(ctx, ticket, Draft(ctx.base.tree()))
    draft = prove_and_fix(ctx, conversation.work(), conversation)
    return submit_run(ctx, draft, ticket.title)


def implement_all(job: RunningJob, ticket: Ticket) -> Change:
    """Stack the subtasks, keeping what has been written for any of them, and offer the whole for one review."""
    written = pending_chain(pending_changes(ticket.subtasks.all()).first())
    ctx = _begin(job, ticket, lambda: Base.of(written[0]) if written else base_for(ticket))
    accept_split(ctx, ticket)
    wait_for_context(ctx, ticket)
    if "to write" not in ctx.run.pins:  # Pinned like the base, since reviews go on while a job is paused.
        ctx.pin("covers", [subtask.pk for subtask in ticket.subtasks.exclude(status=Status.CANCELLED)])
        ctx.pin("kept", [str(change.pk) for change in written])
        ctx.pin("to write", [subtask.pk for subtask in _unwritten(ticket, written)])

    draft = Draft(ctx.base.tree())
    kept = Change.objects.filter(pk__in=ctx.run.pins["kept"])
    rejected = kept.filter(state=Change.State.REJECTED)
    if cancelled := ticket.subtasks.filter(status=Status.CANCELLED, changes__in=rejected).first():
        raise Conflict(f"This job builds on {cancelled.key}, which has been cancelled. Press Implement all again.")
    for change in kept.reverse():
        draft = draft.then(Draft.of(change), f"{change.title}.")
    subtasks = list(ticket.subtasks.filter(pk__in=ctx.run.pins["to write"]))
    last: Conversation | None = None
    red_attempts: list[RedAttempt] = []
    for number, subtask in enumerate(subtasks, 1):
        if _skip_if_cancelled(ctx, subtask):
            continue
        job.report(f"Subtask {number} of {len(subtasks)}: {subtask.title}")
        conversation = _conversation(replace(ctx, ticket=subtask, request=request_of(subtask)), subtask, draft)
        conversation.red_attempts = red_attempts  # One list, since all the subtasks are verified together.
        if step := _write_subtask(ctx, subtask, conversation):
            draft, last = draft.then(step, f"{subtask.title}."), conversation
        if conversation.was_stopped:
            ctx = _stop_at(ctx, subtask, "at a person's request", left=subtasks[number - (step is None) :])
            break
        if subtasks[number:] and _has_drifted(ctx, subtask, draft):
            ctx = _stop_at(ctx, subtask, "at a major departure from the plan", left=subtasks[number:])
            break
    if draft.tree == ctx.base.tree():
        raise Conflict("No subtask has anything left to write. Add one, or open the pull request.", code="no_change")
    draft = prove_and_fix(ctx, replace(draft, commit_message=""), last)
    return submit_run(ctx, draft, (ctx.ticket or ticket).title)


def _wait_for_people(ctx: RunContext, ticket: Ticket) -> None:
    if ticket.parent_id:
        accept_split(ctx, ticket)
    else:
        wait_for_size(ctx, ticket, Choice.WHOLE)
    wait_for_context(ctx, ticket)


def _has_drifted(ctx: RunContext, subtask: Ticket, draft: Draft) -> bool:
    """Significantly, and in this very step: a person who goes on after an earlier stop has seen that drift."""
    drift = checks.drift(GateInput(ctx.base, files_between(ctx.base.tree(), draft.tree), draft.trail, subtask))
    departures = drift.details.get("departures", [])
    return drift.blocks and any(row["is_significant"] and row["step"] == subtask.key for row in departures)


def _stop_at(ctx: RunContext, subtask: Ticket, why: str, left: list[Ticket]) -> RunContext:
    """What is written goes to review as this subtask's change, so the next "Implement all" goes on from it."""
    ctx.job.report(f"Stopped {why} in {subtask.key}, with {len(left)} still to write")
    ctx.pin("covers", sorted(set(ctx.run.pins["covers"]) - {unwritten.pk for unwritten in left}))
    return replace(ctx, ticket=subtask, request=request_of(subtask))


def _begin(job: RunningJob, ticket: Ticket, choose_base: Callable[[], Base]) -> RunContext:
    ctx = RunContext.begin(job, ticket.repository, request_of(ticket), ticket=ticket, choose_base=choose_base)
    if "covers" not in ctx.run.pins:
        ctx.pin("covers", [subtask.pk for subtask in ticket.subtasks.exclude(status=Status.CANCELLED)])
    return ctx


def _unwritten(ticket: Ticket, written: list[Change]) -> list[Ticket]:
    approved = [approval.change for approval in unmerged_approvals(family_of(ticket))]
    covered = {pk for change in (*approved, *written) for pk in tickets_covered_by(change)}
    return list(ticket.subtasks.exclude(status__in=CLOSED).exclude(pk__in=covered))


def _skip_if_cancelled(ctx: RunContext, subtask: Ticket) -> bool:
    """A person may cancel it while the earlier ones are being written."""
    subtask.refresh_from_db(fields=["status"])
    if subtask.status == Status.CANCELLED:
        ctx.pin("covers", [pk for pk in ctx.run.pins["covers"] if pk != subtask.pk])
        ctx.job.report(f"Skipped {subtask.key}, which has been cancelled")
    return subtask.status == Status.CANCELLED


def _write_subtask(ctx: RunContext, subtask: Ticket, conversation: Conversation) -> Draft | None:
    if ctx.run.pins.get(f"{subtask.key} is empty"):
        return None
    start_work(ticket=subtask, actor=ctx.job.actor)
    try:
        return conversation.work()
    except NothingChanged:
        if not conversation.was_stopped:
            ctx.pin(f"{subtask.key} is empty", True)
            ctx.job.report(f"The model found nothing to change for {subtask.key}")
        return None


def _conversation(ctx: RunContext, ticket: Ticket, so_far: Draft) -> Conversation:
    return TicketConversation(
        ctx, "implement", Activity.IMPLEMENT, lambda: _brief(ctx, ticket, so_far), so_far.tree, ticket=ticket
    )


def _brief(ctx: RunContext, ticket: Ticket, so_far: Draft) -> Prompt:
    tree = so_far.tree
    plan = [step for step in family_of(ticket)[1:] if step.status != Status.CANCELLED or step == ticket]
    named = [path for source in ([ticket] if ticket.parent else [ticket, *plan]) for path in source.suggested_files]
    # What earlier subtasks wrote is what this one builds on.
    named += _written_since_the_branch_began(ctx, tree)
    query = f"{ctx.request}\n\n{request_of(ticket.parent)}" if ticket.parent else ctx.request
    task = [
        *earlier_step_parts(ctx, _earlier_steps(ctx, ticket), so_far),
        ticket_part(ticket, plan=plan, files=ticket.suggested_files),
        *screening_parts(ticket),
        *waiting_comment_parts(ticket),
    ]
    return brief(ctx, tree, task, named=named, query=query)


def _earlier_steps(ctx: RunContext, ticket: Ticket) -> list[Change]:
    approved = [approval.change for approval in unmerged_approvals(family_of(ticket))]
    return [*approved, *pending_chain(ctx.base.parent)]


def _written_since_the_branch_began(ctx: RunContext, tree: Tree) -> list[str]:
    differences = ctx.branch_start().differences(tree)
    return [difference.path for difference in differences if difference.new][:MAX_EARLIER_FILES]
