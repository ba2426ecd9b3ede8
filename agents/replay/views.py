from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.replay import choices
from agents.replay.commits import shortfall
from agents.replay.forms import CapForm, ReplayForm
from agents.replay.models import Replay
from agents.replay.plot import plot_of
from agents.replay.results import best_cascade, rows_of, scores_of, spent_on
from agents.replay.tasks import resume_replay, start_replay
from gitops.repositories.access import access_repository
from quad.core.errors import Conflict, InvalidInput
from quad.jobs.services import cancel_job
from quad.models import Membership, Role
from quad.web.pages import action, page
from quad.web.views.jobs import access_job

RECENT_REPLAYS = 20
MAX_NAMED_TESTS = 20


def _access_replay(member: Membership, repository: str, replay_id: int) -> Replay:
    return get_object_or_404(access_repository(member, repository).replays.all(), pk=replay_id)


def _require_valid(*forms: Form) -> None:
    if problems := [f"{field.label}: {field.errors[0]}" for form in forms for field in form if field.errors]:
        raise InvalidInput(" ".join(problems))


@page
def replays(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    form, quote = ReplayForm(member.organization, request.GET if "count" in request.GET else None), None
    if member.is_maintainer and form.is_valid():
        quote = choices.quote(found, member, **form.cleaned_data)
    context = {
        "repository": found,
        "form": form,
        "quote": quote,
        "cap_form": quote and CapForm(initial={"cap_usd": quote.suggested_cap_usd}),
        "replays": [(one, scores_of(rows_of(one))) for one in found.replays.select_related("job")[:RECENT_REPLAYS]],
    }
    return render(request, "agents/replay/list.html", context)


@action(Role.MAINTAINER)
def start(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    form, cap = ReplayForm(member.organization, request.POST), CapForm(request.POST)
    _require_valid(form, cap)
    return redirect(start_replay(repository=found, actor=member, **form.cleaned_data, **cap.cleaned_data))


@page
def replay(request: HttpRequest, member: Membership, repository: str, replay_id: int) -> HttpResponse:
    found = _access_replay(member, repository, replay_id)
    rows, trial_count = rows_of(found), found.trials.count()
    scores = scores_of(rows)
    cascade = best_cascade(scores)
    job = found.job if not found.finished_at else None
    context = {
        "repository": found.repository,
        "replay": found,
        "job": job and access_job(member, job.pk),
        "rows": rows,
        "trial_count": trial_count,
        "spent_usd": spent_on(found),
        "shortfall": shortfall(found) if trial_count or found.finished_at else "",
        "scores": scores,
        "cascade": cascade,
        "is_routed": cascade and choices.is_routed_as(member, cascade),
        "plot": scores and plot_of([*scores, *filter(None, [cascade])]),
    }
    return render(request, "agents/replay/detail.html", context)


@page
def trial(request: HttpRequest, member: Membership, repository: str, replay_id: int, trial_id: int) -> HttpResponse:
    replay = _access_replay(member, repository, replay_id)
    found = get_object_or_404(replay.trials.exclude(job=None), pk=trial_id)
    context = {
        "repository": replay.repository,
        "replay": replay,
        "trial": found,
        "task": found.task,
        "most": MAX_NAMED_TESTS,
        "job": found.job_id and access_job(member, found.job_id),
        "operations": member.organization.operations.filter(run__job=found.job_id).reverse(),
    }
    return render(request, "agents/replay/trial.html", context)


@action(Role.MAINTAINER)
def stop(request: HttpRequest, member: Membership, repository: str, replay_id: int) -> HttpResponse:
    found = _access_replay(member, repository, replay_id)
    if found.job and found.is_running:
        cancel_job(job=found.job, actor=member)
    return redirect(found)


@action(Role.MAINTAINER)
def resume(request: HttpRequest, member: Membership, repository: str, replay_id: int) -> HttpResponse:
    found, cap = _access_replay(member, repository, replay_id), CapForm(request.POST)
    if found.cap:
        _require_valid(cap)
    resume_replay(replay=found, actor=member, cap_usd=cap.cleaned_data["cap_usd"] if found.cap else None)
    return redirect(found)


@action(Role.ADMIN)
def route(request: HttpRequest, member: Membership, repository: str, replay_id: int) -> HttpResponse:
    found = _access_replay(member, repository, replay_id)
    if not found.finished_at or not (cascade := best_cascade(scores_of(rows_of(found)))):
        raise Conflict("This needs a finished replay with two models of different cost.")
    choices.route_as(cascade=cascade, actor=member)
    messages.success(request, f"{cascade.cheap.label} now implements, and {cascade.strong.label} fixes.")
    return redirect(found)
