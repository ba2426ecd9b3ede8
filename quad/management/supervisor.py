"""Keeps the database, the web server and the workers running until it is told to stop."""

import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from quad.core.caches import keep_pruning_caches
from quad.core.errors import QuadError
from quad.core.home import KeyChanged
from quad.jobs import scheduler
from quad.jobs.clusters import run_clusters
from quad.jobs.models import Queue
from quad.runtime.children import STOP_SIGNALS, ChildProcess
from quad.runtime.postgres import EmbeddedDatabase
from quad.runtime.progress import step
from quad.web.server import serve, warm_up

logger = logging.getLogger(__name__)

START_SECONDS = 180
WEDGED_SECONDS = 120
RESTART_PAUSE_SECONDS = 5


def _key_file_stamp() -> tuple[int, int] | None:
    with suppress(OSError):
        status = settings.HOME.key_file.stat()
        return (status.st_ino, status.st_mtime_ns) if status.st_size else None
    return None


def _preload() -> None:
    """Before any fork, so that all share the memory and no job waits for an import."""
    for module in settings.WORKER_PRELOAD:
        import_module(module)


def _run_workers() -> None:
    run_clusters(Queue.values)
    os.killpg(0, signal.SIGKILL)


class Supervisor:
    def __init__(self, listener: socket.socket | None = None) -> None:
        """With no listener, it runs the workers alone."""
        self.web_servers = [ChildProcess("web", lambda: serve(listener))] if listener else []
        self.workers = ChildProcess("workers", _run_workers)
        self.stopping = threading.Event()

    def run(self, when_ready: Callable[[], None]) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self.stopping.set())
        key_file = _key_file_stamp()
        scheduler.install_schedules()
        with step("Loading"):
            _preload()
            if self.web_servers:
                warm_up()
        for child in (*self.web_servers, self.workers):
            child.start()
        threading.Thread(target=keep_pruning_caches, daemon=True).start()
        try:
            with step("Starting the web server and the workers" if self.web_servers else "Starting the workers"):
                self._wait_until_ready()
            if not self.stopping.is_set():
                when_ready()
            while not self.stopping.wait(1):
                if _key_file_stamp() not in (key_file, None):
                    raise KeyChanged
                self._supervise()
        finally:
            with step("Stopping"):
                self._stop()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.stopping.wait(0.1):
            scheduler.ping_quiet_queues(self.workers.worker_id)
            if scheduler.oldest_heartbeat_age(self.workers.worker_id) is not None:
                return
            for child in (*self.web_servers, self.workers):
                if child.has_exited:
                    raise QuadError(f"The {child.name} process stopped while starting. Its reason is printed above.")
            if time.monotonic() > deadline:
                raise QuadError(f"The workers did not answer within {START_SECONDS} s. Is the machine out of memory?")

    def _supervise(self) -> None:
        try:
            for web in self.web_servers:
                if web.has_exited:
                    self._restart(web)
            silence = scheduler.oldest_heartbeat_age(self.workers.worker_id)
            if self.workers.has_exited or (self.workers.age_seconds if silence is None else silence) > WEDGED_SECONDS:
                self._restart(self.workers)
            scheduler.ping_quiet_queues(self.workers.worker_id)
            scheduler.sweep()
        except DatabaseError as error:
            logger.warning("The database does not answer: %s", error)
            connection.close()
            self._revive_database()

    def _revive_database(self) -> None:
        if not os.environ.get("DATABASE_URL"):
            try:
                EmbeddedDatabase(settings.HOME).ensure_running()
            except (QuadError, OSError) as error:
                logger.error("%s", error)
                self.stopping.wait(RESTART_PAUSE_SECONDS)

    def _restart(self, child: ChildProcess) -> None:
        if child.age_seconds > RESTART_PAUSE_SECONDS:
            logger.warning("The %s process stopped answering, and is being restarted.", child.name)
            child.stop()
            scheduler.release_jobs_of(child.worker_id)
            child.start()

    def _stop(self) -> None:
        # Jobs resume from their stored steps, so there is no need to wait for them.
        self.workers.stop()
        for web in self.web_servers:
            web.stop(grace_seconds=5)
        try:
            scheduler.release_jobs_of(self.workers.worker_id, crashed=False)
        except DatabaseError:
            logger.warning("The database does not answer. Unfinished jobs will continue after the next start.")
