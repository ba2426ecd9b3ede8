"""New revisions that a model writes: for a reviewer's comments, or on a base that has moved."""

from functools import partial

from agents.context.brief import brief
from agents.context.parts import diff_parts, masked_lines, request_of, ticket_part
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part
from agents.loop.conversation import Conversation
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.diffs import FileDiff
from gitops.changes.services import Base
from gitops.models import Change, LineComment
from quad.jobs.running import RunningJob
from quality.evidence.services import evidence_for
from quality.review.bases import current_base
from quality.review.drafts import Draft


def _begin(job: RunningJob, change: Change, *, base: Base | None) -> RunContext:
    ticket = change.tickets.first()
    request = request_of(ticket) if ticket else change.title
    return RunContext.begin(
        job, change.repository, request, ticket=ticket, choose_base=lambda: base or current_base(change)
    )


def _task(ctx: RunContext, change: Change, earlier: Draft, heading: str) -> list[Part]:
    goal = ticket_part(ctx.ticket) if ctx.ticket else Part(f"# The task\n{change.title}", "ticket")
    return [goal, Part(heading, "instructions"), *diff_parts(ctx, Base.of(change).tree(), earlier.tree)]


def _comment_parts(comment: LineComment) -> list[Part]:
    diff = FileDiff(comment.file)
    lines = diff.new_lines if comment.side == LineComment.Side.NEW else diff.old_lines
    quoted = "".join(masked_lines(comment.file.path, lines)[comment.line - 1 : comment.line]).strip()
    return [
        Part(render_prompt("line_comment", comment=comment), "review", comment.file.path),
        Part(f"That line reads: {quoted}", "thread", comment.file.path),
    ]


def revise(job: RunningJob, change: Change, message: str) -> Change:
    ctx, earlier = _begin(job, change, base=Base.of(change)), Draft.of(change)
    comments = list(LineComment.objects.filter(file__change=change).select_related("file"))
    task = [
        *_task(ctx, change, earlier, "# The change so far"),
        Part(render_prompt("revise", message=message), "review"),
        *(part for comment in comments for part in _comment_parts(comment)),
    ]
    named = [file.path for file in (*(comment.file for comment in comments), *change.files.only("path", "change"))]
    query = "\n".join([ctx.request, message, *(comment.body for comment in comments)])
    opening = partial(brief, ctx, earlier.tree, task, named=named, query=query)
    conversation = Conversation(ctx, "revise", Activity.FIX, opening, earlier.tree)
    draft = earlier.then(conversation.work(), "After review:")
    note = f"Changes requested by {job.actor}. {message}".strip()
    draft = prove_and_fix(ctx, draft, conversation, renamed=evidence_for(change).renamed)
    return submit_run(ctx, draft, change.title, previous=change, note=note)


def regenerate(job: RunningJob, change: Change) -> Change:
    ctx = _begin(job, change, base=None)
    task = _task(ctx, change, Draft.of(change), render_prompt("regenerate"))
    tree, named = ctx.base.tree(), change.files.values_list("path", flat=True)
    conversation = Conversation(
        ctx, "implement", Activity.IMPLEMENT, partial(brief, ctx, tree, task, named=named), tree
    )
    draft = prove_and_fix(ctx, conversation.work(), conversation)
    return submit_run(ctx, draft, change.title, previous=change, note=f"Written again on {ctx.base.commit[:10]}.")
