"""A commit message for what differs between two trees."""

import posixpath
from dataclasses import replace

from agents.context.brief import recent_subjects
from agents.context.parts import diff_parts, rules_parts
from agents.editor.actions.base import toolchain_of
from agents.editor.actions.code.sources import unwrapped
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.git.trees import Difference, Tree
from quad.core.errors import Conflict
from quality.review.commit_messages import commit_message, styled_subject

MAX_DIFF_CHARACTERS = 40_000


def _verb(difference: Difference) -> str:
    return "Add" if not difference.old else "Update" if difference.new else "Remove"


def _plain_subject(differences: list[Difference]) -> str:
    verbs, names = set(map(_verb, differences)), [posixpath.basename(one.path) for one in differences]
    what = " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} other files"
    return f"{verbs.pop() if len(verbs) == 1 else 'Update'} {what}"


def _within_the_limit(diffs: list[Part]) -> list[Part]:
    """Small diffs first, so that one generated file cannot crowd out the rest."""
    kept, remaining = [], MAX_DIFF_CHARACTERS
    for part in sorted(diffs, key=lambda part: len(part.text)):
        if (remaining := remaining - len(part.text)) >= 0:
            kept.append(replace(part, is_optional=True))
    return kept


def write_commit_message(ctx: RunContext, before: Tree, after: Tree) -> dict[str, object]:
    """If the model's reply is of no use, or it may see none of the files, the message only names them."""
    differences = before.differences(after, find_renames=True)
    if not differences:
        raise Conflict("Nothing has changed, so there is nothing to describe.", code="no_change")
    subjects, text = recent_subjects(ctx), ""
    if diffs := _within_the_limit(diff_parts(ctx, before, after)):
        system = [
            Part(render_prompt("action_commit_message", subjects=subjects), "instructions", is_stable=True),
            Part(toolchain_of(ctx.repository), "toolchain", is_stable=True),
            *rules_parts(ctx.repository),
        ]
        task = Part(f"Write the message for this commit, which touches {len(differences)} file(s).", "task")
        reply = ctx.ask("commit", 0, Activity.COMMIT_MESSAGE, Prompt.of(system, [*diffs, task]), stream=True)
        text = unwrapped(reply.text).strip()
        text = text.rpartition("\n")[0] if reply.is_cut_off else text
    subject, _, body = text.partition("\n")
    subject = subject.strip("\"'*# ")
    is_usable = any(map(str.isalpha, subject)) and not subject.startswith("{")
    styled = styled_subject(subject if is_usable else _plain_subject(differences), subjects)
    return {"message": commit_message(styled, body if is_usable else "", {}).strip(), "is_fallback": not is_usable}
