"""Verifies a draft and, while that fails, says so in the conversation that wrote it."""

from collections.abc import Mapping
from dataclasses import replace

from agents.gateway.activities import Activity
from agents.gateway.circuit_breaker import is_outage
from agents.loop import steering
from agents.loop.conversation import Conversation, NothingChanged
from agents.loop.fixes.diagnosis import read_diagnosis
from agents.loop.fixes.messages import conversation_about, failure_message
from agents.loop.fixes.state import FixLoopState
from agents.runs.context import RunContext
from gitops.git.commands import GitError
from quad.core.errors import DiskFull, OverBudget, QuadError, TooLarge, UnusableReply
from quad.jobs.models import Queue
from quality.evidence.services import format_changed_files
from quality.review.drafts import Draft

STOPPED = "A person stopped the agent."


def prove_and_fix(
    ctx: RunContext,
    draft: Draft,
    conversation: Conversation | None = None,
    *,
    renamed: Mapping[str, str] | None = None,
    hint: str | None = None,
) -> Draft:
    """Return the best attempt, whose tree has its final evidence stored.

    `renamed` maps the old identifiers of QUAD's own rename to the new ones. `hint`, even an empty one, means that a
    person asked for a change under review to be fixed.
    """
    ctx.job.move_to(Queue.BATCH)
    loop = FixLoopState(ctx, draft, renamed or {}, is_resumed=hint is not None)
    loop.test(_formatted(ctx, draft) if hint is None else draft, conversation)
    while loop.needs_a_fix():
        conversation = conversation or conversation_about(ctx, loop.last)
        try:
            fix = _formatted(ctx, _fix(loop, conversation, hint or ""))
        except steering.StopRequested:
            loop.stop(STOPPED)
            break
        except QuadError as error:
            spoils_a_replay = ctx.base.is_past and not isinstance(error, UnusableReply | TooLarge)
            if isinstance(error, OverBudget | DiskFull | GitError) or is_outage(error) or spoils_a_replay:
                raise  # Try again goes on from this attempt.
            loop.stop(STOPPED if steering.is_stopped(ctx.job) else _no_fix(error))
            break
        if loop.has_tried(fix):
            loop.stop("The fix only went back to code that was already tried.")
            break
        loop.test(fix, conversation)
    return loop.finish()


def _fix(loop: FixLoopState, conversation: Conversation, hint: str) -> Draft:
    """The first stays with the model that has the conversation in its cache. Each further one moves up a tier."""
    red, number = loop.last, len(loop.history)
    conversation.activity, conversation.escalation, conversation.streams = Activity.FIX, number - 1, False
    told = conversation.tell(
        f"red-{number}", lambda: failure_message(conversation.workspace, red, hint * (number == 1))
    )
    fix = conversation.work()
    diagnosis = read_diagnosis(fix.claims.pop("diagnosis", None), red.evidence, fix.explanation)
    diagnosis.similar_lessons = told.data["lessons"]
    loop.record_diagnosis(diagnosis, fix.seen)
    return fix


def _formatted(ctx: RunContext, draft: Draft) -> Draft:
    return replace(draft, tree=format_changed_files(ctx.job, ctx.base, draft.tree))


def _no_fix(error: QuadError) -> str:
    if isinstance(error, NothingChanged):
        return f"The fix changed nothing.{error.said}"
    return f"No fix could be written. {error.message.splitlines()[0]}"
