"""A whole QUAD, started as a user would start it."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings


class Instance:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(dir=settings.SCRATCH))
        self.folder.chmod(0o755)
        self.home = self.folder / "a home"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("QUAD_", "DJANGO_"))}
        self.env |= {"QUAD_HOME": str(self.home), "QUAD_EMBEDDING_MODEL": ""}
        self.command = [sys.executable, str(settings.ASSETS_FOLDER / "manage.py")]

    def run(self, *arguments, **env):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.env | env, cwd=self.folder, capture_output=True, text=True, check=False)

    @contextmanager
    def up(self, *arguments):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.folder / "up.log"
        with self.log.open("w") as log:
            command = [*self.command, "up", "--port", str(self.port), *arguments]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stderr=log, start_new_session=True)
        try:
            self.wait_for("QUAD is running")
            yield self
        finally:
            self.process.terminate()
            self.process.wait(60)

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.log.read_text()) or self.process.poll() is not None)
        found = re.search(pattern, self.log.read_text())
        assert found, self.log.read_text()
        return found[0]

    def processes(self):
        """The live processes that this instance's commands have started, found by its state folder."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if bytes(self.home) in (process / "environ").read_bytes() + (process / "cmdline").read_bytes():
                    found.append(int(process.name))
            except OSError:
                continue
        return found


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
