"""Stores a webhook and queues its work, once for each delivery."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from gitops.forges.hosted.addresses import address_of
from gitops.forges.webhooks import Event, Hint
from gitops.models import Repository
from gitops.webhooks.tasks import catch_up
from quad.core.errors import InvalidInput
from quad.core.text import one_line, storable_json
from quad.jobs.services import start_job


def _is_about_another(repository: Repository, event: Event) -> bool:
    """An organization's, a group's or an App's webhook tells of all its repositories."""
    if repository.is_hosted and event.repository:
        with suppress(InvalidInput):
            return event.repository.casefold() != address_of(repository).full_name.casefold()
    return False


def receive(repository: Repository, headers: Mapping[str, str], body: bytes) -> str:
    """The caller has checked the signature. Return "queued", "repeated" or "ignored"."""
    event = repository.forge_class.webhooks.read(body, headers)
    hint, name = Hint() if _is_about_another(repository, event) else event.hint, one_line(event.name)[:120]
    with transaction.atomic():
        delivery, _ = repository.deliveries.select_for_update(no_key=True).get_or_create(
            repository=repository,
            forge_id=one_line(event.delivery_id)[:100] or hashlib.sha256(body).hexdigest(),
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
