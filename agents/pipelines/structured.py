"""Asks a model for one JSON object, and sends a malformed one back with what was wrong."""

from collections.abc import Callable
from typing import TypeVar

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply, discard
from agents.gateway.prompt import Part, Prompt
from agents.pipelines.work import Work
from gitops.edits import EditRefused
from quad.errors import UnusableReply

T = TypeVar("T")

MOST_TRIES = 3
LONGEST_ECHO = 4000


def ask_for_object(
    work: Work, activity: Activity, prompt: Prompt, read: Callable[[str], T], *, cache: bool = False, name: str = ""
) -> tuple[T, Reply]:
    """`read` raises EditRefused with what the model should correct. Several asks in one job each need a `name`."""
    name = name or activity.value
    for turn in range(MOST_TRIES):
        reply = work.ask(name, turn, activity, prompt, cache=cache)
        try:
            return read(reply.text), reply
        except EditRefused as refusal:
            reason = "The reply was cut off at the length limit. Keep it short." if reply.is_cut_off else str(refusal)
        discard(reply)
        work.job.report(f"Refused the reply: {reason}")
        echo = Part(reply.text[:LONGEST_ECHO] or "(nothing)", "history", derived_from=prompt.paths)
        prompt = prompt.continued(echo, Part(f"{reason}\nSend the whole JSON object again.", "refusal"))
    work.start_afresh(name)
    raise UnusableReply(
        f"The model gave no usable {activity.label.lower()} in {MOST_TRIES} tries. Try again, or use a stronger "
        f"model.\nThe last problem: {reason}"
    )
