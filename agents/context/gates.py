"""What the gates add to a prompt: people's answers, and what earlier steps decided."""

from collections.abc import Sequence

from agents.gateway.prompt import Part
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.models import Change
from quality.gates.assessments import Readiness
from quality.gates.trail import Trail
from quality.review.drafts import Draft

MAX_DECISIONS = 20


def answer_parts(ctx: RunContext) -> list[Part]:
    if ctx.ticket is None or not (readiness := Readiness.of(ctx.ticket)).answers:
        return []
    quoted = readiness.assessment.derived_from
    shows_questions = quoted == ctx.sendable(quoted)  # A question may quote a restricted file.
    text = render_prompt("answers", answers=readiness.answers, shows_questions=shows_questions)
    return [Part(text, "answers", derived_from=tuple(quoted) if shows_questions else ())]


def earlier_step_parts(ctx: RunContext, earlier: Sequence[Change], so_far: Draft) -> list[Part]:
    """A model can own up to contradicting only what it has been told."""
    origins = [change.suggestion for change in earlier]
    seen = sorted(so_far.seen.union(*(origin.derived_from for origin in origins)))
    trails = [*(Trail(**origin.trail) for origin in origins), so_far.trail]
    outputs = [output for trail in trails for output in trail.outputs]
    decisions = list(dict.fromkeys(decision.text for output in outputs for decision in output.signal.decisions))
    if not decisions or seen != ctx.sendable(seen):
        return []
    text = "\n".join(["# What earlier steps decided", *(f"- {one}" for one in decisions[-MAX_DECISIONS:])])
    restricted = tuple(filter(ctx.repository.path_rules.local_only, seen))
    return [Part(text, "earlier steps", derived_from=restricted, is_optional=True)]
