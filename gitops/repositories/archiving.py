"""Archiving, restoring and deleting a repository. `Repository.require_active` is what keeps an archived one at rest."""

import shutil
from dataclasses import dataclass

from django.conf import settings
from django.db import router, transaction
from django.db.models import F, Model
from django.db.models.deletion import Collector
from django.utils import timezone

from gitops.models import Repository
from gitops.repositories.jobs import start_sync
from quad.accounts import audit
from quad.core.errors import Conflict
from quad.jobs.models import UNFINISHED
from quad.jobs.services import cancel_job
from quad.models import Membership, Role

# What people know by a name, in the order to list it. Any other model is listed after these, by its own name.
_NAMES = {
    "tickets.Ticket": ("ticket", "tickets"),
    "tickets.Comment": ("comment on a ticket", "comments on tickets"),
    "tickets.Attachment": ("attachment", "attachments"),
    "quality.TicketPlan": ("test plan", "test plans"),
    "gitops.Change": ("revision of a change", "revisions of changes"),
    "gitops.LineComment": ("line comment", "line comments"),
    "gitops.PullRequest": ("record of a pull request", "records of pull requests"),
    "gitops.EditorDraft": ("editor draft", "editor drafts"),
    "gitops.DraftFile": ("file with uncommitted edits", "files with uncommitted edits"),
    "gitops.Proposal": ("code action's result", "code actions' results"),
    "agents.Conversation": ("chat thread", "chat threads"),
    "agents.ChatMessage": ("chat message", "chat messages"),
    "quality.Lesson": ("lesson", "lessons"),
    "agents.AgentRules": ("set of agent rules", "sets of agent rules"),
    "agents.CustomAction": ("custom code action", "custom code actions"),
    "agents.Replay": ("replay", "replays"),
    "quality.SuiteSetting": ("test set-up", "test set-ups"),
    "quality.Variable": ("variable for tests", "variables for tests"),
    "quality.SuiteRun": ("test run", "test runs"),
    "gitops.WorkflowRun": ("record of a build or deployment", "records of builds and deployments"),
}


@dataclass(frozen=True)
class Contents:
    """All that is deleted with a repository, as counts and names."""

    named: list[tuple[int, str]]
    others: list[tuple[int, str]]


@transaction.atomic
def archive_repository(*, repository: Repository, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    if Repository.objects.active().filter(pk=repository.pk).update(archived_at=timezone.now()):
        audit.record(actor, "repository.archived", repository)
    repository.refresh_from_db()


@transaction.atomic
def restore_repository(*, repository: Repository, actor: Membership) -> None:
    """What happened on the forge meanwhile is read, but starts no review or follow-up."""
    actor.require(Role.MAINTAINER)
    repository.refresh_from_db(from_queryset=Repository.objects.select_for_update(no_key=True))
    if archived_at := repository.archived_at:
        now = timezone.now()
        # Drafts expire when nobody opens them, and the time in the archive does not count.
        repository.editor_drafts.filter(used_at__lt=archived_at).update(used_at=F("used_at") + (now - archived_at))
        repository.archived_at, repository.followed_since = None, now
        repository.save(update_fields=["archived_at", "followed_since"])
        audit.record(actor, "repository.restored", repository)
        start_sync(repository, actor)


def _collect(repository: Repository) -> Collector:
    """Django finds the rows of every app. Tickets restrict the deletion, so that nothing else can cause it."""
    collector = Collector(router.db_for_write(Repository))
    collector.collect([repository], fail_on_restricted=False)
    for fields in list(collector.restricted_objects.values()):
        for rows in list(fields.values()):
            if rows:
                collector.collect(list(rows), fail_on_restricted=False)
    return collector


def contents_of(repository: Repository) -> Contents:
    collector = _collect(repository)
    keys: dict[type[Model], set[object]] = {model: {row.pk for row in rows} for model, rows in collector.data.items()}
    for query in collector.fast_deletes:
        keys.setdefault(query.model, set()).update(query.values_list("pk", flat=True))
    counts = {model._meta: len(found) for model, found in keys.items() if found and model is not Repository}
    by_label = {meta.label: count for meta, count in counts.items()}
    named = [(count, names[count != 1]) for label, names in _NAMES.items() if (count := by_label.get(label))]
    others = [(count, str(meta.verbose_name)) for meta, count in counts.items() if meta.label not in _NAMES]
    return Contents(named, sorted(others, key=lambda other: other[1]))


def delete_repository(*, repository: Repository, actor: Membership) -> None:
    """Only QUAD's records and caches. What its model calls cost stays on the Usage page."""
    actor.require(Role.MAINTAINER)
    with transaction.atomic():
        if not Repository.objects.select_for_update().get(pk=repository.pk).is_archived:
            raise Conflict(f"{repository} is in use. Archive it before you delete it.", code="repository_active")
        collector = _collect(repository)
        models = [model for model in collector.data if hasattr(model, "job_subject")]
        subjects = [getattr(row, "job_subject") for model in models for row in collector.data[model]]  # noqa: B009
        for job in actor.organization.jobs.filter(subject__in=subjects, state__in=UNFINISHED):
            cancel_job(job=job, actor=actor)
        audit.record(actor, "repository.deleted", repository)
        collector.delete()
    for cache in settings.CACHE_FOLDER.glob(f"*/{repository.cache_key}*"):
        shutil.rmtree(cache, ignore_errors=True)
