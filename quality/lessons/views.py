from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, paginate, submitted
from quality.lessons.forms import LessonForm, scope_key
from quality.lessons.selectors import Standing, access_lesson
from quality.lessons.services import add_note, edit_lesson, set_standing, split_off, with_records

MAX_OCCURRENCES_SHOWN = 100


@page
def lessons(request: HttpRequest, member: Membership) -> HttpResponse:
    standing, words = request.GET.get("standing", ""), request.GET.get("q", "").strip()
    rows = member.organization.lessons.select_related("repository", "project").defer("vector")
    rows = rows.filter(standing=standing) if standing in Standing.values else rows.exclude(standing=Standing.RETIRED)
    for word in words.split()[:10]:
        rows = rows.filter(Q(problem__icontains=word) | Q(cause__icontains=word) | Q(fix__icontains=word))
    counts = member.organization.lessons.order_by().values_list("standing").annotate(Count("pk"))
    context = {
        "page": paginate(request, with_records(rows).order_by("-standing", "-id")),
        "standing": standing if standing in Standing.values else "",
        "words": words,
        "counts": dict(counts),
    }
    return render(request, "quality/lessons.html", context)


@page
def lesson(request: HttpRequest, member: Membership, lesson_id: int) -> HttpResponse:
    shown = with_records(member.organization.lessons.all()).get(pk=access_lesson(member, lesson_id).pk)
    occurrences = shown.occurrences.select_related("ticket", "author").reverse()[:MAX_OCCURRENCES_SHOWN]
    return render(request, "quality/lesson.html", {"lesson": shown, "occurrences": occurrences})


@form_page(Role.DEVELOPER)
def add(request: HttpRequest, member: Membership) -> HttpResponse:
    form = LessonForm(member.organization, submitted(request))
    if form.is_valid():
        with errors_shown_on(form):
            occurrence = add_note(wording=form.wording, scope=form.chosen_scope, actor=member)
            if occurrence.is_repeat:
                messages.info(request, "This lesson already says the same, so your note is listed under it.")
            return redirect(occurrence.lesson)
    return render(request, "quality/lesson_form.html", {"form": form})


@form_page(Role.MAINTAINER)
def edit(request: HttpRequest, member: Membership, lesson_id: int) -> HttpResponse:
    edited = access_lesson(member, lesson_id)
    initial = {"problem": edited.problem, "cause": edited.cause, "fix": edited.fix, "scope": scope_key(edited.scope)}
    form = LessonForm(
        member.organization, submitted(request), initial=initial, is_scope_fixed=bool(edited.derived_from)
    )
    if form.is_valid():
        with errors_shown_on(form):
            edit_lesson(lesson=edited, wording=form.wording, scope=form.chosen_scope, actor=member)
            return redirect(edited)
    return render(request, "quality/lesson_form.html", {"form": form, "lesson": edited})


@action(Role.MAINTAINER)
def change_standing(request: HttpRequest, member: Membership, lesson_id: int) -> HttpResponse:
    changed = access_lesson(member, lesson_id)
    set_standing(lesson=changed, standing=request.POST.get("standing", ""), actor=member)
    return redirect(changed)


@action(Role.MAINTAINER)
def split(request: HttpRequest, member: Membership, lesson_id: int, occurrence_id: int) -> HttpResponse:
    occurrence = get_object_or_404(access_lesson(member, lesson_id).occurrences, pk=occurrence_id)
    return redirect(split_off(occurrence=occurrence, actor=member))
