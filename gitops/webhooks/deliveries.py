"""Stores a webhook and queues its work, once for each delivery."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from gitops.forges.hosted.addresses import address_of
from gitops.models import Repository
from gitops.webhooks.payloads import Hint, hint_from, read_payload, text_at
from gitops.webhooks.tasks import catch_up
from quad.core.errors import InvalidInput
from quad.core.text import one_line, storable_json
from quad.jobs.services import start_job


def _header(headers: Mapping[str, str], name: str) -> str:
    given = (headers.get(f"X-{forge}-{name}", "") for forge in ("GitHub", "Gitea", "Forgejo"))
    return one_line(next(filter(None, given), ""))[:100]


def _is_about_another(repository: Repository, payload: dict[str, Any]) -> bool:
    """An organization's or an App's webhook tells of all its repositories."""
    if repository.is_hosted and (named := text_at(payload, "repository", "full_name")):
        with suppress(InvalidInput):
            return named.casefold() != address_of(repository).full_name.casefold()
    return False


def receive(repository: Repository, headers: Mapping[str, str], body: bytes) -> str:
    """The caller has checked the signature. Return "queued", "repeated" or "ignored"."""
    payload, event = read_payload(body), _header(headers, "Event") or "push"  # A git hook may send no event.
    hint = Hint() if _is_about_another(repository, payload) else hint_from(event, payload)
    name = one_line(".".join(filter(None, (event, text_at(payload, "action")))))[:120]
    with transaction.atomic():
        delivery, _ = repository.deliveries.select_for_update(no_key=True).get_or_create(
            repository=repository,
            forge_id=_header(headers, "Delivery") or hashlib.sha256(body).hexdigest(),
            defaults={"event": name},
        )
        if delivery.job and not delivery.job.can_retry:
            return "repeated"
        if not hint:
            return "ignored"
        delivery.hint, delivery.received_at = storable_json(asdict(hint)), timezone.now()
        delivery.job = start_job(
            catch_up,
            by=repository.organization,
            title=f"Follow {name} in {repository.name}",
            subject=f"webhooks:{repository.pk}",
            repository_id=repository.pk,
            delivery_id=delivery.pk,
        )
        delivery.save()
    return "queued"
