"""Tests a draft and, while it is red, has it diagnosed and fixed."""

from collections.abc import Mapping
from dataclasses import replace

from agents.gateway.pacing import is_outage
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import NothingChanged
from agents.repair.loop import Loop
from agents.repair.mending import Mending
from gitops.git import GitError
from quad.errors import DiskFull, OverBudget, QuadError
from quality.evidence.services import format_changed_files


def prove_and_fix(
    work: Work, draft: Draft, *, renamed: Mapping[str, str] | None = None, hint: str | None = None
) -> Draft:
    """Return the best attempt, whose tree has its final evidence stored.

    `renamed` maps the old identifiers of QUAD's own rename to the new ones. `hint`, even an empty one, means that a
    person asked for a change under review to be fixed.
    """
    is_resumed = hint is not None
    loop = Loop(work, draft, renamed or {}, is_resumed=is_resumed)
    loop.test(draft if is_resumed else _formatted(work, draft))
    while loop.needs_a_fix():
        mending = Mending(work, tuple(loop.history), hint or "")
        diagnosis = mending.diagnose()
        try:
            fix = _formatted(work, mending.write_fix(diagnosis))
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


def _formatted(work: Work, draft: Draft) -> Draft:
    return replace(draft, tree=format_changed_files(work.job, work.base, draft.tree))


def _no_fix(error: QuadError) -> str:
    return f"No fix could be written. {error.message.splitlines()[0]}"
