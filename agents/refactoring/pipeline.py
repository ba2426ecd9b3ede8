"""A refactoring that a person describes and a model writes."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.conf import settings

from agents.context.brief import agent_instructions, system_parts
from agents.context.guidance import guidance_parts
from agents.context.parts import code_part, joined_spans, lines_of
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.loop.conversation import Conversation
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.prompts import render_prompt
from agents.refactoring.affected_files import AffectedFile, survey
from agents.refactoring.missed_references import describe_missed, find_missed
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from indexing.languages.paths import classify
from indexing.languages.tokens import count_tokens
from quad.core.errors import Conflict, TooLarge
from quad.core.text import counted
from quality.review.results import describe_change

WHOLE_UP_TO_LINES = 120
LINES_AROUND = 3
MAX_LISTED_LINES = 8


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

    conversation = Conversation(ctx, "refactor", Activity.REFACTOR, lambda: _brief(ctx, files), base)
    draft = prove_and_fix(ctx, conversation.work(), conversation)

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


def _brief(ctx: RefactoringContext, files: list[AffectedFile]) -> Prompt:
    """Every affected file is listed. The central ones come first, and as many as fit are shown."""
    tree, code, room = ctx.base.tree(), [], settings.BRIEF_CODE_TOKENS
    for file in files:
        lines = lines_of(tree, file.path) or []
        spans = joined_spans((max(line - LINES_AROUND, 1), line + LINES_AROUND) for line in file.lines)
        spans = [(1, len(lines))] if len(lines) <= WHOLE_UP_TO_LINES else spans
        parts = [code_part(file.path, lines, *span, is_optional=True) for span in spans if span[0] <= len(lines)]
        if (room := room - sum(count_tokens(part.text) for part in parts)) < 0:
            break
        code += parts
    listed = [(file.path, sorted(file.lines)[:MAX_LISTED_LINES]) for file in files]
    task = render_prompt("refactor", instruction=ctx.request, files=listed)
    user = [*code, *guidance_parts(ctx), Part(task, "task", derived_from=tuple(file.path for file in files))]
    return Prompt.of(system_parts(ctx, agent_instructions(ctx)), user)
