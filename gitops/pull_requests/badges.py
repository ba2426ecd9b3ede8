"""Status badges for a pull request's checks and reviews."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from gitops.models import Check, Feedback, Outcome
from quad.core.text import counted

Stance = Feedback.Stance


class Badge(NamedTuple):
    words: str
    tone: str


def checks_badge(checks: Iterable[Check]) -> Badge | None:
    """Of the forge's own checks. QUAD's verdict is shown apart."""
    counts = Counter(check.outcome for check in checks if not check.is_own)
    for outcome, verb, tone in (
        (Outcome.FAILED, "failed", "bad"),
        (Outcome.BLOCKED, "waiting for action", "warn"),
        (Outcome.PENDING, "pending", "info"),
        (Outcome.CANCELLED, "cancelled", "warn"),
        (Outcome.PASSED, "passed", "ok"),
    ):
        if count := counts[outcome]:
            return Badge(f"{counted(count, 'check')} {verb}", tone)
    return None


def latest_reviews(feedback: Iterable[Feedback]) -> list[Feedback]:
    """Each reviewer's last verdict. As on the forges, a later comment does not withdraw one."""
    verdicts = (row for row in feedback if row.is_current and row.stance not in ("", Stance.COMMENTED))
    return [row for row in {row.author: row for row in verdicts}.values() if row.stance != Stance.DISMISSED]


def reviews_badge(feedback: Iterable[Feedback]) -> Badge | None:
    """Anyone may review a public repository, so only those who can write to it count."""
    stances = {row.stance for row in latest_reviews(feedback) if row.author_can_write}
    if Stance.CHANGES_REQUESTED in stances:
        return Badge("Changes requested", "warn")
    return Badge("Approved", "ok") if stances else None
