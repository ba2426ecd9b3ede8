from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.repositories.access import access_repository
from quad.core.errors import InvalidInput, NotFound
from quad.jobs.models import WORKING, Job, State
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.pages import action, form_page, submitted
from tickets.importing import services, tasks
from tickets.importing.forms import FeedForm, MeaningsForm, UploadForm
from tickets.models import Upload


def access_upload(member: Membership, upload_id: UUID) -> Upload:
    uploads = Upload.objects.select_related("repository__organization").defer("content")
    upload = uploads.filter(repository__organization=member.organization, pk=upload_id).first()
    if upload is None:
        raise NotFound("There is no such upload. A file is kept for a day; upload it again.")
    return upload


@form_page(Role.DEVELOPER)
def sources(request: HttpRequest, member: Membership) -> HttpResponse:
    form = UploadForm(submitted(request), request.FILES or None, organization=member.organization)
    if form.is_valid():
        file, repository = form.cleaned_data["file"], form.cleaned_data["repository"]
        return redirect(services.upload_file(repository=repository, name=file.name, content=file.read(), actor=member))
    repositories = list(member.organization.repositories.select_related("issue_feed"))
    working = Job.objects.filter(organization=member.organization, kind=tasks.sync_issues.name, state__in=WORKING)
    jobs = {job.arguments["repository_id"]: job for job in working}
    hosted = [(each, getattr(each, "issue_feed", None), jobs.get(each.pk)) for each in repositories if each.is_hosted]
    context = {"form": form, "has_repository": bool(repositories), "hosted": hosted}
    return render(request, "tickets/importing/sources.html", context)


@form_page(Role.DEVELOPER)
def upload(request: HttpRequest, member: Membership, upload_id: UUID) -> HttpResponse:
    upload = access_upload(member, upload_id)
    job = jobs_about(member.organization, upload.job_subject).first()
    report = job.result if job and job.state == State.DONE else None
    is_preview = bool(job and job.kind == tasks.preview_upload.name)
    form = MeaningsForm(submitted(request), words=report["unknown_words"] if report and is_preview else [])
    if form.is_valid():
        if report and is_preview:  # Else the form was sent twice.
            services.start_import(upload=upload, meanings=form.meanings, actor=member)
        return redirect(upload)
    context = {"upload": upload, "job": job, "report": report, "is_preview": is_preview, "form": form}
    return render(request, "tickets/importing/upload.html", context)


@action(Role.MAINTAINER)
def follow_issues(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, form = access_repository(member, repository), FeedForm(request.POST)
    if not form.is_valid():
        raise InvalidInput("A label can have at most 100 characters. Separate labels with commas.")
    services.follow_issues(repository=found, actor=member, **form.cleaned_data)
    return redirect("tickets:import", member.organization.slug)


@action(Role.MAINTAINER)
def unfollow_issues(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    services.stop_following_issues(repository=found, actor=member)
    messages.success(request, f"QUAD no longer follows the issues of {found}. Their tickets stay.")
    return redirect("tickets:import", member.organization.slug)
