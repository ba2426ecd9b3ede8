"""Keeps the database, the web server and the workers running until it is told to stop."""

import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from quad.caches import keep_pruning_caches
from quad.errors import QuadError
from quad.home import KeyChanged
from quad.jobs import upkeep
from quad.runtime.children import Child
from quad.runtime.postgres import EmbeddedDatabase
from quad.runtime.progress import step

logger = logging.getLogger(__name__)

START_SECONDS = 180
WEDGED_SECONDS = 120
RESTART_PAUSE_SECONDS = 5


def _key_file_stamp() -> tuple[int, int] | None:
    with suppress(OSError):
        status = settings.HOME.key_file.stat()
        return (status.st_ino, status.st_mtime_ns) if status.st_size else None
    return None


class Supervisor:
    def __init__(self, listener: socket.socket | None = None, web_env: Mapping[str, str] | None = None) -> None:
        """With no listener, it runs the workers alone."""
        fds = [listener.fileno()] if listener else []
        self.web_servers = [Child("web", ["web", "--fd", str(fd)], env=web_env, fds=[fd]) for fd in fds]
        self.workers = Child("workers", ["cluster"], env={"Q_CLUSTER_NAME": ""})
        self.stopping = threading.Event()

    def run(self, when_ready: Callable[[], None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self.stopping.set())
        key_file = _key_file_stamp()
        upkeep.install_schedules()
        threading.Thread(target=keep_pruning_caches, daemon=True).start()
        for child in (*self.web_servers, self.workers):
            child.start()
        try:
            with step("Starting the web server and the workers" if self.web_servers else "Starting the workers"):
                self._wait_until_ready()
            if not self.stopping.is_set():
                when_ready()
            while not self.stopping.wait(1):
                if _key_file_stamp() not in (key_file, None):
                    raise KeyChanged
                self._look_after_everything()
        finally:
            with step("Stopping"):
                self._stop()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.stopping.wait(0.1):
            upkeep.ping_quiet_queues(self.workers.worker_id)
            if upkeep.longest_silence(self.workers.worker_id) is not None:
                return
            for child in (*self.web_servers, self.workers):
                if child.has_exited:
                    raise QuadError(f"The {child.name} process stopped while starting. Its reason is printed above.")
            if time.monotonic() > deadline:
                raise QuadError(f"The workers did not answer within {START_SECONDS} s. Is the machine out of memory?")

    def _look_after_everything(self) -> None:
        try:
            for web in self.web_servers:
                if web.has_exited:
                    self._restart(web)
            silence = upkeep.longest_silence(self.workers.worker_id)
            if self.workers.has_exited or (self.workers.age_seconds if silence is None else silence) > WEDGED_SECONDS:
                self._restart(self.workers)
            upkeep.ping_quiet_queues(self.workers.worker_id)
            upkeep.sweep()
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

    def _restart(self, child: Child) -> None:
        if child.age_seconds > RESTART_PAUSE_SECONDS:
            logger.warning("The %s process stopped answering, and is being restarted.", child.name)
            child.stop()
            upkeep.release_jobs_of(child.worker_id)
            child.start()

    def _stop(self) -> None:
        # Jobs resume from their stored steps, so there is no need to wait for them.
        self.workers.stop()
        for web in self.web_servers:
            web.stop(grace_seconds=5)
        try:
            upkeep.release_jobs_of(self.workers.worker_id, crashed=False)
        except DatabaseError:
            logger.warning("The database does not answer. Unfinished jobs will resume after the next start.")
