"""A room is the throw-away folder of one run. It holds the work tree, a home, and what the set-up step installed."""

import fcntl
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from quad.errors import QuadError
from quad.runtime.conda import POSTGRESQL, ensure_installed
from quality.sandbox import files
from quality.sandbox.bubblewrap import USER_ID, find_bubblewrap, overlay, read_only, walls
from quality.sandbox.toolchains import PackageSettings, find_package_settings, find_toolchains
from quality.sandbox.watching import Outcome, watch

INSIDE = Path("/sandbox")
Checkpoint = Callable[[], None]
Listener = Callable[[bytes], None]

_USUAL_VARIABLES = {"LANG": "C.UTF-8", "TZ": "UTC", "CI": "true", "NO_COLOR": "1", "TERM": "dumb", "USER": "tester"}
_START_POSTGRESQL = """\
programs={prefix}/bin
{{ "$programs"/initdb -D "$TMPDIR/postgresql" -U postgres -A trust -E UTF8 --locale=C --no-sync &&
  "$programs"/pg_ctl -D "$TMPDIR/postgresql" -l "$TMPDIR/postgresql.log" -s start \\
    -o "-c fsync=off -c listen_addresses='{addresses}' -c unix_socket_directories=$PGHOST" &&
  {{ [ "$PGUSER" = postgres ] || "$programs"/createuser -U postgres -s -- "$PGUSER"; }} &&
  {{ [ "$PGDATABASE" = postgres ] || "$programs"/createdb -U postgres -- "$PGDATABASE"; }}
}} >/dev/null || {{ echo "PostgreSQL did not start."; cat "$TMPDIR/postgresql.log"; exit 127; }}
trap '"$programs"/pg_ctl -D "$TMPDIR/postgresql" -s -m immediate stop' EXIT
"""


@dataclass(frozen=True)
class Command:
    script: str
    folder: str
    seconds: int
    variables: Mapping[str, str] = field(default_factory=dict)
    secrets: Sequence[str] = ()
    has_network: bool = False
    has_postgresql: bool = False


def is_sandboxed() -> bool:
    return settings.SANDBOX != "none"


def scratch_folder() -> Path:
    return settings.CACHE_FOLDER / "rooms"


@dataclass(frozen=True)
class Room:
    folder: Path
    scratch: Path
    lower: Path | None = None  # Shows through the folder, and cannot be altered from it.

    @property
    def inside(self) -> Path:
        """The folder as the run sees it."""
        return INSIDE if is_sandboxed() else self.folder

    @property
    def work(self) -> Path:
        return self.folder / "work"

    def run(self, command: Command, checkpoint: Checkpoint, listener: Listener | None = None) -> Outcome:
        packages = find_package_settings() if command.has_network else PackageSettings([], {}, {})
        for folder in (self.folder / "home", self.folder / "out", self.work / command.folder, self.scratch / "tmp"):
            files.make_folder(folder)
        for name, content in packages.home_files.items():
            files.write(self.folder / "home" / name, content)
        try:
            process = self._start(command, packages)
            return watch(
                process,
                seconds=command.seconds,
                folder=self.scratch,
                secrets=command.secrets,
                checkpoint=checkpoint,
                listener=listener,
            )
        finally:
            if command.has_network:  # They may hold a registry's credentials, and the home is kept for the tests.
                files.remove_files(self.folder / "home", {*packages.home_files, ".npmrc", ".netrc", ".git-credentials"})

    def _start(self, command: Command, packages: PackageSettings) -> subprocess.Popen[bytes]:
        toolchains, start = find_toolchains(), self.inside / "work" / command.folder
        temporary = "/tmp" if is_sandboxed() else str(self.scratch / "tmp")
        programs = [self.inside / "venv" / "bin", *toolchains.programs]
        readable = [*toolchains.readable, *packages.readable]
        variables = {**_USUAL_VARIABLES, **toolchains.variables, **packages.variables, "TMPDIR": temporary}
        # The first shell is the sandbox's process 1: when it ends, the kernel ends every other.
        script = f"ulimit -c 0\n/bin/sh -c {shlex.quote(command.script)}\nexit $?"
        if command.has_postgresql:
            prefix = ensure_installed(POSTGRESQL, settings.HOME.tools_folder)
            readable.append(prefix)
            programs.append(prefix / "bin")
            variables |= _database_variables(command.variables, temporary)
            addresses = "127.0.0.1" if is_sandboxed() else ""
            script = _START_POSTGRESQL.format(prefix=shlex.quote(str(prefix)), addresses=addresses) + script
        variables |= {
            "HOME": str(self.inside / "home"),
            "PATH": os.pathsep.join(map(str, programs)),
            **command.variables,
        }
        if not is_sandboxed():
            return _spawn(["/bin/sh", "-c", script], cwd=start, env=variables)
        options = [*walls(), *self._mounts(command), *read_only(readable), "--remount-ro", "/", "--chdir", str(start)]
        options += [word for name, value in variables.items() for word in ("--setenv", name, value)]
        # Other users can read a process's arguments, and variables such as LD_PRELOAD must not act on bubblewrap.
        with tempfile.TemporaryFile(dir=self.scratch) as hidden:
            hidden.write(b"".join(os.fsencode(option) + b"\0" for option in options))
            hidden.seek(0)
            arguments = [str(find_bubblewrap().program), "--args", str(hidden.fileno()), "/bin/sh", "-c", script]
            return _spawn(arguments, cwd=Path("/"), env={}, pass_fds=[hidden.fileno()])

    def _mounts(self, command: Command) -> list[str]:
        options = ["--bind", str(self.scratch / "tmp"), "/tmp"]
        if self.lower:
            (self.scratch / "overlay").mkdir(exist_ok=True)
            options += overlay(self.lower, self.folder, self.scratch / "overlay", INSIDE)
        else:
            options += ["--bind", str(self.folder), str(INSIDE)]
        made_up = {
            "passwd": f"tester:x:{USER_ID}:{USER_ID}::{INSIDE}/home:/bin/sh\n",
            "group": f"tester:x:{USER_ID}:\n",
        }
        if command.has_network:
            options.append("--share-net")
        else:
            made_up["hosts"] = "127.0.0.1 localhost sandbox\n"
        for name, content in made_up.items():
            (self.scratch / name).write_text(content)
            options += ["--ro-bind", str(self.scratch / name), f"/etc/{name}"]
        return options


def _database_variables(chosen: Mapping[str, str], socket_folder: str) -> dict[str, str]:
    user, name = chosen.get("PGUSER", "postgres"), chosen.get("PGDATABASE", "postgres")
    url = f"{user}@127.0.0.1:5432/{name}" if is_sandboxed() else f"{user}@/{name}?host={socket_folder}"
    return {"DATABASE_URL": f"postgresql://{url}", "PGHOST": socket_folder, "PGUSER": user, "PGDATABASE": name}


def _spawn(
    arguments: list[str], *, cwd: Path, env: Mapping[str, str], pass_fds: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        arguments,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=pass_fds,
        start_new_session=True,
    )


@contextmanager
def _alone(setup: Path, checkpoint: Checkpoint) -> Iterator[None]:
    setup.parent.mkdir(parents=True, exist_ok=True)
    with setup.with_suffix(".lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                checkpoint()
                time.sleep(0.1)
        yield


@contextmanager
def _empty_room(fixed_place: Path | None) -> Iterator[Room]:
    scratch_folder().mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=scratch_folder())).resolve()
    folder = fixed_place or scratch / "room"
    try:
        files.remove_folder(folder)
        folder.mkdir()
        yield Room(folder.resolve(), scratch)
    finally:
        files.remove_folder(folder)
        files.remove_folder(scratch)


@contextmanager
def room_for_setup(setup: Path, checkpoint: Checkpoint) -> Iterator[Room]:
    """Only one at a time is open for each `setup`. To keep it, rename its folder to that."""
    with _alone(setup, checkpoint), _empty_room(setup.with_suffix(".room")) as room:
        yield room


@contextmanager
def room_above(setup: Path, checkpoint: Checkpoint) -> Iterator[Room]:
    """A room that starts with all that the set-up step left."""
    with ExitStack() as stack:
        # Installed programs remember their path. With no sandbox to fake it, runs take turns at the real one.
        room = stack.enter_context(_empty_room(None) if is_sandboxed() else room_for_setup(setup, checkpoint))
        if is_sandboxed() and find_bubblewrap().has_overlays:
            yield Room(room.folder, room.scratch, lower=setup)
            return
        copied = subprocess.run(["cp", "-a", f"{setup}/.", room.folder], capture_output=True, text=True, check=False)
        if copied.returncode:
            raise QuadError(f"The set-up could not be copied: {copied.stderr[-300:].strip()}. Check the disk.")
        yield room
