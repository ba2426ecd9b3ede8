from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.pipelines.recipes import tasks
from gitops.repositories.access import access_repository
from quad.jobs.models import State
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.pages import action, page


@page
def panel(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    job = jobs_about(member.organization, found.job_subject).filter(kind=tasks.find_recipe.name).first()
    offer = job.result if job and job.state == State.DONE and not job.result.get("is_saved") else None
    run = offer and found.suite_runs.defer("cases").filter(pk=offer["run_id"]).first()
    return render(request, "agents/recipe.html", {"repository": found, "job": job, "offer": offer, "run": run})


@action(Role.MAINTAINER)
def start(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    tasks.start_recipe_search(repository=found, actor=member)
    return redirect("quality:suites", member.organization.slug, found.name)


@action(Role.MAINTAINER)
def save(request: HttpRequest, member: Membership, repository: str, job_id: UUID) -> HttpResponse:
    found = access_repository(member, repository)
    done = member.organization.jobs.filter(kind=tasks.find_recipe.name, subject=found.job_subject, state=State.DONE)
    tasks.save_recipe(repository=found, job=get_object_or_404(done, pk=job_id), actor=member)
    messages.success(request, "The set-up is saved.")
    return redirect("quality:suites", member.organization.slug, found.name)
