"""What a person can reply to a gate."""

import re
from collections.abc import Sequence
from contextlib import suppress

from django.db import transaction

from gitops.changes.services import Base, lock_change, require_open
from gitops.models import Change
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import require_within_text_limit, storable
from quad.jobs.models import Job, State
from quad.jobs.services import resume_job
from quad.models import Membership, Role
from quality.gates import checks
from quality.gates.assessments import Readiness, lock_assessment
from quality.gates.checks import GateInput
from quality.gates.context import Answer
from quality.gates.services import outcomes_of, store_outcomes
from quality.gates.size import Choice
from quality.gates.trail import Trail
from quality.review.models import Suggestion
from tickets.models import Ticket
from tickets.services import PlannedStep, family_of, record_history, replace_plan

_JUDGEMENT = re.compile(r"\W*(?:please |just )?use your (?:own |best )?judge?ment\W*", re.IGNORECASE)


def question_key(gate: str) -> str:
    return f"gate:{gate}"


def open_questions(ticket: Ticket) -> list[str]:
    readiness = Readiness.of(ticket)
    return [question_key(outcome.name) for outcome in (readiness.size, readiness.context) if outcome.blocks]


def answer_to(topic: str, questions: Sequence[str], text: str) -> Answer:
    require_within_text_limit(text, "answer")
    words = "" if _JUDGEMENT.fullmatch(text) else storable(text).replace("\r\n", "\n").strip()
    return Answer(topic=topic, questions=list(questions), text=words)


def release_jobs(ticket: Ticket, gate: str, actor: Membership) -> None:
    """An analysis and an implementation may both be waiting for the one answer."""
    subjects = [one.job_subject for one in family_of(ticket)]
    for job in Job.objects.filter(subject__in=subjects, state=State.WAITING, question__key=question_key(gate)):
        with suppress(Conflict):  # Someone has resumed it this very moment.
            resume_job(job=job, actor=actor)


def propose_subtasks(ticket: Ticket, steps: Sequence[PlannedStep], derived_from: Sequence[str]) -> list[Ticket]:
    """Return the new subtasks. Every proposal is this plan's afterwards, and may quote what its model was shown."""
    created = replace_plan(ticket=ticket, steps=steps)
    ticket.subtasks.filter(is_proposal=True).update(derived_from=list(derived_from))
    return created


@transaction.atomic
def settle_size(*, ticket: Ticket, choice: Choice, actor: Membership | None) -> None:
    """`actor` is None for an answer that came through a job, whose timeline names the person."""
    top, assessment = ticket.parent or ticket, lock_assessment(ticket)
    if assessment.choice:
        raise Conflict("Someone has already decided this. Reload the page.", code="already_answered")
    if choice == Choice.WHOLE:
        replace_plan(ticket=top, steps=[])
    elif not top.subtasks.exists():
        if not assessment.proposed_steps:
            raise InvalidInput("There is no split to accept. Add subtasks first, or go ahead whole.")
        propose_subtasks(top, [PlannedStep(**step) for step in assessment.proposed_steps], assessment.derived_from)
    assessment.choice = choice
    assessment.save()
    what = "the split into subtasks" if choice == Choice.SPLIT else "going ahead whole"
    record_history(top, actor, f"accepted {what}" if actor else f"was told to accept {what}")


@transaction.atomic
def settle_context(*, ticket: Ticket, answers: Sequence[Answer], actor: Membership | None) -> None:
    assessment = lock_assessment(ticket)
    if assessment.answers:
        raise Conflict("Someone has already answered. Add what you know as a comment.", code="already_answered")
    assessment.answers = [answer.model_dump() for answer in answers]
    assessment.answered_by = actor.user if actor else None
    assessment.save()
    record_history(ticket.parent or ticket, actor, "answered the agent's questions" if actor else "got its answers")


@transaction.atomic
def choose_size(*, ticket: Ticket, choice: Choice, actor: Membership) -> None:
    actor.require(Role.DEVELOPER)
    if not Readiness.of(ticket).size.blocks:
        raise Conflict("The size gate is not waiting for anything. Reload the page.", code="already_answered")
    settle_size(ticket=ticket, choice=choice, actor=actor)
    release_jobs(ticket, "size", actor)


@transaction.atomic
def answer_questions(*, ticket: Ticket, replies: Sequence[tuple[str, str]], actor: Membership) -> None:
    """Each reply is a question and its answer. An empty answer means "use your judgement"."""
    actor.require(Role.DEVELOPER)
    readiness, given = Readiness.of(ticket), dict(replies)
    if not readiness.context.blocks or set(given) != {gap.question for gap in readiness.questions}:
        raise Conflict(
            "These questions have been answered or replaced. Add what you know as a comment.", code="already_answered"
        )
    answers = [answer_to(gap.topic, [gap.question], given[gap.question]) for gap in readiness.questions]
    settle_context(ticket=ticket, answers=answers, actor=actor)
    release_jobs(ticket, "context", actor)


def open_departure(change: Change, subject: str) -> dict[str, str]:
    drift = next(outcome for outcome in outcomes_of(change) if outcome.name == "drift")
    found = next((row for row in drift.details.get("departures", []) if row["subject"] == subject), None)
    if found is None:
        raise InvalidInput("This change has no such departure from the plan. Reload the page.")
    return dict(found)


@transaction.atomic
def keep_drift(*, change: Change, subject: str, actor: Membership) -> None:
    """A drift that is kept still counts towards the ticket's limit."""
    actor.require(Role.DEVELOPER)
    require_open(lock_change(change))
    departure, ticket = open_departure(change, subject), change.tickets.first()
    if departure["is_significant"]:
        raise Conflict(
            "This departure from the plan is a major one. Drop it, or give a reason when you approve.",
            code="gate_blocked",
        )
    origin = Suggestion.objects.get(change=change)
    trail = Trail(**origin.trail).then(Trail(kept={subject: str(actor)}))
    origin.trail = trail.model_dump(mode="json")
    origin.save(update_fields=["trail"])
    files = list(change.files.defer("content", "old_content"))
    store_outcomes(change, [checks.drift(GateInput(Base.of(change), files, trail, ticket))])
    if ticket:
        record_history(ticket, actor, f"kept a small departure from the plan: {departure['text']}")
