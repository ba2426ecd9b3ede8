"""Keeps a forge's answers with their ETags. On GitHub, being told that one has not changed costs no rate limit."""

import hashlib
import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.utils import timezone

from gitops.models import CachedAnswer, Repository

KEEP_FOR = timedelta(days=1)
MAX_LENGTH = 4_000_000
_PAGING_HEADERS = ("link", "x-next-page")


def key_for(url: str, query: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps([url, query], sort_keys=True).encode()).hexdigest()


def recall(repository: Repository, key: str) -> CachedAnswer | None:
    return repository.cached_answers.filter(key=key).first() if repository.pk else None


def keep(repository: Repository, key: str, headers: Mapping[str, str], answer: object) -> None:
    etag = headers.get("etag", "")
    if not (repository.pk and etag and etag.isascii() and etag.isprintable()):
        return
    content = json.dumps([{name: headers[name] for name in _PAGING_HEADERS if name in headers}, answer])
    if len(content) <= MAX_LENGTH:
        CachedAnswer.objects.bulk_create(
            [CachedAnswer(repository=repository, key=key, etag=etag, content=content)],
            update_conflicts=True,
            unique_fields=["repository", "key"],
            update_fields=["etag", "content", "stored_at"],
        )


def remove_old_answers() -> None:
    CachedAnswer.objects.filter(stored_at__lt=timezone.now() - KEEP_FOR).delete()
