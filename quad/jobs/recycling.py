"""A worker keeps indexes and models in memory while people use it. After that, a fresh one takes its place."""

import time

from django.conf import settings
from django_q.conf import Conf

GRACE_SECONDS = 30  # Work that comes in slices does not load its model anew for each.

_keep_until: float | None = None
_serves_people = False


def record_activity(*, for_a_person: bool) -> None:
    """Scheduled work starts the idle timer but does not reset it, or no batch worker would ever be recycled."""
    global _keep_until, _serves_people
    _serves_people |= for_a_person
    if for_a_person or _keep_until is None:
        _keep_until = time.monotonic() + settings.WORKER_WARM_SECONDS


def recycle_soon() -> None:
    """For background work that has loaded something large, which nobody may ever ask this worker for."""
    global _keep_until
    if not _serves_people:
        _keep_until = time.monotonic() + min(GRACE_SECONDS, settings.WORKER_WARM_SECONDS)


def recycle_if_idle() -> None:
    if _keep_until is not None and time.monotonic() > _keep_until:
        Conf.MAX_RSS = 1  # After each task, django-q2 replaces a worker that is larger than this.
