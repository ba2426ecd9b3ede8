"""Finds a bubblewrap that works here, and builds its isolation options."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from quad.core.errors import QuadError
from quad.runtime.conda import BUBBLEWRAP, ensure_installed
from quality.sandbox.files import remove_folder

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not the whole of /etc: under root, a run could read every key in it.
_SYSTEM_SETTINGS = (
    "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime timezone os-release mime.types protocols services "
    "fonts java* maven/m2.conf maven/logging python3* ssl/certs ssl/openssl.cnf pki/tls/certs pki/ca-trust "
    "ca-certificates crypto-policies"
)
USER_ID = "1000"  # Not root, whoever runs QUAD: PostgreSQL refuses root, and many tests assume an ordinary user.
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class SandboxUnavailable(QuadError):
    code = "no_sandbox"

    def __init__(self, cause: str, needs_profile: Path | None = None) -> None:
        """`needs_profile` is the program that AppArmor holds back."""
        self.cause, self.needs_profile = cause, needs_profile
        self.remedy = (
            "The operator can run `quad doctor`, which prints the AppArmor profile that it needs."
            if needs_profile
            else "Allow unprivileged user namespaces, or run a batch worker on a Linux machine that does. "
            "As a last resort, QUAD_SANDBOX=none runs tests with all the rights of QUAD's own user."
        )
        super().__init__(f"The sandbox cannot start: {cause}. {self.remedy}")


@dataclass(frozen=True)
class Bubblewrap:
    program: Path
    has_overlays: bool  # Without them, each run gets a copy of the set-up.


def isolation_options() -> list[str]:
    options = ["--unshare-all", "--unshare-user", "--disable-userns", "--uid", USER_ID, "--gid", USER_ID]
    options += ["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1", "--hostname", "sandbox"]
    options += ["--clearenv", "--proc", "/proc", "--dev", "/dev"]
    options += ["--size", str(settings.MAX_TEST_MEMORY_BYTES // 4 + 1), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]
    for folder in map(Path, SYSTEM_FOLDERS):
        is_link = folder.is_symlink()
        options += ["--symlink", str(folder.readlink())] if is_link else ["--ro-bind-try", str(folder)]
        options.append(str(folder))
    return options


def read_only(paths: Iterable[Path]) -> Iterator[str]:
    """Options that show these paths, but not QUAD's state or key if one of them happens to hold it."""
    shown = [Path(folder) for folder in SYSTEM_FOLDERS]
    usual = (path for pattern in _SYSTEM_SETTINGS.split() for path in Path("/etc").glob(pattern))
    for path in sorted({*usual, *paths}):
        if len(path.parts) > 1 and os.access(path, os.R_OK) and not any(map(path.is_relative_to, shown)):
            shown.append(path)
            yield from ("--ro-bind", str(path), str(path))
    home = settings.HOME
    elsewhere = [path for path in (home.socket_folder, home.key_file.resolve()) if not path.is_relative_to(home.folder)]
    for secret in filter(Path.exists, [home.folder, *elsewhere]):
        for path in (path for path in shown if secret.is_relative_to(path.resolve())):
            cover = ("--size", "4096", "--tmpfs") if secret.is_dir() else ("--ro-bind", os.devnull)
            yield from (*cover, str(path / secret.relative_to(path.resolve())))


def overlay(lower: Path, upper: Path, scratch: Path, place: Path) -> list[str]:
    return ["--overlay-src", str(lower), "--overlay", str(upper), str(scratch), str(place)]


def _complaint(program: Path, *options: str) -> str:
    try:
        command = [str(program), *isolation_options(), *options, "/bin/sh", "-c", ":"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr.strip().rstrip(".") or f"exit code {done.returncode}") if done.returncode else ""


def _has_overlays(program: Path) -> bool:
    probe = Path(tempfile.mkdtemp(dir=settings.CACHE_FOLDER))
    lower, upper, scratch = (Path(tempfile.mkdtemp(dir=probe)) for _ in range(3))
    try:
        return not _complaint(program, *overlay(lower, upper, scratch, Path("/trial")))
    finally:
        remove_folder(probe)


@functools.cache
def find_bubblewrap() -> Bubblewrap:
    """The machine's own comes first, because some systems allow user namespaces only to that one."""
    if sys.platform != "linux":
        raise SandboxUnavailable("bubblewrap needs Linux")
    own = shutil.which("bwrap")
    if own and not _complaint(Path(own)):
        return Bubblewrap(Path(own), _has_overlays(Path(own)))
    try:
        program = ensure_installed(BUBBLEWRAP, settings.HOME.tools_folder) / "bin" / "bwrap"
    except QuadError as error:
        raise SandboxUnavailable(error.message.partition("\n")[0]) from error
    if complaint := _complaint(program):
        is_restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
        raise SandboxUnavailable(complaint, program.resolve() if is_restricted else None)
    return Bubblewrap(program, _has_overlays(program))
