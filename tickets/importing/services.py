"""What people do to bring tickets in, and the receivers that keep issues in step."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from gitops.forges import Unsupported
from gitops.models import PullRequest, Repository
from quad.accounts import audit
from quad.core.text import one_line
from quad.jobs.models import UNFINISHED, Job, State
from quad.jobs.registry import JobKind
from quad.jobs.services import start_job
from quad.models import Membership, Role
from tickets.importing import tasks
from tickets.importing.decoding import require_within_import_limit
from tickets.importing.files import Choices
from tickets.importing.undoing import require_undoable
from tickets.models import Import, IssueFeed, IssueMention, Origin, Ticket, Upload


@transaction.atomic
def upload_file(*, repository: Repository, name: str, content: bytes, actor: Membership) -> Upload:
    """Keep the file, and start its preview."""
    actor.require(Role.DEVELOPER)
    require_within_import_limit(len(content))
    upload = Upload.objects.create(repository=repository, name=one_line(name)[:200], content=content)
    start_preview(upload=upload, choices=Choices(), actor=actor)
    return upload


def _start_on_upload(kind: JobKind, verb: str, upload: Upload, choices: Choices, actor: Membership) -> Job:
    upload.repository.require_active()
    return start_job(
        kind,
        by=actor,
        title=f"{verb} {upload.name}",
        subject=upload.job_subject,
        unique_key=f"{kind.name} {upload.job_subject}",
        repository_id=upload.repository_id,
        upload_id=upload.pk,
        **asdict(choices),
    )


def start_preview(*, upload: Upload, choices: Choices, actor: Membership) -> Job:
    return _start_on_upload(tasks.preview_upload, "Read", upload, choices, actor)


def start_import(*, upload: Upload, choices: Choices, actor: Membership) -> Job:
    return _start_on_upload(tasks.import_upload, "Import", upload, choices, actor)


def start_undo(*, record: Import, actor: Membership) -> Job:
    require_undoable(record)
    return start_job(
        tasks.undo,
        by=actor,
        title=f"Undo the import of {record.name}",
        subject=record.job_subject,
        unique_key=f"undo {record.job_subject}",
        repository_id=record.repository_id,
        import_id=record.pk,
    )


def start_reading_issues(kind: JobKind, repository: Repository, *, title: str, subject: str) -> Job:
    """A job that is running may have read the list already, so only one that has yet to run is joined."""
    jobs = Job.objects.filter(kind=kind.name, subject=subject)
    jobs.exclude(state__in=UNFINISHED).delete()
    # The lock keeps that job from starting until what the caller has written is there for it to read.
    with transaction.atomic():
        return jobs.filter(state=State.QUEUED).select_for_update(no_key=True).first() or start_job(
            kind, by=repository.organization, title=title, subject=subject, repository_id=repository.pk
        )


def start_issue_sync(feed: IssueFeed) -> Job:
    title = f"Read the issues of {feed.repository.name}"
    return start_reading_issues(tasks.sync_issues, feed.repository, title=title, subject=feed.job_subject)


@transaction.atomic
def follow_issues(
    *, repository: Repository, actor: Membership, labels: Sequence[str] = (), includes_closed: bool = True
) -> Job:
    """Import the issues that have any of these labels, or all of them, and keep them in step from now on."""
    actor.require(Role.MAINTAINER)
    repository.require_active()
    if not repository.is_hosted:
        raise Unsupported(f"{repository} is plain git, which has no issues. Choose its Git host in its settings.")
    chosen = list(dict.fromkeys(filter(None, map(one_line, labels))))
    choice = {"labels": chosen, "includes_closed": includes_closed, "read_until": None, "problem": ""}
    feed, _ = IssueFeed.objects.update_or_create(repository=repository, defaults=choice)
    audit.record(actor, "issues.followed", repository, ", ".join(chosen) or "all")
    return start_issue_sync(feed)


@transaction.atomic
def stop_following_issues(*, repository: Repository, actor: Membership) -> None:
    """The tickets stay, and are recognised if the issues are followed again."""
    actor.require(Role.MAINTAINER)
    if IssueFeed.objects.filter(repository=repository).delete()[0]:
        audit.record(actor, "issues.unfollowed", repository)


def sync_changed_issues(*, repository: Repository, **_: Any) -> None:
    if feed := IssueFeed.objects.filter(repository=repository).first():
        start_issue_sync(feed)


def mention_pull_request(*, ticket: Ticket, pull_request: PullRequest, **_: Any) -> None:
    """A subtask's pull request is news for its parent's issue too."""
    followed = Origin.objects.filter(issue_number__isnull=False, repository__issue_feed__isnull=False)
    for origin in followed.filter(ticket__in=[ticket.pk, ticket.parent_id]).select_related("repository__issue_feed"):
        if IssueMention.objects.get_or_create(origin=origin, pull_request=pull_request)[1]:
            start_issue_sync(origin.repository.issue_feed)
