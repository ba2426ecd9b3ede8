"""What a prompt is told beside the code: what the team has learned, the test plan, and people's answers."""

from collections.abc import Iterable, Sequence

from agents.gateway.prompt import Part
from agents.gating.briefing import answer_parts
from agents.pipelines.work import Work
from agents.plans.models import TicketPlan
from agents.prompts import render_prompt
from quality.lessons.finding import advice_for, as_advice
from quality.lessons.models import Lesson
from quality.lessons.services import note_uses


def _restricted(work: Work, paths: Iterable[str]) -> tuple[str, ...]:
    """Only these are handed on. Otherwise each lesson would come to rest on the files of all those before it."""
    return tuple(filter(work.repository.path_rules.local_only, paths))


def lesson_parts(work: Work, heading: str, lessons: Sequence[Lesson]) -> list[Part]:
    parts = [
        Part(as_advice(lesson), "lessons", derived_from=_restricted(work, lesson.derived_from), is_optional=True)
        for lesson in lessons
    ]
    return [Part(heading, "lessons", is_optional=True), *parts] if parts else []


def _plan_parts(work: Work) -> list[Part]:
    """A subtask with no plan of its own follows its parent's."""
    for ticket in filter(None, (work.ticket, work.ticket and work.ticket.parent)):
        if stored := TicketPlan.objects.filter(ticket=ticket).first():
            if not all(map(work.may_send, stored.derived_from)):
                work.job.report("Left the test plan out, because it was written from files that may not be sent")
                return []
            is_inherited = ticket != work.ticket
            text = render_prompt("test_plan_guidance", ticket=ticket, plan=stored.plan, is_for_the_parent=is_inherited)
            return [Part(text, "test plan", derived_from=_restricted(work, stored.derived_from))]
    return []


def guidance_parts(work: Work) -> list[Part]:
    advice = advice_for(work.repository, work.request, work.may_send)
    note_uses(work.job, [*advice.patterns, *advice.lessons])
    return [
        *lesson_parts(work, "# Mistakes that keep being made here", advice.patterns),
        *lesson_parts(work, "# Lessons from similar work", advice.lessons),
        *_plan_parts(work),
        *answer_parts(work),
    ]
