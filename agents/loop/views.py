from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.context.parts import masked_diff
from agents.gateway.billing.subtotals import total
from agents.gateway.models import Run
from agents.loop import steering
from agents.loop.journal import work_so_far
from gitops.changes.diffs import FileDiff
from gitops.changes.services import files_between
from quad.models import Membership, Role
from quad.web.pages import action, page, redirect_back
from quad.web.views.jobs import access_job
from quality.sandbox.processes import shorten

MAX_DIFF_LENGTH = 40_000


@page
def work(request: HttpRequest, member: Membership, job_id: UUID) -> HttpResponse:
    """Below a job's timeline: the diff so far, the cost, and the ways to steer it."""
    job = access_job(member, job_id)
    run = Run.objects.filter(job=job).select_related("repository").first()
    so_far = run and work_so_far(run)
    files = files_between(so_far[0].tree(), so_far[1]) if so_far else []
    diffs = list(map(FileDiff, files))
    context = {
        "job": job,
        "cost_usd": total(run.operations.all()) if run else 0,
        "file_count": len(files),
        "added": sum(diff.added for diff in diffs),
        "removed": sum(diff.removed for diff in diffs),
        "diff": shorten("\n".join(map(masked_diff, files)), MAX_DIFF_LENGTH),
        "is_stopping": job.is_unfinished and job.instructions.filter(is_stop=True).exists(),
    }
    return render(request, "agents/loop/work.html", context)


@action(Role.DEVELOPER)
def message(request: HttpRequest, member: Membership, job_id: UUID) -> HttpResponse:
    job = steering.send_message(job=access_job(member, job_id), actor=member, text=request.POST.get("message", ""))
    return redirect_back(request, job)


@action(Role.DEVELOPER)
def stop(request: HttpRequest, member: Membership, job_id: UUID) -> HttpResponse:
    return redirect_back(request, steering.stop_and_keep(job=access_job(member, job_id), actor=member))
