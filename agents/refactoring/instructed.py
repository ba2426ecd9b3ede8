"""A refactoring that a person describes and a model writes."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.conf import settings

from agents.gateway.activities import PROFILES, Activity
from agents.gateway.prompt import Part, Prompt
from agents.gateway.routing import plan_route
from agents.pipelines.briefing import diff_parts, map_part, rules_parts
from agents.pipelines.fixing import prove_and_fix
from agents.pipelines.guidance import guidance_parts
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import NothingChanged, coding_instructions, write_code
from agents.prompts import render_prompt
from agents.refactoring.affected import AffectedFile, survey
from agents.refactoring.batches import Size, count_fitting, parts_for, tokens_of
from agents.refactoring.missed import describe_missed, find_missed
from agents.review.results import describe_change
from agents.review.submitting import submit_work
from indexing.paths import classify
from quad.errors import Conflict, TooLarge
from quad.text import counted

MAP_TOKENS = 800
# Other makers' models count up to a fifth more tokens, and a refused reply needs room to be answered.
USABLE_SHARE = 0.75


@dataclass(frozen=True)
class Refactoring(Work):
    """A file that the person unticked is neither shown nor changed, by a fix either."""

    left_out: Collection[str] = ()

    def may_send(self, path: str) -> bool:
        return path not in self.left_out and super().may_send(path)


def describe_file(file: AffectedFile, *, may_send: bool) -> dict[str, Any]:
    return {"path": file.path, "kind": classify(file.path), "reasons": file.reasons, "may_send": may_send}


def refactor(work: Refactoring) -> dict[str, Any]:
    base = work.base.tree()
    found = survey(work.repository, base, work.request)
    files = [file for file in found.files if work.may_send(file.path)]
    work.job.report(f"Found {counted(len(found.files), 'affected file')} with no model")
    _require_workable(files)

    draft = prove_and_fix(work, _write(work, files))

    missed = find_missed(found, base, draft.tree)
    work.job.report(f"Searched again, and found {len(missed) or 'no'} missed reference{'s' * (len(missed) != 1)}")
    listed = [describe_file(file, may_send=Work.may_send(work, file.path)) for file in found.files]
    withheld = ", ".join(f"`{row['path']}`" for row in listed if not row["may_send"])
    notes = [
        describe_missed("References that may have been missed", missed) or "A second search found no missed reference.",
        f"No model may see these affected files, so check them yourself: {withheld}." if withheld else "",
    ]
    draft = replace(draft, explanation="\n\n".join(filter(None, [draft.explanation, *notes])))
    change = submit_work(work, draft, work.request.partition("\n")[0])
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


def _write(work: Refactoring, files: list[AffectedFile]) -> Draft:
    """One call if all fit. Otherwise the central files go first, and later calls see what was done to them."""
    base = work.base.tree()
    instructions = Part(coding_instructions(work), "instructions", is_stable=True)
    system = [instructions, *rules_parts(work.repository), map_part(work.repository, MAP_TOKENS)]
    guidance, room = guidance_parts(work), _room(work)
    draft, pending, number = Draft(base), [(file.path, file) for file in files], 0
    done_first: list[Part] = []
    while pending:
        number += 1
        task = _task(work, draft, has_more=True)
        free = room.prompt - tokens_of([*system, *guidance, *done_first, task])
        if (count := work.run.pins.get(f"batch {number}")) is None:  # A resumed job must split as it did before.
            work.pin(f"batch {number}", count := count_fitting(draft.tree, pending, replace(room, prompt=free)))
        batch, pending = pending[:count], pending[count:]
        if pending or number > 1:
            work.job.report(f"Batch {number}: {len(batch)} of {len(files)} files, since they do not all fit one call")
        code = [part for path, file in batch for part in parts_for(draft.tree, path, file)]
        user = [*done_first, Part("# The affected files", "code"), *code, *guidance, _task(work, draft, bool(pending))]
        before = draft.tree
        draft = _ask(work, number, Prompt.of(system, user), draft, may_be_empty=bool(pending) or draft.tree != base)
        moved = {each.old_path: each.path for each in before.differences(draft.tree, find_renames=True)}
        pending = [(moved.get(path, path), file) for path, file in pending if moved.get(path, path) in draft.tree]
        if pending and not done_first and draft.tree != base:
            done_first = _what_was_done(work, draft, files, room.prompt // 3)
    return draft


def _ask(work: Work, number: int, prompt: Prompt, draft: Draft, *, may_be_empty: bool) -> Draft:
    if work.run.pins.get(f"batch {number} is empty"):
        return draft
    try:
        return draft.then(write_code(work, f"refactor-{number}", Activity.REFACTOR, prompt, draft.tree))
    except NothingChanged:
        if not may_be_empty:
            raise
        work.pin(f"batch {number} is empty", True)
        return draft


def _task(work: Refactoring, draft: Draft, has_more: bool) -> Part:
    text = render_prompt("refactor", instruction=work.request, so_far=draft.explanation[:2000], has_more=has_more)
    return Part(text, "task", derived_from=tuple(sorted(draft.seen)))


def _what_was_done(work: Work, draft: Draft, files: list[AffectedFile], budget: int) -> list[Part]:
    """The diffs of new and central files, and then of as many users as fit, to show the pattern."""
    users = {file.path for file in files if not file.is_central}
    parts = [Part("# Already done in an earlier batch", "diff")]
    for part in sorted(diff_parts(work, work.base.tree(), draft.tree), key=lambda part: part.path in users):
        if tokens_of([*parts, part]) <= (budget // 4 if part.path in users else budget):
            parts.append(part)
    return parts


def _room(work: Work) -> Size:
    route = plan_route(work.job.organization, work.job.actor, Activity.REFACTOR, request=work.request)
    context = route.candidates[0].model.context_tokens
    reply = min(PROFILES[Activity.REFACTOR].max_tokens, context // 4)
    return Size(int((context - reply) * USABLE_SHARE), reply)
