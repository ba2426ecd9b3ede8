"""Hands a run's result over for review."""

from dataclasses import replace

from agents.runs.context import RunContext
from gitops.models import Change
from quad.notifications.services import notify
from quality.gates.trail import Trail
from quality.review.drafts import Draft
from quality.review.submission import Origin, ready_for_review, submit_change


def submit_run(ctx: RunContext, draft: Draft, title: str, *, previous: Change | None = None, note: str = "") -> Change:
    """The last step of a pipeline. A job that resumes after it finds its change instead of storing a second."""
    if stored := Change.objects.filter(suggestion__job=ctx.job.row, tree=draft.tree.sha).first():
        return stored
    job, ticket = ctx.job, ctx.ticket
    draft = replace(draft, trail=draft.trail.then(Trail(dropped=job.arguments.get("departures", []))))
    pins = ctx.run.pins
    fix_loop = {name: pins[name] for name in ("attempts", "flags_between_attempts") if name in pins}
    change = submit_change(
        ctx.base,
        draft,
        title,
        actor=job.actor,
        ticket=ticket,
        previous=previous,
        note=note,
        origin=Origin(job.row, pins.get("covers"), fix_loop, pins.get("kept", [])),
        by_hand=not ctx.run.replies.exists(),
        writing=job.writing,
    )
    readers = job.organization.memberships.filter(user__in=[job.actor.user, ticket and ticket.assignee])
    notify(readers, f"Ready for review: {ticket or ctx.repository} {change.title}", change.get_absolute_url())
    for unread in job.row.instructions.filter(is_stop=False, read_at_step=""):
        job.report("This came too late for the agent. Send it with Request changes", style="quote", detail=unread.text)
    job.report("Ready for review", url=change.get_absolute_url())
    if previous is None:
        ready_for_review.send(Change, change=change, job=job)
    return change
