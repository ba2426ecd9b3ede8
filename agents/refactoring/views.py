"""A repository's Refactor tab."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.gateway.providers import has_provider
from agents.refactoring import choices
from agents.refactoring.forms import InstructionForm, RenameForm
from agents.refactoring.tasks import request_in, start_refactoring, start_survey, subject_of, survey_job
from gitops.models import Repository
from gitops.repositories.access import access_repository
from indexing.rename import Rename
from quad.jobs.models import Job, State
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import form_page

RECENT = 6


@form_page(Role.DEVELOPER)
def refactor(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    instruction_form = InstructionForm(request.POST if "instruction" in request.POST else None)
    rename_form = RenameForm(request.POST if "old" in request.POST else None)
    for form in (instruction_form, rename_form):
        if form.is_valid():
            with errors_shown_on(form):
                job = start_survey(repository=found, actor=member, request=form.as_request())
                return redirect("agents:refactor_survey", member.organization.slug, found.name, job.pk)
    context = {
        "repository": found,
        "instruction_form": instruction_form,
        "rename_form": rename_form,
        "has_provider": has_provider(member.organization),
        "jobs": jobs_about(member.organization, subject_of(found)).exclude(kind=survey_job.name)[:RECENT],
    }
    return render(request, "agents/refactor.html", context)


@form_page(Role.DEVELOPER)
def survey(request: HttpRequest, member: Membership, repository: str, job_id: UUID) -> HttpResponse:
    found = access_repository(member, repository)
    job = get_object_or_404(jobs_about(member.organization, subject_of(found)), kind=survey_job.name, pk=job_id)
    if request.method == "POST" and job.state == State.DONE:
        return redirect(_start_as_ticked(request, member, found, job))
    return render(request, "agents/refactor_survey.html", {"repository": found, "job": job, **_what_it_found(job)})


def _start_as_ticked(request: HttpRequest, member: Membership, repository: Repository, job: Job) -> Job:
    asked, ticked = request_in(job.arguments), set(request.POST.getlist("ticked"))
    chosen: dict[str, Any]
    if isinstance(asked, Rename):
        chosen = {"ticks": choices.ticks_from(choices.matches_in(job.result), request.POST.getlist("all"), ticked)}
    else:
        chosen = {"left_out": choices.files_left_out(job.result["files"], ticked)}
    return start_refactoring(repository=repository, actor=member, request=asked, commit=job.result["commit"], **chosen)


def _what_it_found(job: Job) -> dict[str, Any]:
    asked = request_in(job.arguments)
    if isinstance(asked, str):
        files = job.result["files"][: choices.MAX_FILES] if job.state == State.DONE else []
        return {"instruction": asked, "form": InstructionForm(initial={"instruction": asked}), "files": files}
    matches = choices.matches_in(job.result) if job.state == State.DONE else []
    return {
        "rename": asked,
        "form": RenameForm(initial=asdict(asked)),
        "code": choices.places_by_file(matches),
        "groups": choices.groups_of(matches),
    }
