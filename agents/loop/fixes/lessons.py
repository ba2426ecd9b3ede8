"""Turns a finished loop's diagnoses into lessons, with no further model call."""

from collections.abc import Sequence
from itertools import pairwise

from agents.loop.fixes.diagnosis import Diagnosis
from agents.loop.fixes.progress import TestedAttempt
from agents.runs.context import RunContext
from quality.lessons.metrics.models import GREEN
from quality.lessons.models import Origin
from quality.lessons.services import Wording, learn_from_attempt


def _diagnosis_of(tested: TestedAttempt) -> Diagnosis:
    return Diagnosis.model_validate(tested.attempt.diagnosis or {})


def _learn_from_fixes(ctx: RunContext, history: Sequence[TestedAttempt]) -> None:
    for before, after in pairwise(history):
        if set(after.attempt.failing) < set(before.attempt.failing):
            diagnosis = _diagnosis_of(before)
            remedy = diagnosis.missed_pattern or diagnosis.fix.summary or after.attempt.explanation
            if remedy or diagnosis.root_cause:
                wording = Wording(diagnosis.what_failed, diagnosis.root_cause, remedy)
                seen = {*before.attempt.derived_from, *after.draft.seen}
                learn_from_attempt(ctx.job, before.attempt, wording, Origin.FIX, seen)


def _learn_from_failure(ctx: RunContext, history: Sequence[TestedAttempt]) -> None:
    """What was tried in vain is worth knowing, if some fix was tried at all."""
    if tried := [tested for tested in history[:-1] if _diagnosis_of(tested).root_cause]:
        first, remedies = _diagnosis_of(tried[0]), (_diagnosis_of(tested).fix.summary for tested in tried)
        in_vain = " ".join(dict.fromkeys(filter(None, remedies)))
        wording = Wording(first.what_failed, first.root_cause, in_vain and f"This did not help: {in_vain}")
        seen = {path for tested in tried for path in tested.attempt.derived_from}
        learn_from_attempt(ctx.job, tried[0].attempt, wording, Origin.ESCALATION, seen)


def learn_from(ctx: RunContext, history: Sequence[TestedAttempt], best: TestedAttempt) -> None:
    """A failure was really fixed only if the tests pass, and no fix touched them to get there."""
    if best.is_red:
        _learn_from_failure(ctx, history)
    elif best.evidence.verdict in GREEN and not any(tested.attempt.flags for tested in history):
        _learn_from_fixes(ctx, history[: best.attempt.number + 1])
