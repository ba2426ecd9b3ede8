"""A refactoring that a person describes and a model writes."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.conf import settings

from agents.context.guidance import guidance_parts
from agents.context.parts import diff_parts, map_part, rules_parts
from agents.gateway.activities import PROFILES, Activity
from agents.gateway.prompt import Part, Prompt
from agents.gateway.routing import plan_route
from agents.loop.conversation import NothingChanged, coding_instructions, write_code
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.prompts import render_prompt
from agents.refactoring.affected_files import AffectedFile, survey
from agents.refactoring.batches import Size, count_fitting, parts_for, tokens_of
from agents.refactoring.missed_references import describe_missed, find_missed
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from indexing.languages.paths import classify
from quad.core.errors import Conflict, TooLarge
from quad.core.text import counted
from quality.review.drafts import Draft
from quality.review.results import describe_change

MAP_TOKENS = 800
# Other vendors' models count up to a fifth more tokens, and a refused reply needs room to be answered.
USABLE_SHARE = 0.75


@dataclass(frozen=True)
class RefactoringContext(RunContext):
    """A file that the person unticked is neither shown nor changed, by a fix either."""

    left_out: Collection[str] = ()

    def may_send(self, path: str) -> bool:
        return path not in self.left_out and super().may_send(path)


def describe_file(file: AffectedFile, *, may_send: bool) -> dict[str, Any]:
    return {"path": file.path, "kind": classify(file.path), "reasons": file.reasons, "may_send": may_send}


def refactor(ctx: RefactoringContext) -> dict[str, Any]:
    base = ctx.base.tree()
    found = survey(ctx.repository, base, ctx.request)
    files = [file for file in found.files if ctx.may_send(file.path)]
    ctx.job.report(f"Found {counted(len(found.files), 'affected file')} with no model")
    _require_workable(files)

    draft = prove_and_fix(ctx, _write(ctx, files))

    missed = find_missed(found, base, draft.tree)
    ctx.job.report(f"Searched again, and found {len(missed) or 'no'} missed reference{'s' * (len(missed) != 1)}")
    listed = [describe_file(file, may_send=RunContext.may_send(ctx, file.path)) for file in found.files]
    withheld = ", ".join(f"`{row['path']}`" for row in listed if not row["may_send"])
    notes = [
        describe_missed("References that may have been missed", missed) or "A second search found no missed reference.",
        f"No model may see these affected files, so check them yourself: {withheld}." if withheld else "",
    ]
    draft = replace(draft, explanation="\n\n".join(filter(None, [draft.explanation, *notes])))
    change = submit_run(ctx, draft, ctx.request.partition("\n")[0])
    return describe_change(change) | {"affected_files": listed, "missed_references": list(map(asdict, missed))}


def _require_workable(files: list[AffectedFile]) -> None:
    if not files:
        raise Conflict(
            "No affected file may be sent to a model. Tick at least one, or ask a maintainer about the path rules.",
            code="nothing_to_send",
        )
    if len(files) > settings.MAX_CHANGE_FILES:
        raise TooLarge(
            f"That affects {len(files)} files, over the limit of {settings.MAX_CHANGE_FILES} (QUAD_MAX_CHANGE_FILES). "
            "Name it more exactly, as in Cart.total, or leave some files out."
        )


def _write(ctx: RefactoringContext, files: list[AffectedFile]) -> Draft:
    """One call if all fit. Otherwise the central files go first, and later calls see what was done to them."""
    base = ctx.base.tree()
    instructions = Part(coding_instructions(ctx), "instructions", is_stable=True)
    system = [instructions, *rules_parts(ctx.repository), map_part(ctx.repository, MAP_TOKENS)]
    guidance, capacity = guidance_parts(ctx), _capacity(ctx)
    draft, pending, number = Draft(base), [(file.path, file) for file in files], 0
    done_first: list[Part] = []
    while pending:
        number += 1
        task = _task(ctx, draft, has_more=True)
        free = capacity.prompt - tokens_of([*system, *guidance, *done_first, task])
        if (count := ctx.run.pins.get(f"batch {number}")) is None:  # A resumed job must split as it did before.
            ctx.pin(f"batch {number}", count := count_fitting(draft.tree, pending, replace(capacity, prompt=free)))
        batch, pending = pending[:count], pending[count:]
        if pending or number > 1:
            ctx.job.report(f"Batch {number}: {len(batch)} of {len(files)} files, since they do not all fit one call")
        code = [part for path, file in batch for part in parts_for(draft.tree, path, file)]
        user = [*done_first, Part("# The affected files", "code"), *code, *guidance, _task(ctx, draft, bool(pending))]
        before = draft.tree
        draft = _ask(ctx, number, Prompt.of(system, user), draft, may_be_empty=bool(pending) or draft.tree != base)
        moved = {each.old_path: each.path for each in before.differences(draft.tree, find_renames=True)}
        pending = [(moved.get(path, path), file) for path, file in pending if moved.get(path, path) in draft.tree]
        if pending and not done_first and draft.tree != base:
            done_first = _what_was_done(ctx, draft, files, capacity.prompt // 3)
    return draft


def _ask(ctx: RunContext, number: int, prompt: Prompt, draft: Draft, *, may_be_empty: bool) -> Draft:
    if ctx.run.pins.get(f"batch {number} is empty"):
        return draft
    try:
        return draft.then(write_code(ctx, f"refactor-{number}", Activity.REFACTOR, prompt, draft.tree))
    except NothingChanged:
        if not may_be_empty:
            raise
        ctx.pin(f"batch {number} is empty", True)
        return draft


def _task(ctx: RefactoringContext, draft: Draft, has_more: bool) -> Part:
    text = render_prompt("refactor", instruction=ctx.request, so_far=draft.explanation[:2000], has_more=has_more)
    return Part(text, "task", derived_from=tuple(sorted(draft.seen)))


def _what_was_done(ctx: RunContext, draft: Draft, files: list[AffectedFile], budget: int) -> list[Part]:
    """The diffs of new and central files, and then of as many users as fit, to show the pattern."""
    users = {file.path for file in files if not file.is_central}
    parts = [Part("# Already done in an earlier batch", "diff")]
    for part in sorted(diff_parts(ctx, ctx.base.tree(), draft.tree), key=lambda part: part.path in users):
        if tokens_of([*parts, part]) <= (budget // 4 if part.path in users else budget):
            parts.append(part)
    return parts


def _capacity(ctx: RunContext) -> Size:
    route = plan_route(ctx.job.organization, ctx.job.actor, Activity.REFACTOR, request=ctx.request)
    context = route.candidates[0].model.context_tokens
    reply = min(PROFILES[Activity.REFACTOR].max_tokens, context // 4)
    return Size(int((context - reply) * USABLE_SHARE), reply)
