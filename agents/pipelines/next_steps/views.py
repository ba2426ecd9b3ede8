"""Parts of the review page: the offer of a fix above the diff, and criteria, attempts and other offers below it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.gateway.privacy import may_send
from agents.loop.fixes.diagnosis import Diagnosis
from agents.pipelines.next_steps.corrections import correction_behind
from agents.pipelines.next_steps.outdated_docs import OutdatedDoc, outdated_docs
from agents.pipelines.next_steps.tasks import docs_job, start_docs_update, start_fix
from gitops.changes.services import Base, tree_of
from gitops.models import Change
from gitops.repositories.access import access_change
from quad.core.errors import Conflict, QuadError
from quad.jobs.models import State
from quad.jobs.services import every_job_about
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, submitted
from quality.evidence.models import Evidence, Verdict
from quality.evidence.services import evidence_for
from quality.lessons.forms import WordingForm
from quality.lessons.metrics.models import GREEN, FixLoop
from quality.lessons.models import MAX_FIELD_LENGTH, Lesson, Occurrence
from quality.lessons.services import save_correction
from quality.plans.coverage import Coverage, coverage_of
from quality.plans.models import TicketPlan
from quality.review.views import follow


def _coverage(change: Change, evidence: Evidence) -> list[Coverage]:
    tickets = change.tickets.all()
    plans = TicketPlan.objects.filter(Q(ticket__in=tickets) | Q(ticket__parent__in=tickets)).order_by("ticket")
    return [row for stored in plans for row in coverage_of(stored.plan, evidence)] if evidence.pk else []


def _loop_of(change: Change) -> FixLoop | None:
    """The latest loop that ended in this tree and has something to tell."""
    loops = change.repository.fix_loops.filter(base_tree=change.base_tree, kept_tree=change.tree)
    return loops.filter(Q(ticket__in=change.tickets.all()) | Q(ticket=None), attempts__verdict=Verdict.FAILED).last()


def _attempts(loop: FixLoop, member: Membership) -> list[dict[str, Any]]:
    learned = {row.attempt_id: row for row in Occurrence.objects.filter(attempt__loop=loop).select_related("lesson")}
    rows = []
    for attempt in loop.attempts.all():
        diagnosis = Diagnosis.model_validate(attempt.diagnosis or {})
        similar = Lesson.objects.filter(organization=member.organization, pk__in=diagnosis.similar_lessons)
        rows.append(
            {"attempt": attempt, "diagnosis": diagnosis, "similar": similar, "learned": learned.get(attempt.pk)}
        )
    return rows


def _docs_to_offer(change: Change, member: Membership) -> list[OutdatedDoc]:
    try:
        docs = outdated_docs(Base.of(change).tree(), tree_of(change))
    except QuadError:  # The page must open even when the repository cannot be read.
        return []
    return [doc for doc in docs if may_send(member, change.repository, doc.path)]


def _can_act(change: Change, member: Membership) -> bool:
    is_busy = any(job.is_unfinished for job in every_job_about(member.organization, change.job_subject))
    return change.is_open and member.is_developer and not (is_busy or change.repository.is_archived)


@page
def fix_offer(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    evidence = evidence_for(change)
    context = {
        "change": change,
        "flags": change.suggestion.fix_loop.get("flags_between_attempts", []),
        "can_fix": _can_act(change, member) and evidence.verdict == Verdict.FAILED and evidence.is_fixable,
    }
    return render(request, "agents/next_steps/fix_offer.html", context)


@page
def next_steps(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    evidence, loop, origin = evidence_for(change), _loop_of(change), change.suggestion
    jobs = every_job_about(member.organization, change.job_subject)
    docs_are_right = any(job.kind == docs_job.name and job.state == State.DONE for job in jobs)
    docs_are_settled = docs_are_right or (origin.job is not None and origin.job.kind == docs_job.name)
    offers_docs = _can_act(change, member) and evidence.verdict in GREEN and not docs_are_settled
    coverage, correction = _coverage(change, evidence), member.is_developer and correction_behind(change)
    context = {
        "change": change,
        "coverage": coverage,
        "uncovered": sum(not row.is_met for row in coverage),
        "loop": loop,
        "attempts": _attempts(loop, member) if loop else [],
        "docs": _docs_to_offer(change, member) if offers_docs else [],
        "docs_are_right": docs_are_right and change.is_open,
        "correction": correction if correction and not change.lesson_occurrences.exists() else None,
    }
    return render(request, "agents/next_steps/next_steps.html", context)


@action(Role.DEVELOPER)
def fix(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    start_fix(change=change, actor=member, hint=request.POST.get("hint", ""))
    return follow(change)


@action(Role.DEVELOPER)
def update_docs(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    start_docs_update(change=change, actor=member)
    return follow(change)


@form_page(Role.DEVELOPER)
def learn(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    if not (correction := correction_behind(change)):
        raise Conflict("No reviewer's correction led to this revision. Add a note on the Quality page instead.")
    form = WordingForm(submitted(request), initial={"fix": correction.text[:MAX_FIELD_LENGTH]})
    if form.is_valid():
        with errors_shown_on(form):
            save_correction(change=change, wording=form.wording, about=correction.paths, actor=member)
            messages.success(request, "Saved as a lesson. It is on the Quality page.")
            return redirect(change)
    return render(request, "agents/next_steps/correction.html", {"change": change, "form": form})
