"""What a model is told when its work has failed verification."""

from agents.context.brief import brief, task_part
from agents.context.guidance import lesson_parts
from agents.context.parts import diff_parts
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.loop.conversation import Conversation
from agents.loop.feedback import describe_verification
from agents.loop.fixes.diagnosis import plain_diagnosis
from agents.loop.fixes.progress import TestedAttempt
from agents.loop.journal import Result
from agents.loop.workspace import Workspace
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from quality.lessons.selectors import similar_lessons
from quality.lessons.services import note_uses


def conversation_about(ctx: RunContext, red: TestedAttempt) -> Conversation:
    """For a change that no conversation of this job wrote."""
    base, tree = ctx.base.tree(), red.draft.tree

    def opening() -> Prompt:
        task = [task_part(ctx), Part("# The change so far", "instructions"), *diff_parts(ctx, base, tree)]
        named = [*(row.file for row in red.evidence.failures), *(one.path for one in base.differences(tree))]
        return brief(ctx, tree, task, named=named)

    return Conversation(ctx, "fix", Activity.FIX, opening, tree)


def failure_message(work: Workspace, red: TestedAttempt, hint: str) -> Result:
    ctx, evidence = work.ctx, red.evidence
    problem = plain_diagnosis(evidence).what_failed
    lessons = (
        [] if ctx.base.is_past else similar_lessons(ctx.repository, problem, lambda path: not work.is_hidden(path))
    )
    note_uses(ctx.job, lessons)
    report, notes = describe_verification(work, red.draft.tree, evidence.failures)
    formatted = ", ".join(difference.path for difference in work.tree.differences(red.draft.tree))
    parts = [
        Part(f"# Verification failed: {evidence.summary}", "tests"),
        report if evidence.failures else Part(evidence.reason, "tests"),
        *(Part(one.text, one.source, derived_from=one.derived_from) for one in lesson_parts(ctx, "# Lessons", lessons)),
        *([Part(f"# A hint from a person on the team\n{hint}", "review")] if hint else []),
        Part(render_prompt("fix", formatted=formatted), "instructions"),
    ]
    return Result(tuple(parts), red.draft.tree, notes=notes, data={"lessons": [lesson.pk for lesson in lessons]})
