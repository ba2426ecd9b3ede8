"""Settles a conversation's first request once, so that a resumed job sends the very same."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from agents.gateway.activities import Activity, Tier
from agents.gateway.models import ProviderModel
from agents.gateway.prompt import Message, Part, Prompt
from agents.gateway.routing import plan_route
from agents.loop.attachments import Attached, attachments_for
from agents.loop.journal import Result, once, part_from
from agents.loop.trimming import all_with_logs_trimmed
from agents.runs.context import RunContext
from gitops.git.trees import Tree
from indexing.languages.tokens import count_tokens
from quad.core.errors import Conflict
from quality.shell.shell import has_shell

MAX_SHARE_OF_CONTEXT = 0.45
WITH_ATTACHMENTS = (Activity.IMPLEMENT, Activity.FIX, Activity.CHAT)


@dataclass(frozen=True)
class Opening:
    prompt: Prompt
    notes: dict[str, str]
    has_shell: bool
    is_local: bool
    attachments: dict[str, str]


def _first_model(ctx: RunContext, activity: Activity, tier: Tier | None) -> ProviderModel | None:
    job = ctx.job
    try:
        route = plan_route(
            job.organization,
            job.actor,
            activity,
            request=ctx.request,
            ticket=ctx.ticket,
            override=tier,
            only=ctx.run.model,
        )
    except Conflict:  # The sample project needs no provider.
        return None
    return route.candidates[0].model


def _surplus(parts: list[Part], model: ProviderModel | None) -> list[Part]:
    """The gateway would leave optional parts out when the conversation has grown, and so edit its history."""
    surplus, room = [], MAX_SHARE_OF_CONTEXT * model.context_tokens if model else float("inf")
    size = sum(count_tokens(part.text) for part in parts)
    for part in reversed(parts):
        if size > room and part.is_optional:
            surplus.append(part)
            size -= count_tokens(part.text)
    return surplus


def _settle(ctx: RunContext, prompt: Prompt, tree: Tree, model: ProviderModel | None) -> Result:
    rules, notes, messages = ctx.repository.path_rules, dict[str, str](), []
    for message in prompt.messages:
        trimmed, more = all_with_logs_trimmed(message.parts, notes)
        notes |= more
        messages.append((message.role, list(trimmed)))
    surplus = _surplus([part for _, parts in messages for part in parts], model)
    messages = [
        (role, [replace(one, is_optional=False) for one in parts if one not in surplus]) for role, parts in messages
    ]
    local_only = [path for path in tree if rules.local_only(path) and ctx.may_send(path)]
    is_shown = any(rules.local_only(path) for _, parts in messages for part in parts for path in part.paths)
    is_local = is_shown or bool(local_only and model and model.provider.is_local)
    if is_local and local_only:  # Any command may print them, so the whole conversation rests on them.
        first = messages[0][1]
        first[0] = replace(first[0], derived_from=(*first[0].derived_from, *local_only))
    data = {"baseline_tokens": prompt.baseline_tokens, "has_shell": has_shell(), "is_local": is_local}
    return Result(
        (), notes=notes, data=data | {"messages": [(role, list(map(asdict, parts))) for role, parts in messages]}
    )


def open_conversation(
    ctx: RunContext, step: str, activity: Activity, brief: Callable[[], Prompt], tree: Tree, tier: Tier | None
) -> Opening:
    def settle() -> Result:
        attached = attachments_for(ctx, has_work_tree=True) if activity in WITH_ATTACHMENTS else Attached()
        # The model is the usual one, so that an image never takes work on local-only files to a hosted provider.
        result = _settle(ctx, attached.added_to(brief()), tree, _first_model(ctx, activity, tier))
        return replace(result, data=result.data | {"attachments": attached.ids})

    stored = once(ctx, step, settle)
    base = ctx.base
    ctx.pin("work", [base.branch, base.commit, base.parent and str(base.parent.pk)])
    messages = tuple(Message(role, tuple(map(part_from, parts))) for role, parts in stored.data["messages"])
    prompt = Prompt(messages, stored.data["baseline_tokens"])
    attachments = stored.data.get("attachments", {})
    return Opening(prompt, dict(stored.notes), stored.data["has_shell"], stored.data["is_local"], attachments)
