"""The processes that the supervisor starts. Each leads a process group, so that it can be ended whole."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress

from django.conf import settings


class Child:
    def __init__(
        self, name: str, arguments: Sequence[str], *, env: Mapping[str, str] | None = None, fds: Sequence[int] = ()
    ) -> None:
        self.name = name
        self.arguments = arguments
        self.env = env or {}
        self.fds = fds

    def start(self) -> None:
        self.worker_id = f"{socket.gethostname()[:40]}-{self.name}-{uuid.uuid4().hex[:8]}"
        self.started_at = time.monotonic()
        own = {"QUAD_SUPERVISED": "1", "QUAD_WORKER_ID": self.worker_id, "QUAD_HOME": str(settings.HOME.folder)}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "quad", *self.arguments],
            cwd=settings.PACKAGE_FOLDER.parent,
            env={**os.environ, **self.env, **own},
            stdin=subprocess.PIPE,
            pass_fds=self.fds,
            start_new_session=True,
        )

    @property
    def age_seconds(self) -> float:
        return time.monotonic() - self.started_at

    @property
    def has_exited(self) -> bool:
        return self.process.poll() is not None

    def stop(self, grace_seconds: float = 0) -> None:
        if grace_seconds and not self.has_exited:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(grace_seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def is_supervised() -> bool:
    return "QUAD_SUPERVISED" in os.environ


def end_process_group() -> None:
    os.killpg(0, signal.SIGKILL)


def end_with_supervisor() -> None:
    """The supervisor holds the other end of standard input, which closes even when it is killed outright."""

    def watch() -> None:
        while os.read(0, 1):
            pass
        end_process_group()

    if is_supervised():
        threading.Thread(target=watch, daemon=True).start()
