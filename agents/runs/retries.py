"""Asks a model, reads its reply, and sends an unusable one back with what was wrong."""

from collections.abc import Callable
from typing import Any, TypeVar

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply, discard
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.edits import EditRefused
from gitops.git.trees import Tree
from gitops.mirrors.secrets import secrets_of_files
from quad.core.errors import UnusableReply
from quad.security.masking import mask

T = TypeVar("T")

MAX_ATTEMPTS = 3
MAX_ECHO_LENGTH = 12_000
CUT_OFF = "The reply was cut off at the length limit. Write less, and repeat nothing."


def converse(
    ctx: RunContext,
    name: str,
    activity: Activity,
    prompt: Prompt,
    read: Callable[[Reply], T],
    *,
    wanted: str,
    tree: Tree | None = None,
    **options: Any,
) -> T:
    """`read` raises EditRefused with what the model should correct.

    `name` must be unique in the job, `wanted` says in messages what was asked for, and `options` go to the gateway.
    """
    for number in range(MAX_ATTEMPTS):
        if number and options.get("stream"):
            ctx.job.restart_stream()
        reply = ctx.ask(name, number, activity, prompt, tree=tree, **options)
        try:
            return read(reply)
        except EditRefused as refusal:
            known = secrets_of_files(ctx.base.tree() if tree is None else tree, refusal.paths)
            reason, quoted = CUT_OFF if reply.is_cut_off else mask(str(refusal), known=known), refusal.paths
        if options.get("cache"):
            discard(reply)
        if number + 1 < MAX_ATTEMPTS:
            ctx.job.report(f"Refused the reply, and told the model why: {reason.splitlines()[0]}")
        echo = Part(mask(reply.text)[:MAX_ECHO_LENGTH] or "(nothing)", "history", derived_from=prompt.paths)
        prompt = prompt.continued(echo, Part(render_prompt("refused", reason=reason), "refusal", derived_from=quoted))
    ctx.start_afresh(name)
    raise UnusableReply(
        f"The model gave no usable {wanted} in {MAX_ATTEMPTS} tries. Nothing was changed. Try again, add detail to "
        f"the request, or use a stronger model.\nThe last problem: {reason}"
    )


def ask_for_object(
    ctx: RunContext,
    activity: Activity,
    prompt: Prompt,
    read: Callable[[str], T],
    *,
    cache: bool = False,
    name: str = "",
) -> tuple[T, Reply]:
    """For one JSON object. Several asks in one job each need a `name`."""

    def read_reply(reply: Reply) -> tuple[T, Reply]:
        return read(reply.text), reply

    return converse(
        ctx, name or activity.value, activity, prompt, read_reply, wanted=activity.label.lower(), cache=cache
    )
