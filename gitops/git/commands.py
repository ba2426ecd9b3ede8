"""The one place that runs the git program."""

import base64
import functools
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from quad.core.errors import DiskFull, UpstreamFailed
from quad.core.text import storable
from quad.security.masking import mask

# Of the server's environment, git needs only what finds programs, certificates, proxies and ssh keys.
_INHERITED = ("PATH", "HOME", "TMPDIR", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "SSL_CERT_FILE")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.ignoreCase": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}


class GitError(UpstreamFailed):
    code = "git_failed"


class PathRefused(GitError):
    """The fault lies in the files that git was given, and not in the server."""


def basic_credentials(token: str, user: str = "") -> str:
    return base64.b64encode(f"{user or 'x-access-token'}:{token}".encode()).decode()


def _environment(config: Mapping[str, str]) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name in _INHERITED or name.lower() in _PROXIES}
    env.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes -o ConnectTimeout=20")
    env |= {
        "LC_ALL": "C",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    }
    # Settings travel in the environment, because other users can read a process's arguments.
    for number, (key, value) in enumerate({**_CONFIG, **config}.items()):
        env |= {
            "GIT_CONFIG_COUNT": str(number + 1),
            f"GIT_CONFIG_KEY_{number}": key,
            f"GIT_CONFIG_VALUE_{number}": value,
        }
    return env


def start_git(
    folder: Path,
    *arguments: str,
    config: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    work_tree: Path | None = None,
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["git", f"--git-dir={folder}", *([f"--work-tree={work_tree}"] if work_tree else []), *arguments],
        cwd=work_tree or folder,
        env=_environment(config or {}) | dict(env or {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
    )


def run_git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    config: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    work_tree: Path | None = None,
    timeout: float | None = None,
    check: bool = True,
) -> subprocess.CompletedProcess[bytes]:
    timeout = timeout or settings.GIT_TIMEOUT_SECONDS
    with start_git(folder, *arguments, config=config, env=env, work_tree=work_tree) as process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} did not finish within {timeout} s. Try again.") from None
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # With its ssh or http helper.
    if check and process.returncode:
        if b"No space left on device" in errors or b"Disk quota exceeded" in errors:
            raise DiskFull
        raise GitError(f"git {arguments[0]} failed: {error_summary(errors)}")
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


@functools.cache
def git_version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(rb"\d+", run_git(Path("/"), "version").stdout)[:2]))


def error_summary(errors: bytes) -> str:
    lines = (line.strip() for line in mask(storable(errors.decode(errors="replace"))).splitlines())
    return " ".join(line for line in lines if line and not line.startswith(("hint:", "To ")))[:600]
