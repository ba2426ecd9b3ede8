"""Tests a draft and, while its tests fail, has it diagnosed and fixed."""

from collections.abc import Mapping
from dataclasses import replace

from agents.gateway.circuit_breaker import is_outage
from agents.loop.conversation import NothingChanged
from agents.loop.fixes.fix_attempt import FixAttempt
from agents.loop.fixes.state import FixLoopState
from agents.runs.context import RunContext
from gitops.git.commands import GitError
from quad.core.errors import DiskFull, OverBudget, QuadError
from quality.evidence.services import format_changed_files
from quality.review.drafts import Draft


def prove_and_fix(
    ctx: RunContext, draft: Draft, *, renamed: Mapping[str, str] | None = None, hint: str | None = None
) -> Draft:
    """Return the best attempt, whose tree has its final evidence stored.

    `renamed` maps the old identifiers of QUAD's own rename to the new ones. `hint`, even an empty one, means that a
    person asked for a change under review to be fixed.
    """
    is_resumed = hint is not None
    loop = FixLoopState(ctx, draft, renamed or {}, is_resumed=is_resumed)
    loop.test(draft if is_resumed else _formatted(ctx, draft))
    while loop.needs_a_fix():
        fix_attempt = FixAttempt(ctx, tuple(loop.history), hint or "")
        diagnosis = fix_attempt.diagnose()
        try:
            fix = _formatted(ctx, fix_attempt.write_fix(diagnosis))
        except QuadError as error:
            if isinstance(error, OverBudget | DiskFull | GitError) or is_outage(error):
                raise  # Try again goes on from this attempt.
            loop.stop("The fix changed nothing." if isinstance(error, NothingChanged) else _no_fix(error))
            break
        if loop.has_tried(fix):
            loop.stop("The fix only went back to code that was already tried.")
            break
        loop.test(fix)
    return loop.finish()


def _formatted(ctx: RunContext, draft: Draft) -> Draft:
    return replace(draft, tree=format_changed_files(ctx.job, ctx.base, draft.tree))


def _no_fix(error: QuadError) -> str:
    return f"No fix could be written. {error.message.splitlines()[0]}"
