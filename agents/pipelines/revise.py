"""New revisions that a model writes: for a reviewer's comments, or on a base that has moved."""

from functools import partial

from agents.context.brief import brief
from agents.context.parts import diff_parts, request_of, ticket_part
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part
from agents.loop.conversation import Conversation
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.pipelines.line_comments import comment_parts, earlier_comment_parts, unresolved_comments
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.comments import placed_comments
from gitops.changes.services import Base
from gitops.models import Change, LineComment
from quad.jobs.running import RunningJob
from quality.evidence.services import evidence_for
from quality.review.bases import current_base
from quality.review.drafts import Draft
from quality.review.unsent_text import REQUEST, forget_text


def _begin(job: RunningJob, change: Change, *, base: Base | None) -> RunContext:
    ticket = change.tickets.first()
    request = request_of(ticket) if ticket else change.title
    return RunContext.begin(
        job, change.repository, request, ticket=ticket, choose_base=lambda: base or current_base(change)
    )


def _task(ctx: RunContext, change: Change, earlier: Draft, heading: str) -> list[Part]:
    goal = ticket_part(ctx.ticket) if ctx.ticket else Part(f"# The task\n{change.title}", "ticket")
    return [goal, Part(heading, "instructions"), *diff_parts(ctx, Base.of(change).tree(), earlier.tree)]


def revise(job: RunningJob, change: Change, message: str) -> Change:
    ctx, earlier = _begin(job, change, base=Base.of(change)), Draft.of(change)
    if "comments" not in ctx.run.pins:  # One that comes while the job is paused has not been sent.
        ctx.pin("comments", [placed.comment.pk for placed in unresolved_comments(change)])
    comments = [placed for placed in placed_comments(change) if placed.comment.pk in ctx.run.pins["comments"]]
    task = [
        *_task(ctx, change, earlier, "# The change so far"),
        Part(render_prompt("revise", message=message), "review"),
        *comment_parts(comments),
    ]
    named = [*(placed.path for placed in comments if placed.file), *change.files.values_list("path", flat=True)]
    query = "\n".join([ctx.request, message, *(placed.comment.body for placed in comments)])
    opening = partial(brief, ctx, earlier.tree, task, named=named, query=query)
    conversation = Conversation(ctx, "revise", Activity.FIX, opening, earlier.tree)
    draft = earlier.then(conversation.work(), "After review:")
    note = f"Changes requested by {job.actor}. {message}".strip()
    draft = prove_and_fix(ctx, draft, conversation, renamed=evidence_for(change).renamed)
    revision = submit_run(ctx, draft, change.title, previous=change, note=note)
    with job.writing():
        LineComment.objects.filter(pk__in=ctx.run.pins["comments"]).update(is_resolved=True, answered_in=revision)
        forget_text(change=change, actor=job.actor, fields=[REQUEST])
    return revision


def regenerate(job: RunningJob, change: Change) -> Change:
    ctx = _begin(job, change, base=None)
    task = [*_task(ctx, change, Draft.of(change), render_prompt("regenerate")), *earlier_comment_parts(change)]
    tree, named = ctx.base.tree(), change.files.values_list("path", flat=True)
    conversation = Conversation(
        ctx, "implement", Activity.IMPLEMENT, partial(brief, ctx, tree, task, named=named), tree
    )
    draft = prove_and_fix(ctx, conversation.work(), conversation)
    return submit_run(ctx, draft, change.title, previous=change, note=f"Regenerated on {ctx.base.commit[:10]}.")
