"""Replies that are played back for the sample project's tickets, and for nothing else."""

import functools
import json
from importlib import resources
from typing import Any

import yaml

from agents.gateway.models import Run
from tickets.models import Ticket


@functools.cache
def sample_tickets() -> list[dict[str, Any]]:
    return list(yaml.safe_load((resources.files("agents") / "setup/demo/tickets.yaml").read_text(encoding="utf-8")))


def _all_subtasks_at_once(subtasks: dict[str, Any]) -> dict[str, Any]:
    diffs = [replies["implement"][-1] for replies in subtasks.values()]
    files = [file for diff in diffs for file in diff["files"]]
    return {
        "files": files,
        "explanation": " ".join(diff["explanation"] for diff in diffs),
        "decisions": [decision for diff in diffs for decision in diff["decisions"]],
        "confidence": {name: value for diff in diffs for name, value in diff["confidence"].items()},
    }


def _conversations(ticket: Ticket) -> dict[str, list[Any]]:
    """Nothing once the ticket has been reworded, since the recording would no longer answer it."""
    top = ticket.parent or ticket
    samples = sample_tickets() if ticket.repository.is_sample else []
    sample = next(
        (s for s in samples if (s["title"], s["description"].strip()) == (top.title, top.description.strip())), None
    )
    if sample is None:
        return {}
    subtasks = sample.get("subtasks", {})
    if ticket.parent:
        return dict(subtasks.get(ticket.title, {}))
    readings = [turn for replies in subtasks.values() for turn in replies["implement"][:-1]]
    return {"implement": [*readings, _all_subtasks_at_once(subtasks)], **sample["replies"]}


def has_recordings(ticket: Ticket) -> bool:
    return bool(_conversations(ticket))


def recorded_reply(run: Run, activity: str, step: str) -> str | None:
    """A pipeline's steps are named TICKET:CONVERSATION:ROUND:TURN; see `RunContext.ask`."""
    if run.repository is None or not run.repository.is_sample or step.count(":") != 3:
        return None
    key, name, _, turn = step.split(":")
    ticket = run.repository.tickets.filter(key=key).first()
    turns = _conversations(ticket).get(name, []) if ticket else []
    return json.dumps(turns[int(turn)], indent=1) if turn.isdecimal() and int(turn) < len(turns) else None
