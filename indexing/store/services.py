"""Brings a repository's index up to its branch."""

import uuid
from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from gitops.path_rules import validate_patterns
from gitops.repositories.services import sync_repository
from indexing.models import Index, IndexedFile
from indexing.retrieval.digests import VERSION
from indexing.retrieval.exclusions import Skipped
from indexing.store.blobs import describe_files
from indexing.store.commits import new_commits, store_commits
from quad.accounts import audit
from quad.core.errors import InvalidInput, QuadError
from quad.core.locks import exclusive
from quad.core.text import require_within_text_limit, storable
from quad.models import Membership, Role

Report = Callable[[str], None]


def _silent(message: str) -> None:
    """For callers that show no progress."""


def index_of(repository: Repository) -> Index:
    """Freshly read. It is created empty the first time."""
    index, _ = Index.objects.get_or_create(repository=repository)
    index.repository = repository
    return index


def is_searchable(repository: Repository) -> bool:
    return index_of(repository).is_searchable


def is_current(index: Index) -> bool:
    up_to_date = index.commit == index.repository.head_commit and index.rules == _rules(index)
    return index.is_searchable and up_to_date and index.status == Index.Status.SYNCED


def ensure_indexed(repository: Repository, report: Report = _silent) -> None:
    """Return once there is a whole index, of whichever commit: wait for its indexer, or else build it here."""
    if is_searchable(repository):
        if not repository.head_commit:  # The caller read the row before the first fetch.
            repository.refresh_from_db()
        return
    report(f"Waiting for the index of {repository.name}")
    repository.refresh_from_db()
    if not repository.head_commit:
        sync_repository(repository)
    update_index(repository, report=report)


def update_index(repository: Repository, *, full: bool = False, report: Report = _silent) -> Index:
    """Index the branch's head as last fetched. `full` parses every file again."""
    with exclusive(f"index {repository.job_subject}"):
        repository.refresh_from_db()
        index = index_of(repository)
        row = Index.objects.filter(pk=index.pk)
        while full or not is_current(index):
            row.update(status=Index.Status.SYNCING, progress="Listing files", problem="")
            try:
                _move_to_head(index, full=full, report=report)
            except BaseException as error:
                row.update(status=Index.Status.FAILED, progress="", problem=_explain(error))
                raise
            repository.refresh_from_db()  # A push may have arrived meanwhile.
            index, full = index_of(repository), False
    return index


def set_ignore_patterns(*, repository: Repository, patterns: str, actor: Membership) -> None:
    """They apply from the next indexing."""
    actor.require(Role.MAINTAINER)
    require_within_text_limit(patterns, "list of patterns")
    patterns = "\n".join(storable(patterns).strip().splitlines())
    try:
        validate_patterns(patterns)
    except ValidationError as error:
        raise InvalidInput(error.messages[0]) from error
    Index.objects.filter(pk=index_of(repository).pk).update(ignore_patterns=patterns)
    audit.record(actor, "Changed what is indexed", repository, patterns)


def _move_to_head(index: Index, *, full: bool, report: Report) -> None:
    head, row = index.repository.head_commit, Index.objects.filter(pk=index.pk)
    entries = Mirror(index.repository).tree(head).entries
    starts_over = full or not index.is_searchable or index.rules != _rules(index)
    rows = () if starts_over else index.files.values_list("pk", "path", "sha", "skipped")
    before = {(path, sha, skipped != Skipped.LINK): pk for pk, path, sha, skipped in rows}
    after = {(path, entry.sha, entry.is_file): entry for path, entry in entries.items()}
    reported_quarters = set()

    def progress(done: int, total: int) -> None:
        message = f"Read {done:,} of {total:,} changed files" if before else f"Read {done:,} of {total:,} files"
        row.update(progress=message)
        if (quarter := 4 * done // total) not in reported_quarters:
            reported_quarters.add(quarter)
            report(message)

    changed = {key[0]: entry for key, entry in after.items() if key not in before}
    files = describe_files(index, changed, anew=full, progress=progress)
    commits, replaces = new_commits(index, head, anew=starts_over)

    with transaction.atomic():
        gone = [pk for key, pk in before.items() if key not in after]
        (index.files.all() if starts_over else index.files.filter(pk__in=gone)).delete()
        IndexedFile.objects.bulk_create(files, batch_size=2000)
        store_commits(index, commits, replaces=replaces)
        row.update(
            commit=head,
            version=VERSION,
            rules=_rules(index),
            epoch=uuid.uuid4() if starts_over else index.epoch,
            vectors=index.vectors if index.is_searchable else Index.Vectors.NONE,
            status=Index.Status.SYNCED,
            progress="",
            indexed_at=timezone.now(),
        )


def _rules(index: Index) -> str:
    return f"{settings.MAX_INDEXED_FILE_BYTES}\n{index.ignore_patterns}"


def _explain(error: BaseException) -> str:
    if isinstance(error, QuadError):
        return error.message
    if isinstance(error, Exception):
        return "Indexing hit an unexpected error. Reindex to try again; the operator's log has the details."
    return "Indexing was stopped before it had finished. Reindex to go on from there."
