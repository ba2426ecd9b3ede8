"""Each machine has caches of its own, so its supervisor prunes them, and not whichever worker a schedule reaches."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from django.db import connection

logger = logging.getLogger(__name__)

PRUNE_EVERY = timedelta(hours=6)
_PRUNERS: list[Callable[[], None]] = []


def prunes_caches(function: Callable[[], None]) -> Callable[[], None]:
    _PRUNERS.append(function)
    return function


def is_older(path: Path, age: timedelta) -> bool:
    return time.time() - path.lstat().st_mtime > age.total_seconds()


def prune_caches() -> None:
    for prune in _PRUNERS:
        try:
            prune()
        except Exception:
            logger.exception("%s failed", prune.__name__)


def keep_pruning_caches() -> None:
    time.sleep(300)  # Starting up comes first.
    while True:
        prune_caches()
        connection.close()
        time.sleep(PRUNE_EVERY.total_seconds())
