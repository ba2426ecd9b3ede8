"""Checks a reply's claims against its own call, at the moment when it is applied."""

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply
from agents.gateway.models import Transcript
from agents.gateway.prompt import Prompt
from agents.runs.context import RunContext
from gitops.git.trees import Tree
from quality.gates.outputs import output_of
from quality.gates.sources import SentSources
from quality.gates.trail import Trail
from quality.review.drafts import Draft


def sent_for(reply: Reply) -> SentSources | None:
    """The transcript, and not the prompt, since the gateway masks a prompt and leaves parts out."""
    parts = Transcript.objects.filter(operation=reply.operation).values_list("parts", flat=True).first()
    return None if parts is None else SentSources.of(parts)


def _undone(ctx: RunContext, before: Tree, after: Tree) -> list[str]:
    """The files that a subtask puts back as they were before the earlier ones, unless its plan names them."""
    if not (ctx.ticket and ctx.ticket.parent_id):
        return []
    start = ctx.branch_start()
    changed = (one.path for one in before.differences(after) if one.path not in ctx.ticket.suggested_files)
    return [path for path in changed if start.entries.get(path) == after.entries.get(path)]


def trail_of(ctx: RunContext, activity: Activity, prompt: Prompt, reply: Reply, before: Tree, draft: Draft) -> Trail:
    key = ctx.ticket.key if ctx.ticket else ""
    output = output_of(
        before,
        draft.tree,
        draft.claims,
        sent_for(reply),
        step="" if activity == Activity.DOCS else f"{ctx.run.pk} {key}",
        ticket_key=key,
        undone=_undone(ctx, before, draft.tree) if activity == Activity.IMPLEMENT else [],
    )
    return Trail(outputs=[output])
