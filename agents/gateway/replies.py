"""Replies that need no call: stored for a step, cached from another run, or recorded for the sample project."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from agents.gateway.models import CacheHit, Operation, Run, StoredReply
from agents.gateway.tool_calls import ToolCall
from quad.models import Membership


@dataclass(frozen=True)
class Reply:
    text: str
    # For a reply from the cache, the operation that first paid for it.
    operation: Operation
    calls: tuple[ToolCall, ...] = ()
    thinking: dict[str, Any] = field(default_factory=dict)
    author: str = ""

    @property
    def is_cut_off(self) -> bool:
        return self.operation.state == Operation.State.CUT_OFF

    @property
    def is_recorded(self) -> bool:
        return self.operation.is_recorded


def stored_reply(run: Run, step: str) -> Reply | None:
    stored = StoredReply.objects.filter(run=run, step=step).select_related("operation").first()
    if stored is None:
        return None
    extras = json.loads(stored.extras)
    calls = tuple(ToolCall(**call) for call in extras.pop("calls", []))
    return Reply(stored.text, stored.operation, calls, **extras)


def store_reply(run: Run, step: str, reply: Reply, cache_key: str = "") -> None:
    """If a worker that had stalled answers the same step, the first reply stands."""
    is_reusable = reply.text.strip() and not reply.is_cut_off
    fields = {"operation": reply.operation, "text": reply.text, "cache_key": cache_key if is_reusable else ""}
    extras = json.dumps({"calls": list(map(asdict, reply.calls)), "thinking": reply.thinking, "author": reply.author})
    StoredReply.objects.get_or_create(run=run, step=step, defaults=fields | {"extras": extras})


def reuse_cached(run: Run, step: str, cache_key: str, member: Membership | None) -> Reply | None:
    cached = StoredReply.objects.filter(cache_key=cache_key).exclude(cache_key="").select_related("operation").last()
    if cached is None:
        return None
    reply = Reply(cached.text, cached.operation)
    store_reply(run, step, reply)
    CacheHit.objects.create(
        organization_id=reply.operation.organization_id,
        operation=reply.operation,
        member=member,
        ticket=run.ticket,
        saved_usd=reply.operation.cost_usd,
    )
    return reply


def discard(reply: Reply) -> None:
    """Keep the cache from serving a reply that could not be used."""
    StoredReply.objects.filter(operation=reply.operation).update(cache_key="")
