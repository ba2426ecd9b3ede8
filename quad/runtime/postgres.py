"""The embedded PostgreSQL. It listens only on a socket in a private folder, so it needs no password."""

import fcntl
import os
import pwd
import shlex
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from quad.core.errors import QuadError
from quad.core.home import Home, is_root
from quad.runtime.conda import POSTGRESQL, ensure_installed
from quad.runtime.progress import step

NAME = "quad"


def unprivileged_user() -> pwd.struct_passwd:
    """Who runs the programs that refuse to run as root."""
    with suppress(KeyError):
        return pwd.getpwnam("postgres")
    return pwd.getpwnam("nobody")


class EmbeddedDatabase:
    def __init__(self, home: Home, *, durable: bool = True) -> None:
        self.home = home
        self.data = home.database_folder
        self.durable = durable

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Commands share the server, and the last one out stops it."""
        with (self.home.folder / "database.users").open("w") as users:
            with self._alone():
                fcntl.flock(users, fcntl.LOCK_SH)  # filelock has no shared lock on a plain file.
                self._start()
            try:
                yield
            finally:
                with self._alone():
                    try:
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        pass
                    else:
                        self._run("pg_ctl", "stop", "--pgdata", self.data, "--mode=fast", check=False)
                    fcntl.flock(users, fcntl.LOCK_UN)

    def ensure_running(self) -> None:
        with self._alone():
            self._start()

    def _alone(self) -> FileLock:
        return FileLock(self.home.folder / "database.lock")

    def _start(self) -> None:
        self._require_reachable()
        ensure_installed(POSTGRESQL, self.home.tools_folder)
        if not (self.data / "PG_VERSION").exists():
            with step("Creating the database"):
                self._create()
        if self._run("pg_ctl", "status", "--pgdata", self.data, check=False):
            return
        self._make_private(self.home.socket_folder)
        settings = {
            "listen_addresses": "",
            "unix_socket_directories": f'"{self.home.socket_folder}"',
            "max_connections": "200",
            "jit": "off",
            "fsync": "on" if self.durable else "off",
        }
        options = " ".join(f"-c {shlex.quote(f'{name}={value}')}" for name, value in settings.items())
        log = self.data / "server.log"
        if not self._run("pg_ctl", "start", "--pgdata", self.data, "--log", log, "--options", options, check=False):
            raise QuadError(f"PostgreSQL did not start. The end of {log}:\n{log.read_text(errors='replace')[-800:]}")

    def _create(self) -> None:
        draft = self.data.with_name("database.new")  # An interrupted set-up must not look like a database.
        shutil.rmtree(draft, ignore_errors=True)
        self._make_private(draft)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        sync = [] if self.durable else ["--no-sync"]
        memory = ["--set", "shared_buffers=64MB"]  # The system's file cache holds the rest, and gives it back.
        self._run("initdb", "--pgdata", draft, "--username", NAME, "--auth=trust", *locale, *sync, *memory)
        self._run("postgres", "--single", "-D", draft, "postgres", stdin=f"CREATE DATABASE {NAME}")
        draft.rename(self.data)

    def _owner(self) -> pwd.struct_passwd:
        if (self.data / "PG_VERSION").exists() and (uid := self.data.stat().st_uid) != 0:
            return pwd.getpwuid(uid)
        return unprivileged_user()

    def _make_private(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        owner = self._owner().pw_uid if is_root() else os.geteuid()
        if folder.is_symlink() or folder.stat().st_uid not in (owner, os.geteuid()):
            raise QuadError(f"{folder} belongs to another user. Remove it, or choose another QUAD_HOME.")
        folder.chmod(0o700)
        os.chown(folder, owner, -1)

    def _require_reachable(self) -> None:
        if not is_root():
            return
        self.home.folder.chmod(self.home.folder.stat().st_mode | stat.S_IXOTH)
        for folder in self.home.folder.parents:
            if not folder.stat().st_mode & stat.S_IXOTH and folder.stat().st_uid != self._owner().pw_uid:
                raise QuadError(
                    f"PostgreSQL refuses to run as root, and no other user may enter {folder}. "
                    "Set QUAD_HOME to a folder outside it, such as /var/lib/quad."
                )

    def _run(self, program: str, *arguments: object, check: bool = True, stdin: str = "") -> bool:
        identity: dict[str, Any] = {}
        if is_root():
            identity = {"user": self._owner().pw_uid, "group": self._owner().pw_gid, "extra_groups": []}
        done = subprocess.run(
            [self.home.tools_folder / POSTGRESQL.name / "bin" / program, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,  # Ctrl-C must not reach the server before those who use it have stopped.
            check=False,
            **identity,
        )
        if check and done.returncode:
            raise QuadError(f"PostgreSQL's {program} failed: {done.stderr.strip()[-800:]}")
        return done.returncode == 0
