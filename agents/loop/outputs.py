"""Checks a model's claims against what it was really sent, at the moment when it hands its work over."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply
from agents.gateway.models import Transcript
from agents.gateway.prompt import Prompt
from agents.loop.replies import Turn
from agents.runs.context import RunContext
from gitops.edits.parsing.structured import read_structured
from gitops.git.trees import Tree
from quality.gates.outputs import output_of
from quality.gates.sources import SentSources
from quality.gates.trail import Trail
from quality.review.drafts import Draft


def sent_for(reply: Reply) -> SentSources | None:
    """The transcript, and not the prompt, since the gateway masks a prompt and leaves parts out."""
    parts = Transcript.objects.filter(operation=reply.operation).values_list("parts", flat=True).first()
    return None if parts is None else SentSources.of(parts)


def sent_in(prompt: Prompt) -> SentSources:
    """A conversation's prompt is sent whole. A command's output may quote any file that it or the command names."""
    rows = []
    for message in prompt.messages:
        for part in message.parts:
            paths = part.derived_from if part.source in ("output", "tests") else ()
            rows += [asdict(part) | {"role": message.role, "path": path} for path in (part.path, *paths)]
    return SentSources.of(rows)


def _undone(ctx: RunContext, before: Tree, after: Tree) -> list[str]:
    """The files that a subtask puts back as they were before the earlier ones, unless its plan names them."""
    if not (ctx.ticket and ctx.ticket.parent_id):
        return []
    start = ctx.branch_start()
    changed = (one.path for one in before.differences(after) if one.path not in ctx.ticket.suggested_files)
    return [path for path in changed if start.entries.get(path) == after.entries.get(path)]


def draft_of(
    ctx: RunContext,
    activity: Activity,
    prompt: Prompt,
    turns: Sequence[Turn],
    before: Tree,
    after: Tree,
    finish: dict[str, Any],
) -> Draft:
    said = read_structured(finish | {"files": []})
    claims = dict(said.extras)
    message = claims.pop("commit_message", "")
    draft = Draft(after, said.explanation, said.validation_steps, message if isinstance(message, str) else "", claims)
    key = ctx.ticket.key if ctx.ticket else ""
    output = output_of(
        before,
        after,
        claims,
        sent_in(prompt),
        step="" if activity == Activity.DOCS else f"{ctx.run.pk} {key}",
        ticket_key=key,
        undone=_undone(ctx, before, after) if activity == Activity.IMPLEMENT else [],
    )
    is_recorded = any(turn.reply.is_recorded for turn in turns)
    return replace(draft, seen=frozenset(prompt.paths), is_recorded=is_recorded, trail=Trail(outputs=[output]))
