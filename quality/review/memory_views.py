"""The log commit, and the offers to remember a decision or a pattern."""

from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.changes.services import Base
from gitops.models import Change
from gitops.repositories.access import access_change, access_repository
from quad.core.errors import QuadError
from quad.models import Membership, Role
from quad.web.pages import action, page
from quality.ai_folder.layout import has_memory
from quality.gates.services import decisions_of
from quality.lessons.selectors import access_lesson
from quality.review import memory_suggestions
from quality.review.session_logs import preview_log, pushed_log


@page
def decisions(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    """A part of the review page."""
    change = access_change(member, change_id)
    offered = decisions_of(change) if change.state == Change.State.APPROVED and member.is_developer else []
    return render(request, "quality/review/decisions.html", {"change": change, "decisions": offered})


@page
def log_commit(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    """A part of the review page: the commit that QUAD adds to the approved one."""
    change, log = access_change(member, change_id), None
    with suppress(QuadError):  # The review must open even when the repository cannot be read.
        if change.state == Change.State.APPROVED:
            log = pushed_log(change.approval)
        elif change.is_open and has_memory(Base.of(change).tree()):
            log = preview_log(change, member)
    return render(request, "quality/review/log_commit.html", {"log": log})


@action(Role.DEVELOPER)
def remember_decisions(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    numbers = {int(number) for number in request.POST.getlist("decision") if number.isdecimal() and len(number) < 9}
    return redirect(
        memory_suggestions.propose_decisions(change=access_change(member, change_id), actor=member, numbers=numbers)
    )


@page
def pattern(request: HttpRequest, member: Membership, lesson_id: int) -> HttpResponse:
    """A part of a lesson's page."""
    lesson = access_lesson(member, lesson_id)
    context = {"lesson": lesson, "repositories": memory_suggestions.repositories_for(lesson)}
    return render(request, "quality/review/pattern.html", context)


@action(Role.DEVELOPER)
def remember_pattern(request: HttpRequest, member: Membership, lesson_id: int) -> HttpResponse:
    lesson = access_lesson(member, lesson_id)
    repository = access_repository(member, request.POST.get("repository", ""))
    return redirect(memory_suggestions.propose_pattern(lesson=lesson, repository=repository, actor=member))
