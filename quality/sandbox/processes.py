"""Watches a process: keeps its output, and ends it with all its children at a limit or a cancellation."""

import os
import re
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from django.conf import settings

from quad.core.text import storable
from quad.security.masking import mask

MB = 1024 * 1024
POLL_SECONDS = 0.2
MAX_PROCESSES = 1000
MIN_FREE_DISK_BYTES = 200 * MB
ENDLESS_OUTPUT_FACTOR = 100  # A run that prints this many times what is kept is taken to be looping.
MASKING_MARGIN_BYTES = 16 * 1024  # Read beyond each cut, so that a secret which straddles it is still recognised.
MIN_SECRET_LENGTH = 6
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class Outcome:
    exit_code: int | None  # None when the run was cut off.
    output: str
    seconds: float
    cut_off: str = ""
    refused_hosts: tuple[str, ...] = ()  # By the registry proxy.


def without_colours(text: str) -> str:
    return _COLOURS.sub("", text)


def hide(text: str, secrets: Iterable[str]) -> str:
    text = without_colours(text)
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, "[secret]")
    return storable(mask(text))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n[… left out …]\n{text[-(most // 2) :]}"


class _HeadAndTail:
    def __init__(self, kept: int) -> None:
        self.kept, self.total = kept, 0
        self._half = kept // 2 + MASKING_MARGIN_BYTES
        self._head, self._tail = bytearray(), bytearray()

    def add(self, data: bytes) -> None:
        self.total += len(data)
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._half]

    def text(self, secrets: Iterable[str]) -> str:
        return shorten(hide((self._head + self._tail).decode(errors="replace"), secrets), self.kept)


def _descendants(root: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return psutil.Process(root).children(recursive=True)
    return []


def _memory(processes: list[psutil.Process], *, is_exact: bool) -> int:
    """The exact figure is slower to read, but counts a page that forked workers share only once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss if is_exact and psutil.LINUX else process.memory_info().rss
    return total


def _excess(process: int, folder: Path) -> str:
    family, memory = _descendants(process), settings.MAX_TEST_MEMORY_BYTES
    if len(family) > MAX_PROCESSES:
        return f"it started more than {MAX_PROCESSES} processes"
    if _memory(family, is_exact=False) > memory and _memory(family, is_exact=True) > memory:
        return f"it used more than {memory // MB} MB of memory (QUAD_MAX_TEST_MEMORY_BYTES)"
    return "the disk is nearly full" if shutil.disk_usage(folder).free < MIN_FREE_DISK_BYTES else ""


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        # bubblewrap outlives its sandbox's last process, so ending those first makes waiting for it meaningful.
        for child in _descendants(process.pid):
            with suppress(psutil.Error):
                child.kill()
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def watch(
    process: subprocess.Popen[bytes],
    *,
    seconds: int,
    folder: Path,
    secrets: Iterable[str],
    checkpoint: Callable[[], None],
    listener: Callable[[bytes], None] | None = None,
) -> Outcome:
    """The process must lead its own session. `checkpoint` raises to cancel.

    `listener` gets the output as it comes, unmasked, and empty bytes while there is none.
    """
    assert process.stdout is not None
    output, cut_off, is_open = _HeadAndTail(settings.MAX_TEST_OUTPUT_BYTES), "", True
    started = looked = time.monotonic()
    try:
        while not cut_off:
            has_ended, data = process.poll() is not None, b""
            if is_open and select.select([process.stdout], [], [], 0 if has_ended else 0.05)[0]:
                data = os.read(process.stdout.fileno(), MB)
                output.add(data)
                is_open = bool(data)
            elif has_ended:
                break
            elif not is_open:
                time.sleep(0.005)
            if listener:
                listener(data)
            now = time.monotonic()
            if now - started > seconds:
                cut_off = f"it took more than {seconds} s"
            elif output.total > ENDLESS_OUTPUT_FACTOR * max(output.kept, 1024):
                cut_off = (
                    f"it printed {ENDLESS_OUTPUT_FACTOR} times the output that is kept (QUAD_MAX_TEST_OUTPUT_BYTES)"
                )
            elif now - looked > POLL_SECONDS:
                checkpoint()
                cut_off, looked = _excess(process.pid, folder), time.monotonic()
    finally:
        _end(process)
        process.stdout.close()
    return Outcome(None if cut_off else process.returncode, output.text(secrets), time.monotonic() - started, cut_off)
