"""Compares attempts: which is best, and whether another is worth making."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from quad.core.text import counted
from quality.evidence.models import Evidence, Verdict
from quality.lessons.metrics.models import Attempt
from quality.review.drafts import Draft

# What differs between two runs of the same failure: addresses, temporary folders and durations.
_INCIDENTAL = re.compile(r"\b0x[0-9a-f]{6,}|/tmp/\S+|\b\d+(?:\.\d+)? ?m?s\b")


@dataclass(frozen=True)
class TestedAttempt:
    draft: Draft
    evidence: Evidence
    attempt: Attempt

    @property
    def is_red(self) -> bool:
        return self.evidence.verdict == Verdict.FAILED


def _symptoms(evidence: Evidence) -> set[tuple[str, str]]:
    return {(failure.name, _INCIDENTAL.sub("", failure.message)) for failure in evidence.failures}


def reason_to_stop(results: Sequence[Evidence], max_fixes: int) -> str:
    """Empty while the last result, which is a failure, deserves another fix."""
    *earlier, last = results
    if not last.is_fixable:
        return "The change alters how its tests run, and a fix could only undo that."
    if len(earlier) >= max_fixes:
        return f"The limit of {counted(max_fixes, 'fix attempt')} was reached (QUAD_MAX_FIX_ATTEMPTS)."
    # The first fix may repeat the failure, because the second has a stronger model.
    if len(earlier) > 1 and _symptoms(last) in map(_symptoms, earlier):
        return "The same failure came back, so another attempt is unlikely to help."
    return ""


def attempt_score(evidence: Evidence) -> tuple[int, bool, int]:
    """Higher is better. A run that could not load its tests has few failures, and is no better for that."""
    if evidence.verdict == Verdict.FAILED:
        return 0, evidence.passed_count > 0, -len(evidence.failures)
    # A fix does not escape a failure by keeping the tests from running, unless it adds a dependency that they need.
    # Tests that fail on the base too are no doing of the fix.
    is_excused = evidence.awaited_setups or (evidence.blockers and evidence.passed_count)
    is_escape = evidence.verdict == Verdict.NOT_RUN and not is_excused
    return -1 if is_escape else 1, True, 0


def best_of(history: Sequence[TestedAttempt]) -> TestedAttempt:
    """Of equals the earliest, which has the smallest diff."""
    return max(history, key=lambda tested: attempt_score(tested.evidence))
