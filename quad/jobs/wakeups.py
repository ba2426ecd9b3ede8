"""Wakes the requests that wait on a job, through one LISTEN connection for each web process."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar
from uuid import UUID
from weakref import WeakKeyDictionary

import psycopg
from asgiref.sync import sync_to_async
from django.db import connection

logger = logging.getLogger(__name__)
T = TypeVar("T")

CHANNEL = "quad_jobs"
RECONNECT_SECONDS = 2
# Keeps proxies from closing a quiet stream. A notification that was missed needs no recheck: connecting wakes everyone.
RECHECK_SECONDS = 15


def announce(job_id: UUID) -> None:
    """PostgreSQL delivers this when the surrounding transaction commits."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [CHANNEL, str(job_id)])


class _Listener:
    def __init__(self) -> None:
        self.waiters: dict[str, set[asyncio.Event]] = defaultdict(set)
        self.task = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        django_only = ("cursor_factory", "context")
        parameters = {key: value for key, value in connection.get_connection_params().items() if key not in django_only}
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(autocommit=True, **parameters) as listening:
                    await listening.execute(f"LISTEN {CHANNEL}")
                    for job_id in list(self.waiters):
                        self._wake(job_id)
                    async for notification in listening.notifies():
                        self._wake(notification.payload)
            except psycopg.Error as error:
                logger.warning("Lost the connection that listens for job events: %s", error)
                await asyncio.sleep(RECONNECT_SECONDS)

    def _wake(self, job_id: str) -> None:
        for event in self.waiters.get(job_id, ()):
            event.set()


_listeners: WeakKeyDictionary[asyncio.AbstractEventLoop, _Listener] = WeakKeyDictionary()


class Watch:
    def __init__(self) -> None:
        self.event = asyncio.Event()

    async def changed(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.event.wait(), RECHECK_SECONDS)
        self.event.clear()


@asynccontextmanager
async def watching(job_id: UUID) -> AsyncIterator[Watch]:
    loop = asyncio.get_running_loop()
    if loop not in _listeners:
        _listeners[loop] = _Listener()
    waiters, watch = _listeners[loop].waiters, Watch()
    waiters[str(job_id)].add(watch.event)
    try:
        yield watch
    finally:
        waiters[str(job_id)].discard(watch.event)
        if not waiters[str(job_id)]:
            del waiters[str(job_id)]


@sync_to_async
def query_and_release(query: Callable[[], T]) -> T:
    """Hand the connection back at once, so that waiting requests cannot empty the pool."""
    try:
        return query()
    finally:
        if not connection.in_atomic_block:
            connection.close()
