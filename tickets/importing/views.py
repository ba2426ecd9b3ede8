from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.repositories.access import access_repository
from quad.core.errors import InvalidInput, NotFound
from quad.jobs.models import WORKING, Job, State
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.pages import action, form_page, paginate, submitted
from tickets.importing import services, tasks
from tickets.importing.files import Choices
from tickets.importing.forms import FeedForm, PreviewForm, UploadForm
from tickets.importing.undoing import Undo
from tickets.models import Import, Upload

RECENT_IMPORTS = 20


def access_upload(member: Membership, upload_id: UUID) -> Upload:
    uploads = Upload.objects.select_related("repository__organization").defer("content")
    upload = uploads.filter(repository__organization=member.organization, pk=upload_id).first()
    if upload is None:
        raise NotFound("There is no such upload. A file is kept for a day; upload it again.")
    return upload


def _imports_of(member: Membership) -> QuerySet[Import]:
    imports = Import.objects.filter(repository__organization=member.organization).defer("undo_report")
    return imports.select_related("repository__organization", "created_by")


def access_import(member: Membership, import_id: UUID) -> Import:
    if (record := _imports_of(member).filter(pk=import_id).first()) is None:
        raise NotFound("Your organization has no such import.")
    return record


@form_page(Role.DEVELOPER)
def sources(request: HttpRequest, member: Membership) -> HttpResponse:
    form = UploadForm(submitted(request), request.FILES or None, organization=member.organization)
    if form.is_valid():
        file, repository = form.cleaned_data["file"], form.cleaned_data["repository"]
        return redirect(services.upload_file(repository=repository, name=file.name, content=file.read(), actor=member))
    repositories = list(member.organization.repositories.active().select_related("issue_feed"))
    working = Job.objects.filter(organization=member.organization, kind=tasks.sync_issues.name, state__in=WORKING)
    jobs = {job.arguments["repository_id"]: job for job in working}
    hosted = [(each, getattr(each, "issue_feed", None), jobs.get(each.pk)) for each in repositories if each.is_hosted]
    imports = paginate(request, _imports_of(member), RECENT_IMPORTS)
    context = {"form": form, "has_repository": bool(repositories), "hosted": hosted, "imports": imports}
    return render(request, "tickets/importing/sources.html", context)


@form_page(Role.DEVELOPER)
def upload(request: HttpRequest, member: Membership, upload_id: UUID) -> HttpResponse:
    upload = access_upload(member, upload_id)
    job = jobs_about(member.organization, upload.job_subject).first()
    report = job.result if job and job.state == State.DONE else {}
    is_preview = bool(job and job.kind == tasks.preview_upload.name)
    if request.method == "POST" and not (job and report and is_preview and _is_about(request, job)):
        return redirect(upload)  # The form was sent twice, or from a tab that shows an older preview.
    form = PreviewForm(submitted(request), report=report, previewed=Choices.of(job.arguments if job else {}))
    if form.is_valid():
        # Nothing is imported in a way that nobody has seen.
        is_seen = not ("preview" in request.POST or "problem" in report or form.outdates_preview)
        start = services.start_import if is_seen else services.start_preview
        start(upload=upload, choices=form.choices, actor=member)
        if "import" in request.POST and not is_seen:
            messages.info(request, "Nothing has been imported yet. Check the preview of your new choices first.")
        return redirect(upload)
    record = _imports_of(member).filter(pk=report["import_id"]).first() if "import_id" in report else None
    context = {"upload": upload, "job": job, "report": report, "is_preview": is_preview, "form": form, "record": record}
    return render(request, "tickets/importing/upload.html", context)


def _is_about(request: HttpRequest, preview: Job) -> bool:
    return request.POST.get("shown", str(preview.pk)) == str(preview.pk)


@form_page(Role.DEVELOPER)
def undo_import(request: HttpRequest, member: Membership, import_id: UUID) -> HttpResponse:
    record = access_import(member, import_id)
    if request.method == "POST":
        if not record.undone_at:
            services.start_undo(record=record, actor=member)
        return redirect(record)
    job = jobs_about(member.organization, record.job_subject).first()
    record.refresh_from_db(fields=["undone_at", "undone_by", "undo_report"])  # The job may have ended just now.
    is_offered = record.can_be_undone and not record.repository.is_archived and not (job and job.is_unfinished)
    report = Undo(record).report() if is_offered else record.undo_report
    kept = paginate(request, report["kept"] if report else [])
    context = {"record": record, "job": job, "report": report, "kept": kept, "is_offered": is_offered}
    return render(request, "tickets/importing/undo.html", context)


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
