"""Escalates a change whose tests still fail to a person."""

from agents.loop.fixes.diagnosis import Diagnosis
from agents.loop.fixes.progress import TestedAttempt
from agents.runs.context import RunContext
from quad.core.markdown import as_code
from quad.core.text import one_line
from quad.notifications.services import notify
from quality.lessons.metrics.models import Attempt, FixLoop
from tickets.services import add_comment

MAX_LISTED = 10


def _account_of(attempt: Attempt, before: Attempt | None) -> str:
    lines = [f"- **{attempt}.** {one_line(attempt.explanation)[:500]}", f"  - Result: {attempt.summary}"]
    if before:
        fixed, broken = set(before.failing) - set(attempt.failing), set(attempt.failing) - set(before.failing)
        lines[-1] += f"; {len(fixed)} fixed, {len(broken)} newly failing"
    if cause := Diagnosis.model_validate(attempt.diagnosis or {}).root_cause:
        lines.append(f"  - Diagnosis: {cause}")
    return "\n".join(lines)


def _report(loop: FixLoop, best: TestedAttempt) -> str:
    attempts, failures = list(loop.attempts.all()), best.evidence.failures
    failing = [f"- {as_code(row.name)}: {as_code(row.message or 'failed')}" for row in failures[:MAX_LISTED]]
    more = [f"- and {len(failures) - MAX_LISTED} more"] if len(failures) > MAX_LISTED else []
    places = Diagnosis.model_validate(best.attempt.diagnosis or {}).fix.files
    start = f" The diagnosis points at {', '.join(as_code(str(place)) for place in places[:5])}." if places else ""
    return "\n".join(
        [
            f"**The tests still fail, and this needs a person.** {loop.stop_reason}",
            "\n**What was tried**\n",
            *map(_account_of, attempts, [None, *attempts]),
            f"\n**Kept for review:** {str(best.attempt).lower()}, with {best.evidence.summary}.\n",
            *failing,
            *more,
            "\n**Next steps**\n",
            f"1. Open the change, and read the failures in its evidence.{start}",
            "2. Press **Fix** with a hint, or edit the code first. If a test is wrong, say so in the hint.",
            "3. If the cause lies outside the change, put that right and press **Run tests**.",
        ]
    )


def escalate(ctx: RunContext, loop: FixLoop, best: TestedAttempt) -> None:
    """Call it once, inside `job.writing()`. Without a ticket, the review page tells the same story."""
    job, ticket = ctx.job, ctx.ticket
    job.report(f"Kept the best attempt ({str(best.attempt).lower()}, {best.evidence.summary}) for a person to look at")
    if ticket:
        add_comment(ticket=ticket, actor=None, body=_report(loop, best))
        assignee = ticket.assignee or (ticket.parent and ticket.parent.assignee) or job.actor.user
        readers = job.organization.memberships.filter(user=assignee)
        notify(
            readers, f"{ticket.key} needs you, because its tests still fail: {ticket.title}", ticket.get_absolute_url()
        )
