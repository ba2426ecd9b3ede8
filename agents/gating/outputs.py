"""Checks a reply's claims against its own call, at the moment when it is applied."""

from collections.abc import Mapping
from typing import Any

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply
from agents.gateway.models import Transcript
from agents.gateway.prompt import Prompt
from agents.pipelines.work import Draft, Work
from gitops.trees import Tree
from quality.gates.drift import read_departures
from quality.gates.signal import read_signal
from quality.gates.sources import Sent
from quality.gates.trail import Output, Trail

PEOPLES_WORDS = ("message", "review")  # What a comment quotes, and what QUAD wrote beside it, is "thread".


def sent_for(reply: Reply) -> Sent | None:
    """The transcript, and not the prompt, since the gateway masks a prompt and leaves parts out."""
    parts = Transcript.objects.filter(operation=reply.operation).values_list("parts", flat=True).first()
    return None if parts is None else Sent.of(parts)


def output_of(before: Tree, after: Tree, claims: Mapping[str, Any], sent: Sent | None, **place: Any) -> Output:
    differences = before.differences(after, find_renames=True)
    return Output(
        paths=sorted({path for one in differences for path in (one.path, one.old_path)}),
        deleted=[one.path for one in differences if one.new is None],
        signal=read_signal(claims, sent),
        departures=read_departures(claims.get("drift")),
        **place,
    )


def _undone(work: Work, before: Tree, after: Tree) -> list[str]:
    """The files that a subtask puts back as they were before the earlier ones, unless its plan names them."""
    if not (work.ticket and work.ticket.parent_id):
        return []
    start = work.branch_start()
    changed = (one.path for one in before.differences(after) if one.path not in work.ticket.suggested_files)
    return [path for path in changed if start.entries.get(path) == after.entries.get(path)]


def trail_of(work: Work, activity: Activity, prompt: Prompt, reply: Reply, before: Tree, draft: Draft) -> Trail:
    key = work.ticket.key if work.ticket else ""
    output = output_of(
        before,
        draft.tree,
        draft.claims,
        sent_for(reply),
        step="" if activity == Activity.DOCS else f"{work.run.pk} {key}",
        ticket_key=key,
        undone=_undone(work, before, draft.tree) if activity == Activity.IMPLEMENT else [],
    )
    return Trail(outputs=[output], asked=[part.text for part in prompt.parts if part.source in PEOPLES_WORDS])
