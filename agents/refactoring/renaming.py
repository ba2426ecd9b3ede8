"""A rename, from the plan to a change that awaits review. No model takes part."""

import posixpath
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from agents.refactoring.missed_references import Missed, describe_missed
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.services import files_between
from indexing.languages.paths import classify
from indexing.rename import Match, Place, Rename, RenamePlan, apply_rename, plan_rename
from quad.core.text import counted
from quality.evidence.services import prove
from quality.review.drafts import Draft
from quality.review.results import describe_change
from quality.validation.grep import codebase_of

REASONS = {
    Place.LIKELY: "code that probably means it",
    Place.UNCERTAIN: "code that may or may not mean it",
    Place.STRING: "a string",
    Place.COMMENT: "a comment",
    Place.CONFIGURATION: "configuration",
    Place.DOCUMENT: "a document or other text",
}


@dataclass(frozen=True)
class Selection:
    """How a person's choice differs from the default: whole places, and single matches by their ids."""

    places: Collection[str] = ()
    added: Collection[str] = ()
    dropped: Collection[str] = ()

    def include(self, match: Match) -> bool:
        if match.place == Place.CODE or match.place in self.places or match.id in self.added:
            return True
        return match.is_default and match.id not in self.dropped


def rename(ctx: RunContext, request: Rename, ticks: Selection) -> dict[str, Any]:
    base = ctx.base.tree()
    codebase = codebase_of(base)
    plan = plan_rename(codebase, request)
    chosen = [match for match in plan.matches if ticks.include(match)]
    files = apply_rename(codebase, chosen, plan.moves)
    tree = base.with_files(files, {new: old for old, new in plan.moves.items()})
    count = len(files_between(base, tree))  # Refuses too large a change before any test runs.
    extent = f"{counted(len(chosen), 'place')} in {counted(count, 'file')}"
    ctx.job.report(f"Rewrote {extent} with no model")

    prove(ctx.job, ctx.base, tree, renamed=_renamed_words(plan, request.new))

    left = sorted((match for match in plan.matches if not ticks.include(match)), key=_code_first)
    lines = (Missed(plan.moves.get(match.path, match.path), match.line, REASONS[match.place]) for match in left)
    missed = list(dict.fromkeys(lines))
    definition = plan.definition
    paragraphs = [
        f"Renames the {definition.kind} `{definition.name}` to `{request.new}` by syntax tree, at {extent}.",
        *(f"`{old}` becomes `{new}`." for old, new in plan.moves.items()),
        *plan.notes,
        describe_missed("The old name was left in these places", missed),
    ]
    title = f"Rename {definition.name} to {request.new}"
    change = submit_run(ctx, Draft(tree, "\n\n".join(filter(None, paragraphs)), commit_message=title), title)
    paths = dict.fromkeys(match.path for match in plan.matches)
    return describe_change(change) | {
        "affected_files": [{"path": path, "kind": classify(path)} for path in paths],
        "missed_references": list(map(asdict, missed)),
    }


def _code_first(match: Match) -> int:
    return list(Place).index(match.place)


def _renamed_words(plan: RenamePlan, new: str) -> dict[str, str]:
    """A test that differs only in these words has not been altered."""

    def stem(path: str) -> str:
        return posixpath.basename(path).partition(".")[0]

    stems = {stem(old): stem(moved) for old, moved in plan.moves.items()}
    return stems | {plan.definition.name.rpartition(".")[2]: new}
