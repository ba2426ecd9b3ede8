"""Runs one function in several forks of this process, which share the memory that it has filled so far."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

RESTART_PAUSE_SECONDS = 1


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _fork(work: Callable[[], None]) -> BaseProcess:
    def run() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Or Ctrl-C would print a traceback for each.
        threading.Thread(target=_end_with_parent, daemon=True).start()
        work()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    return process


def keep_running(work: Callable[[], None], copies: int) -> None:
    """Replace any copy that ends, until this process is told to stop."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    forks = [_fork(work) for _ in range(copies)]
    try:
        while wait([fork.sentinel for fork in forks]):
            time.sleep(RESTART_PAUSE_SECONDS)
            forks = [fork if fork.is_alive() else _fork(work) for fork in forks]
    finally:
        for fork in forks:
            fork.terminate()
        for fork in forks:
            fork.join()
