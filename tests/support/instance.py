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
from urllib.parse import quote

import psycopg
from django.conf import settings

from quad.core.home import Home


class Instance:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(dir=settings.SCRATCH))
        self.folder.chmod(0o755)
        self.home = self.folder / "a home"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("QUAD_", "DJANGO_"))}
        self.env |= {"QUAD_HOME": str(self.home), "QUAD_EMBEDDING_MODEL": "", "QUAD_PREPARE_TESTS": "false"}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of its many processes would compile all it imports.
        self.command = [sys.executable, str(settings.ASSETS_FOLDER / "manage.py")]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.folder / "up.log"

    def run(self, *arguments, **env):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.env | env, cwd=self.folder, capture_output=True, text=True, check=False)

    def output(self, *arguments, **env):
        done = self.run(*arguments, **env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, *arguments):
        with self.log.open("w") as log:
            command = [*self.command, *map(str, arguments)]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stderr=log, start_new_session=True)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def start_up(self, *arguments):
        self.start("up", "--port", self.port, *arguments)
        self.wait_for("QUAD is running")

    @contextmanager
    def up(self, *arguments):
        try:
            self.start_up(*arguments)
            yield self
        finally:
            self.stop()

    @contextmanager
    def running(self, *arguments):
        self.start(*arguments)
        try:
            yield self
        finally:
            self.stop()

    def wait_for(self, pattern, times=1):
        def found():
            return re.findall(pattern, self.log.read_text())

        wait_until(lambda: len(found()) >= times or self.process.poll() is not None)
        assert len(found()) >= times, self.log.read_text()
        return found()[times - 1]

    @property
    def database_url(self):
        return f"postgres://quad@{quote(str(Home(self.home).socket_folder), safe='')}/quad"

    def sql(self, query, *values):
        """Needs a running server."""
        with psycopg.connect(self.database_url, autocommit=True) as database:
            cursor = database.execute(query, values or None)
            return [] if cursor.description is None else cursor.fetchall()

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


def wait_until(condition, seconds=300, pause=0.1):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
