"""The web server's processes."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

PROGRAM = """
import os, time
from quad.runtime.forks import keep_running

def work():
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

keep_running(work, 2)
"""


@pytest.fixture
def parent(settings):
    command = [sys.executable, "-c", PROGRAM]
    with subprocess.Popen(
        command, cwd=settings.ASSETS_FOLDER, stdout=subprocess.PIPE, start_new_session=True
    ) as parent:
        yield parent
        with suppress(ProcessLookupError):
            os.killpg(parent.pid, signal.SIGKILL)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_dead_fork_is_replaced_and_all_end_with_their_parent(parent, ending):
    first, second = int(parent.stdout.readline()), int(parent.stdout.readline())
    os.kill(first, signal.SIGKILL)
    assert int(parent.stdout.readline()) not in (first, second)

    parent.send_signal(ending)
    assert parent.communicate(timeout=60)[0] == b""  # The pipe closes when its last holder has ended.
