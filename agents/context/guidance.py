"""What a prompt is told beside the code: what the team has learned, the test plan, and people's answers."""

from collections.abc import Iterable, Sequence

from agents.context.gates import answer_parts
from agents.gateway.prompt import Part
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from quality.lessons.models import Lesson
from quality.lessons.selectors import advice_for, as_advice
from quality.lessons.services import note_uses
from quality.plans.models import TicketPlan


def _restricted(ctx: RunContext, paths: Iterable[str]) -> tuple[str, ...]:
    """Only these are handed on. Otherwise each lesson would come to rest on the files of all those before it."""
    return tuple(filter(ctx.repository.path_rules.local_only, paths))


def lesson_parts(ctx: RunContext, heading: str, lessons: Sequence[Lesson]) -> list[Part]:
    parts = [
        Part(as_advice(lesson), "lessons", derived_from=_restricted(ctx, lesson.derived_from), is_optional=True)
        for lesson in lessons
    ]
    return [Part(heading, "lessons", is_optional=True), *parts] if parts else []


def _plan_parts(ctx: RunContext) -> list[Part]:
    """A subtask with no plan of its own follows its parent's."""
    for ticket in filter(None, (ctx.ticket, ctx.ticket and ctx.ticket.parent)):
        if stored := TicketPlan.objects.filter(ticket=ticket).first():
            if not all(map(ctx.may_send, stored.derived_from)):
                ctx.job.report("Left the test plan out, because it was written from files that may not be sent")
                return []
            is_inherited = ticket != ctx.ticket
            text = render_prompt("test_plan_guidance", ticket=ticket, plan=stored.plan, is_for_the_parent=is_inherited)
            return [Part(text, "test plan", derived_from=_restricted(ctx, stored.derived_from))]
    return []


def guidance_parts(ctx: RunContext) -> list[Part]:
    if ctx.base.is_past:
        return []
    advice = advice_for(ctx.repository, ctx.request, ctx.may_send)
    note_uses(ctx.job, [*advice.patterns, *advice.lessons])
    return [
        *lesson_parts(ctx, "# Mistakes that keep being made here", advice.patterns),
        *lesson_parts(ctx, "# Lessons from similar work", advice.lessons),
        *_plan_parts(ctx),
        *answer_parts(ctx),
    ]
