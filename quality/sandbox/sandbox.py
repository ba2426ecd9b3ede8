"""A sandbox is the throw-away folder of one run. It holds the work tree, a home, and what the set-up step installed."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

from quad.core.errors import QuadError
from quality.sandbox import files
from quality.sandbox.bubblewrap import USER_ID, find_bubblewrap, isolation_options, overlay, read_only
from quality.sandbox.network import MAVEN_FILE, Network, maven_settings, open_network
from quality.sandbox.processes import Outcome, watch
from quality.sandbox.proxy import RegistryProxy
from quality.sandbox.services import HOST_NAMES, SERVICES, Service, start_script
from quality.sandbox.toolchains import Toolchain, is_sandboxed

INSIDE = Path("/sandbox")
Checkpoint = Callable[[], None]
Listener = Callable[[bytes], None]

# Only what a CI service sets too. Any other, such as NO_COLOR, changes what some project's tests see.
_USUAL_VARIABLES = {"LANG": "C.UTF-8", "TZ": "UTC", "CI": "true", "USER": "tester", "LOGNAME": "tester"}
_SYSTEM_PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True)
class Command:
    script: str
    folder: str
    seconds: int
    variables: Mapping[str, str] = field(default_factory=dict)
    secrets: Sequence[str] = ()
    toolchain: Toolchain | None = None
    proxy: RegistryProxy | None = None  # Without one, it has no network at all.
    services: Sequence[str] = ()
    readable: Sequence[Path] = ()  # Further folders to show, read-only.


def scratch_folder() -> Path:
    return settings.CACHE_FOLDER / "rooms"


@dataclass(frozen=True)
class Sandbox:
    folder: Path
    scratch: Path
    lower: Path | None = None  # Shows through the folder, and cannot be altered from it.
    shared_tmp: Path | None = None

    @property
    def inside(self) -> Path:
        """The folder as the run sees it."""
        return INSIDE if is_sandboxed() else self.folder

    @property
    def work(self) -> Path:
        return self.folder / "work"

    @property
    def tmp(self) -> Path:
        return self.shared_tmp or self.scratch / "tmp"

    def run(self, command: Command, checkpoint: Checkpoint, listener: Listener | None = None) -> Outcome:
        home, has_java = self.folder / "home", bool(command.toolchain and command.toolchain.has("lib/jvm"))
        for folder in (home, self.folder / "out", self.work / command.folder, self.tmp):
            files.make_folder(folder)
        with open_network(command.proxy, has_java=has_java) as network:
            for name, content in network.home_files.items():
                files.write(home / name, content.encode())
            try:
                outcome = watch(
                    self._start(command, network),
                    seconds=command.seconds,
                    folder=self.scratch,
                    secrets=command.secrets,
                    checkpoint=checkpoint,
                    listener=listener,
                )
                return replace(outcome, refused_hosts=tuple(command.proxy.refused_hosts if command.proxy else ()))
            finally:
                if command.proxy:  # The home is kept for the tests, and these may hold the repository's credentials.
                    files.remove_files(home, [".npmrc", ".netrc", ".git-credentials"])
                if command.proxy and has_java:
                    files.write(home / MAVEN_FILE, maven_settings(command.proxy.mirrors.maven).encode())

    def _variables(self, command: Command, network: Network, services: Mapping[Service, Path]) -> dict[str, str]:
        toolchain, temporary = command.toolchain, "/tmp" if is_sandboxed() else str(self.tmp)
        programs = [
            *(self.inside / place for place in ("venv/bin", "tools/bin", "home/gems/bin")),
            *(Path(path, "bin") for path in settings.SANDBOX_EXTRA_PATHS),
            *(toolchain.programs if toolchain else ()),
            *(prefix / "bin" for prefix in services.values()),
            *_SYSTEM_PROGRAMS,
        ]
        variables = {**_USUAL_VARIABLES, **(toolchain.variables if toolchain else {}), **network.variables}
        for service in services:
            variables |= service.variables(command.variables, temporary)
        places = {"TMPDIR": temporary, "HOME": str(self.inside / "home"), "PATH": os.pathsep.join(map(str, programs))}
        if toolchain and toolchain.has("bin/ruby"):
            places["GEM_HOME"] = str(self.inside / "home" / "gems")
        return {**variables, **places, **command.variables}

    def _start(self, command: Command, network: Network) -> subprocess.Popen[bytes]:
        services = {service: service.install() for name, service in SERVICES.items() if name in command.services}
        variables, start = self._variables(command, network, services), self.inside / "work" / command.folder
        readable = [*map(Path, settings.SANDBOX_EXTRA_PATHS), *services.values(), *network.readable, *command.readable]
        # The first shell is the sandbox's process 1: when it ends, the kernel ends every other.
        script = f"ulimit -c 0\n{network.script}{start_script(services)}"
        script += f"/bin/sh -c {shlex.quote(command.script)}\nexit $?"
        if not is_sandboxed():
            return _spawn(["/bin/sh", "-c", script], cwd=start, env=variables)
        options = [
            *isolation_options(),
            *self._mounts(command),
            *read_only(readable),
            "--remount-ro",
            "/",
            "--chdir",
            str(start),
        ]
        options += [word for name, value in variables.items() for word in ("--setenv", name, value)]
        # Other users can read a process's arguments, and variables such as LD_PRELOAD must not act on bubblewrap.
        with tempfile.TemporaryFile(dir=self.scratch) as hidden:
            hidden.write(b"".join(os.fsencode(option) + b"\0" for option in options))
            hidden.seek(0)
            arguments = [str(find_bubblewrap().program), "--args", str(hidden.fileno()), "/bin/sh", "-c", script]
            return _spawn(arguments, cwd=Path("/"), env={}, pass_fds=[hidden.fileno()])

    def _mounts(self, command: Command) -> list[str]:
        options = [word for place in ("/tmp", "/var/tmp") for word in ("--bind", str(self.tmp), place)]
        if self.lower:
            (self.scratch / "overlay").mkdir(exist_ok=True)
            options += overlay(self.lower, self.folder, self.scratch / "overlay", INSIDE)
        else:
            options += ["--bind", str(self.folder), str(INSIDE)]
        if command.toolchain:
            options += ["--ro-bind", str(command.toolchain.prefix), str(command.toolchain.inside)]
        hosts = f"localhost sandbox {HOST_NAMES if command.services else ''}"
        made_up = {
            "passwd": f"root:x:0:0::/root:/bin/sh\ntester:x:{USER_ID}:{USER_ID}::{INSIDE}/home:/bin/sh\n",
            "group": f"root:x:0:\ntester:x:{USER_ID}:\n",
            "hosts": f"127.0.0.1 {hosts}\n::1 localhost ip6-localhost\n",
        }
        for name, content in made_up.items():
            (self.scratch / name).write_text(content)
            options += ["--ro-bind", str(self.scratch / name), f"/etc/{name}"]
        return options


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
    lock = FileLock(setup.with_suffix(".lock"))
    while not lock.is_locked:
        with suppress(Timeout):
            lock.acquire(timeout=0.1)
        if not lock.is_locked:
            checkpoint()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _empty_sandbox(fixed_place: Path | None) -> Iterator[Sandbox]:
    scratch_folder().mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=scratch_folder())).resolve()
    folder = fixed_place or scratch / "room"
    try:
        files.remove_folder(folder)
        folder.mkdir()
        yield Sandbox(folder.resolve(), scratch)
    finally:
        files.remove_folder(folder)
        files.remove_folder(scratch)


@contextmanager
def sandbox_for_setup(setup: Path, checkpoint: Checkpoint) -> Iterator[Sandbox]:
    """Only one at a time is open for each `setup`. To keep it, rename its folder to that."""
    with _alone(setup, checkpoint), _empty_sandbox(setup.with_suffix(".room")) as sandbox:
        yield sandbox


@contextmanager
def sandbox_from_setup(setup: Path, checkpoint: Checkpoint) -> Iterator[Sandbox]:
    """A sandbox that starts with all that the set-up step left."""
    with ExitStack() as stack:
        # Installed programs remember their path. With no sandbox to fake it, runs take turns at the real one.
        sandbox = stack.enter_context(_empty_sandbox(None) if is_sandboxed() else sandbox_for_setup(setup, checkpoint))
        if is_sandboxed() and find_bubblewrap().has_overlays:
            yield Sandbox(sandbox.folder, sandbox.scratch, lower=setup)
            return
        copied = subprocess.run(["cp", "-a", f"{setup}/.", sandbox.folder], capture_output=True, text=True, check=False)
        if copied.returncode:
            raise QuadError(f"The set-up could not be copied: {copied.stderr[-300:].strip()}. Check the disk.")
        yield sandbox
