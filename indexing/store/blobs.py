"""Digests each distinct content once, and keeps the result."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import psycopg
from django.db import connection, transaction
from django.db.models import Exists, OuterRef

from gitops.git.trees import Entry
from gitops.mirrors.mirror import Mirror
from indexing.languages import language_for
from indexing.languages.paths import classify
from indexing.models import Blob, Index, IndexedFile
from indexing.retrieval.digests import VERSION, Digest, digest
from indexing.retrieval.exclusions import skip_by_content, skip_by_entry

BATCH_FILES = 500
BATCH_BYTES = 2_000_000

_UPSERT = """
    INSERT INTO indexing_blob (organization_id, sha, language, version, skipped, outline, chunks, postings, content)
    VALUES (%s, %s, %s, %s, %s, %s, %b, %b, %b)
    ON CONFLICT (organization_id, sha, language, version) DO UPDATE
    SET skipped = EXCLUDED.skipped, outline = EXCLUDED.outline, chunks = EXCLUDED.chunks,
        postings = EXCLUDED.postings, content = EXCLUDED.content
    RETURNING id, skipped
"""

Progress = Callable[[int, int], None]


class _Key(NamedTuple):
    sha: str
    language: str


def describe_files(
    index: Index, entries: Mapping[str, Entry], *, anew: bool = False, progress: Progress = lambda done, total: None
) -> list[IndexedFile]:
    """An unsaved row for each entry, with its blob stored. `anew` digests even the blobs that are known."""
    files, keys = [], {}
    for path, entry in entries.items():
        kind = classify(path)
        skipped = skip_by_entry(path, kind, entry, index.ignore_patterns)
        files.append(IndexedFile(index_id=index.pk, path=path, sha=entry.sha, kind=kind, skipped=skipped))
        if not skipped:
            language = language_for(path)
            keys[path] = _Key(entry.sha, language.name if language else "")

    known = {} if anew else _stored(index, keys.values())
    missing = {key: path for path, key in keys.items() if key not in known}
    known |= _digest_and_store(index, missing, progress)
    for file in files:
        if not file.skipped:
            blob_id, file.skipped = known[keys[file.path]]
            file.blob_id = blob_id
    return files


def prune_blobs() -> None:
    """An organization that is being indexed is left for next time: its newest blobs have no files yet."""
    busy = Index.objects.exclude(progress="").values("repository__organization")
    unused = Blob.objects.filter(~Exists(IndexedFile.objects.filter(blob=OuterRef("pk"))))
    unused.exclude(organization__in=busy).only("pk").delete()


def _stored(index: Index, keys: Collection[_Key]) -> dict[_Key, tuple[int, str]]:
    blobs = Blob.objects.filter(organization_id=index.repository.organization_id, version=VERSION)
    rows = blobs.filter(sha__in={key.sha for key in keys}).values_list("sha", "language", "pk", "skipped")
    return {_Key(sha, language): (pk, skipped) for sha, language, pk, skipped in rows}


def _digest_and_store(index: Index, paths: Mapping[_Key, str], progress: Progress) -> dict[_Key, tuple[int, str]]:
    stored: dict[_Key, tuple[int, str]] = {}
    if not paths:
        return stored
    batch, batch_bytes = {}, 0
    keys = sorted(paths)  # Two indexers that write the same blobs in the same order cannot deadlock.
    for key, (_, source) in zip(keys, Mirror(index.repository).read_blobs(key.sha for key in keys), strict=True):
        skipped = skip_by_content(source)
        batch[key] = (str(skipped), Digest() if skipped else digest(paths[key], source))
        batch_bytes += len(source)
        if len(batch) >= BATCH_FILES or batch_bytes >= BATCH_BYTES or key == keys[-1]:
            stored |= _save(index.repository.organization_id, batch)
            batch, batch_bytes = {}, 0
            progress(len(stored), len(keys))
    return stored


@transaction.atomic
def _save(organization_id: int, batch: Mapping[_Key, tuple[str, Digest]]) -> dict[_Key, tuple[int, str]]:
    """The ORM would send the postings as hexadecimal text, which takes a fifth of the whole indexing time."""
    rows = [
        (
            organization_id,
            key.sha,
            key.language,
            VERSION,
            skipped,
            each.outline,
            each.chunks,
            each.postings,
            each.content,
        )
        for key, (skipped, each) in batch.items()
    ]
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.executemany(_UPSERT, rows, returning=True)
        return {key: result.fetchall()[0] for key, result in zip(batch, cursor.results(), strict=True)}
