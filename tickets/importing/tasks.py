from datetime import timedelta
from typing import Any

from django.utils import timezone

from gitops.forges import forge_for
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from quad.core.errors import NotFound, QuadError
from quad.core.locks import exclusive
from quad.core.text import counted
from quad.jobs.models import UNFINISHED, Job, Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob
from quad.security.masking import mask
from tickets.importing.exports import read_export
from tickets.importing.files import Choices, import_export, preview_file, summarize
from tickets.importing.issues import post_mentions, read_issues
from tickets.importing.storage import import_lock
from tickets.importing.undoing import undo_import
from tickets.models import Import, ImportedRow, IssueFeed, Upload

KEEP_UPLOADS_FOR = timedelta(days=1)
QUICK_TO_READ_BYTES = 2 * 1024 * 1024
QUICK_TO_UNDO_ROWS = 2000


def _upload_of(job: RunningJob) -> Upload:
    upload = Upload.objects.filter(pk=job.arguments["upload_id"], repository=repository_of(job)).first()
    if upload is None:
        raise NotFound("An uploaded file is kept for a day, and this one is gone. Upload it again.")
    if len(upload.content) > QUICK_TO_READ_BYTES:
        job.move_to(Queue.BATCH)
    job.report(f"Reading {upload.name}")
    return upload


@job_kind("tickets.preview", Queue.INTERACTIVE)
def preview_upload(job: RunningJob) -> dict[str, Any]:
    upload = _upload_of(job)
    choices = Choices.of(job.arguments)
    return preview_file(repository=upload.repository, name=upload.name, content=bytes(upload.content), choices=choices)


@job_kind("tickets.import", Queue.INTERACTIVE)
def import_upload(job: RunningJob) -> dict[str, Any]:
    upload = _upload_of(job)
    choices = Choices.of(job.arguments)
    export = read_export(bytes(upload.content), choices.meanings, choices.columns)
    job.report(f"Importing {counted(len(export.items), 'row')}")
    # A cancelled job cannot report, which undoes the import.
    return import_export(
        repository=upload.repository,
        export=export,
        name=upload.name,
        actor=job.actor,
        is_same_list=choices.is_same_list,
        before_commit=job.report,
    )


@job_kind("tickets.undo_import", Queue.INTERACTIVE)
def undo(job: RunningJob) -> None:
    record = repository_of(job).imports.get(pk=job.arguments["import_id"])
    if record.rows.count() > QUICK_TO_UNDO_ROWS:
        job.move_to(Queue.BATCH)
    if not record.undone_at:
        undo_import(record=record, actor=job.actor, before_commit=job.report)


@job_kind("tickets.issues", Queue.BATCH)
def sync_issues(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    feeds = IssueFeed.objects.filter(repository=repository)
    with exclusive(import_lock(repository)):
        if (feed := feeds.first()) is None:
            return {}
        job.report(f"Reading the issues of {repository.name}")
        try:
            with postpone_on_rate_limit():
                forge = forge_for(repository)
                counts = read_issues(feed, forge)
                job.report(summarize(counts))
                post_mentions(feed, forge)
        except QuadError as error:
            feeds.update(problem=mask(error.message))
            raise
    return counts


@every(timedelta(hours=6))
def remove_old_uploads() -> None:
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEEP_UPLOADS_FOR).only("pk")
    for upload in old:
        if not Job.objects.filter(subject=upload.job_subject, state__in=UNFINISHED).exists():
            upload.delete()


@every(timedelta(hours=6))
def remove_what_can_no_longer_be_undone() -> None:
    ImportedRow.objects.filter(source__created_at__lt=timezone.now() - Import.UNDO_WITHIN).delete()
