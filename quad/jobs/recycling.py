"""A worker keeps indexes and models in memory while people use it. After that, a fresh one takes its place."""

import time

from django.conf import settings
from django_q.conf import Conf

_needed_at: float | None = None


def record_activity(*, for_a_person: bool) -> None:
    """Scheduled work starts the idle timer but does not reset it, or no batch worker would ever be recycled."""
    global _needed_at
    if for_a_person or _needed_at is None:
        _needed_at = time.monotonic()


def recycle_if_idle() -> None:
    if _needed_at is not None and time.monotonic() - _needed_at > settings.WORKER_WARM_SECONDS:
        Conf.MAX_RSS = 1  # After each task, django-q2 replaces a worker that is larger than this.
