from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.ask.citations import Citation
from agents.ask.forms import QuestionForm
from agents.ask.questions import Question
from agents.ask.rendering import quotations, render_answer
from agents.ask.summaries import missing_summaries, quote_summaries, remove_summaries
from agents.ask.tasks import ask_job, start_asking, start_summaries, summarize_job
from agents.context.summaries import subjects_of
from gitops.models import Repository
from gitops.repositories.access import access_repository
from quad.jobs.models import Job, State
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, submitted

RECENT_QUESTIONS = 10


def _questions_about(repository: Repository) -> QuerySet[Job]:
    return jobs_about(repository.organization, repository.job_subject).filter(kind=ask_job.name)


@form_page(Role.DEVELOPER)
def ask(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    form = QuestionForm(submitted(request), initial={"text": request.GET.get("q"), "path": request.GET.get("path")})
    if form.is_valid():
        with errors_shown_on(form):
            job = start_asking(repository=found, actor=member, question=Question(**form.cleaned_data))
            return redirect("agents:answer", member.organization.slug, found.name, job.pk)
    recent = _questions_about(found).filter(started_by=member.user).defer("result", "arguments")[:RECENT_QUESTIONS]
    return render(request, "agents/ask/ask.html", {"repository": found, "form": form, "recent": recent})


@page
def answer(request: HttpRequest, member: Membership, repository: str, job_id: UUID) -> HttpResponse:
    found = access_repository(member, repository)
    job = get_object_or_404(_questions_about(found), pk=job_id)
    question = job.arguments["question"]
    context = {"repository": found, "job": job, "question": question, "form": QuestionForm(initial=question)}
    if job.state == State.DONE:
        context |= _finished(job.result, found)
    return render(request, "agents/ask/answer.html", context)


def _finished(result: dict[str, Any], repository: Repository) -> dict[str, Any]:
    citations = [Citation(**citation) for citation in result["citations"]]
    return {
        "result": result,
        "answer": render_answer(result["answer"], citations, repository, result["commit"]),
        "quotations": quotations(citations, repository, result["commit"]),
        "unsent": sum(not citation.was_sent for citation in citations),
    }


@page
def map_summaries(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    subjects = subjects_of(found)
    missing = missing_summaries(subjects)
    context = {
        "repository": found,
        "written": [subject for subject in subjects if subject.summary],
        "missing": missing,
        "quote": quote_summaries(member, missing) if missing else None,
        "job": jobs_about(member.organization, found.job_subject).filter(kind=summarize_job.name).first(),
    }
    return render(request, "agents/ask/map_summaries.html", context)


@action(Role.DEVELOPER)
def summarize_map(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    start_summaries(repository=found, actor=member, quoted=request.POST.getlist("quoted"))
    return redirect("indexing:codemap", member.organization.slug, found.name)


@action(Role.MAINTAINER)
def remove_map_summaries(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    remove_summaries(repository=found, actor=member)
    messages.success(request, "The summaries are removed, and models no longer get them.")
    return redirect("indexing:codemap", member.organization.slug, found.name)
