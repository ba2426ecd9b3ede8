"""The processes that the supervisor starts.

Each is a fork, so that all share one copy of QUAD's code in memory. Each leads a process group, so that it can be
ended whole.
"""

import gc
import multiprocessing
import os
import signal
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from django.db import connections

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _end_with_supervisor() -> None:
    """Even if it is killed outright."""
    supervisor = multiprocessing.parent_process()
    assert supervisor is not None
    supervisor.join()
    os.killpg(0, signal.SIGKILL)


class ChildProcess:
    def __init__(self, name: str, work: Callable[[], object]) -> None:
        self.name, self.work = name, work

    def _run(self) -> None:
        os.setsid()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        os.environ["QUAD_WORKER_ID"] = self.worker_id
        threading.Thread(target=_end_with_supervisor, daemon=True).start()
        self.work()

    def start(self) -> None:
        self.worker_id = f"{socket.gethostname()[:40]}-{self.name}-{uuid.uuid4().hex[:8]}"
        self.started_at = time.monotonic()
        connections.close_all()
        gc.freeze()  # Or each one's first collection would copy the pages that it shares with the others.
        self.process = multiprocessing.get_context("fork").Process(target=self._run)
        self.process.start()

    @property
    def age_seconds(self) -> float:
        return time.monotonic() - self.started_at

    @property
    def has_exited(self) -> bool:
        return not self.process.is_alive()

    def stop(self, grace_seconds: float = 0) -> None:
        assert self.process.pid is not None
        if grace_seconds and not self.has_exited:
            self.process.terminate()
            self.process.join(grace_seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()  # It may not have made its group yet.
        self.process.join()
