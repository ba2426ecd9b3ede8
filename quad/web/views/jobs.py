from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from quad.accounts.models import Membership, Role
from quad.jobs.models import Job, State
from quad.jobs.registry import is_hidden_from
from quad.jobs.services import cancel_job, resume_job, with_steps
from quad.web.events import job_events
from quad.web.pages import action, page, redirect_back


def access_job(member: Membership, job_id: UUID) -> Job:
    job = get_object_or_404(with_steps(member.organization.jobs.all()), pk=job_id)
    if is_hidden_from(member, job):
        raise Http404
    return job


@page
def detail(request: HttpRequest, member: Membership, job_id: UUID) -> HttpResponse:
    job = access_job(member, job_id)
    if job.state == State.DONE and job.result.get("url"):
        return redirect(job.result["url"])
    return render(request, "quad/jobs/detail.html", {"job": job})


@page
def events(request: HttpRequest, member: Membership, job_id: UUID) -> StreamingHttpResponse:
    last_seen = request.headers.get("Last-Event-ID", "")
    stream = job_events(access_job(member, job_id).pk, int(last_seen) if last_seen.isdecimal() else 0)
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(stream, content_type="text/event-stream", headers=headers)


@action(Role.DEVELOPER)
def cancel(request: HttpRequest, member: Membership, job_id: UUID) -> HttpResponse:
    return redirect_back(request, cancel_job(job=access_job(member, job_id), actor=member))


@action(Role.DEVELOPER)
def resume(request: HttpRequest, member: Membership, job_id: UUID) -> HttpResponse:
    job = resume_job(job=access_job(member, job_id), actor=member, answer=request.POST.get("answer", ""))
    return redirect_back(request, job)
