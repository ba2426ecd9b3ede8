"""The state of one fix loop. A job that runs again goes through the same attempts, and finds them recorded."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from django.conf import settings
from django.utils import timezone

from agents.loop.conversation import Conversation
from agents.loop.feedback import local_only_files_in
from agents.loop.fixes.diagnosis import Diagnosis
from agents.loop.fixes.escalation import escalate
from agents.loop.fixes.lessons import learn_from
from agents.loop.fixes.progress import TestedAttempt, best_of, reason_to_stop
from agents.loop.steering import is_stopped
from agents.runs.context import RunContext
from quad.core.markdown import as_code
from quad.core.text import storable_json
from quality.evidence.models import Evidence, Verdict
from quality.evidence.services import alterations_between, prove
from quality.evidence.test_tampering import RedAttempt
from quality.lessons.metrics.models import FixLoop
from quality.review.drafts import Draft


class FixLoopState:
    def __init__(self, ctx: RunContext, draft: Draft, renamed: Mapping[str, str], *, is_resumed: bool) -> None:
        self.ctx, self.renamed = ctx, renamed
        self.max_fixes = max(settings.MAX_FIX_ATTEMPTS, 1 if is_resumed else 0)
        self.history: list[TestedAttempt] = []
        self._red_before: list[list[RedAttempt]] = []  # For each attempt, all that had failed by then.
        place = {"repository": ctx.repository, "ticket": ctx.ticket, "base_tree": ctx.base.tree().sha}
        with ctx.job.writing():
            self.record, _ = FixLoop.objects.get_or_create(
                job=ctx.job.row, first_tree=draft.tree.sha, defaults=place | {"is_resumed": is_resumed}
            )

    @property
    def last(self) -> TestedAttempt:
        return self.history[-1]

    def _prove(self, draft: Draft, number: int, *, quick: bool) -> Evidence:
        job, base, earlier = self.ctx.job, self.ctx.base, self._red_before[number]
        return prove(
            job, base, draft.tree, quick=quick, renamed=self.renamed, attempts=earlier, built_on=draft.built_on
        )

    def test(self, edits: Draft, conversation: Conversation | None) -> None:
        """Test the first draft, or a fix on top of the last attempt."""
        number = len(self.history)
        draft = self.last.draft.then(edits, f"Fix {number}:") if number else edits
        earlier = (
            [*self._red_before[-1], RedAttempt(self.last.draft.tree, self.last.evidence.failures)] if number else []
        )
        since = [red for red in (conversation.red_attempts if conversation else []) if red not in earlier]
        self._red_before.append([*earlier, *since])
        # The related tests are enough to fail an attempt. Any other verdict needs the whole suite.
        evidence = self._prove(draft, number, quick=True)
        if not evidence.is_final and evidence.verdict != Verdict.FAILED:
            evidence = self._prove(draft, number, quick=False)
        found = {
            "tree": draft.tree.sha,
            "explanation": edits.explanation if number else "",
            "verdict": evidence.verdict,
            "summary": evidence.summary,
            "failing": [failure.name for failure in evidence.failures],
            "flags": alterations_between(self.last.draft.tree, draft.tree) if number else [],
            "coverage_percent": evidence.coverage_percent,
        }
        with self.ctx.job.writing():
            attempt, is_new = self.record.attempts.update_or_create(number=number, defaults=storable_json(found))
            if is_new:
                name = f"Fix attempt {number} of {self.max_fixes}" if number else self._name_of_the_first()
                verdict = "" if attempt.verdict == Verdict.NOT_RUN else f": {attempt.get_verdict_display().lower()}"
                self.ctx.job.report(f"{name}, {attempt.summary}{verdict}")
                for flag in attempt.flags:
                    self.ctx.job.report(f"This fix changes the earlier attempt's tests: {flag}")
        self.history.append(TestedAttempt(draft, evidence, attempt))

    def record_diagnosis(self, diagnosis: Diagnosis, seen: Iterable[str]) -> None:
        """Of the last attempt."""
        if (attempt := self.last.attempt).diagnosis is None:
            attempt.diagnosis, attempt.cause = diagnosis.model_dump(mode="json"), diagnosis.category
            attempt.derived_from = sorted(
                {*seen, *local_only_files_in(self.ctx, self.last.draft.tree, self.last.evidence.failures)}
            )
            with self.ctx.job.writing():
                attempt.save(update_fields=["diagnosis", "cause", "derived_from"])
                if diagnosis.root_cause:
                    self.ctx.job.report(f"Root cause: {diagnosis.root_cause}")

    def _name_of_the_first(self) -> str:
        return "The change as it stands" if self.record.is_resumed else "First attempt"

    def has_tried(self, draft: Draft) -> bool:
        return draft.tree in (self.ctx.base.tree(), *(tested.draft.tree for tested in self.history))

    def needs_a_fix(self) -> bool:
        has_ended = self.record.stop_reason or self.record.finished_at
        if not self.last.is_red or (has_ended and len(self.history) >= self.record.attempts.count()):
            return False
        if reason := reason_to_stop([tested.evidence for tested in self.history], self.max_fixes):
            self.stop(reason)
        return not reason

    def stop(self, reason: str) -> None:
        with self.ctx.job.writing():
            self.record.stop_reason = storable_json(reason)
            self.record.save(update_fields=["stop_reason"])
            self.ctx.job.report(f"Stopped fixing. {reason}")

    def finish(self) -> Draft:
        """Run the whole suite on the best attempt, then learn from it, or escalate."""
        best = self.last if is_stopped(self.ctx.job) else best_of(self.history)
        if not best.evidence.is_final:
            best = replace(best, evidence=self._prove(best.draft, best.attempt.number, quick=False))
        flags = [flag for tested in self.history[: best.attempt.number + 1] for flag in tested.attempt.flags]
        self.ctx.pin("attempts", len(self.history))
        self.ctx.pin("flags_between_attempts", flags)
        if not (self.record.finished_at or self.ctx.base.is_past):
            learn_from(self.ctx, self.history, best)
            with self.ctx.job.writing():
                self.record.kept_tree, self.record.verdict = best.draft.tree.sha, best.evidence.verdict
                self.record.finished_at = timezone.now()
                self.record.save()
                if best.is_red:
                    escalate(self.ctx, self.record, best)
        return _disclosing(best.draft, flags)


def _disclosing(draft: Draft, flags: list[str]) -> Draft:
    """The explanation goes on to later revisions and to the pull request, where the attempts do not."""
    if not flags:
        return draft
    lines = ["**QUAD noticed that a fix changed an earlier attempt's tests:**", *(f"- {as_code(one)}" for one in flags)]
    return draft.then(Draft(draft.tree, "\n".join(lines)))
