"""The sandbox's walls and limits, tried against files, listeners and sockets that these tests make."""

import fcntl
import socket
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pytest

from quad.jobs.running import Stopped
from quality.sandbox import Command, files, find_bubblewrap
from quality.sandbox.sandbox import sandbox_for_setup, scratch_folder
from tests.quality.sandbox.commands import WITH_PYTHON, carry_on, python, registry_proxy

MB = 1024 * 1024


@pytest.fixture
def canary(settings):
    file = settings.HOME.folder / "canary"
    file.write_text("tweet")
    yield file
    file.unlink()


def test_a_canary_in_the_state_folder_cannot_be_read(run, canary, settings):
    assert "tweet" not in run(f"cat {canary}").output
    assert "tweet" not in run(f"cat {canary}", proxy=registry_proxy()).output
    settings.SANDBOX = "none"
    assert run(f"cat {canary}").output == "tweet"


def test_an_extra_path_is_read_only_and_does_not_expose_the_state_folder_in_it(run, canary, settings):
    beside = Path(tempfile.mkdtemp(dir=settings.HOME.folder.parent)) / "tool"
    beside.write_text("hammer")
    settings.SANDBOX_EXTRA_PATHS = [str(settings.HOME.folder.parent)]
    output = run(f"cat {beside} {canary}; echo saw > {beside}").output
    assert "hammer" in output
    assert "tweet" not in output
    assert beside.read_text() == "hammer"


def test_the_environment_is_clean(run, monkeypatch):
    monkeypatch.setenv("CANARY", "tweet")
    monkeypatch.setenv("PIP_CANARY", "chirp")
    output = run("env; cat /proc/1/environ", variables={"GIVEN": "yes"}).output
    assert "GIVEN=yes" in output
    assert "tweet" not in output
    assert "chirp" not in output
    assert "chirp" not in run("env", proxy=registry_proxy()).output


def test_the_setup_step_sees_a_local_index_and_the_files_beside_it(run, monkeypatch, tmp_path):
    (tmp_path / "index" / "simple").mkdir(parents=True)
    (tmp_path / "index" / "a.whl").write_text("wheel")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"file://{tmp_path}/index/simple/")
    assert run(f"cat {tmp_path}/index/a.whl", proxy=registry_proxy()).output == "wheel"
    assert run(f"cat {tmp_path}/index/a.whl").exit_code == 1


def test_not_even_the_setup_step_reaches_a_listener(run, settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = python(f"import socket; socket.create_connection({listener.getsockname()}, 5)")
        assert "ConnectionRefusedError" in run(connect).output
        assert "ConnectionRefusedError" in run(connect, proxy=registry_proxy()).output
        settings.SANDBOX = "none"
        assert run(connect).exit_code == 0


@pytest.mark.parametrize("is_abstract", [False, True])
def test_a_unix_socket_cannot_be_reached(run, settings, is_abstract):
    with tempfile.TemporaryDirectory(dir=settings.HOME.folder) as folder, socket.socket(socket.AF_UNIX) as listener:
        address = f"{chr(0) * is_abstract}{folder}/s"
        listener.bind(address)
        listener.listen()
        connect = python(f"import socket; socket.socket(socket.AF_UNIX).connect({address!r})")
        assert run(connect).exit_code == 1
        settings.SANDBOX = "none"
        assert run(connect).exit_code == 0


@pytest.mark.parametrize("has_overlays", [True, False])
def test_a_run_cannot_alter_the_setup(run, monkeypatch, has_overlays):
    found = find_bubblewrap()
    monkeypatch.setattr(
        "quality.sandbox.sandbox.find_bubblewrap",
        lambda: replace(found, has_overlays=has_overlays and found.has_overlays),
    )
    assert run("echo -n spoilt > ~/library; cat ~/library").output == "spoilt"
    assert run("cat ~/library").output == "installed"
    assert not list(scratch_folder().iterdir())


@pytest.mark.parametrize("ending", ["exit", "time limit", "cancellation"])
def test_a_detached_child_does_not_outlive_the_run(setup, ending):
    """The child holds a lock for as long as it lives."""
    child = "import fcntl, os, time; os.setsid(); f = open('lock', 'w'); fcntl.flock(f, fcntl.LOCK_EX)\n"
    child += "open('held', 'w'); time.sleep(99)"
    last = "exit" if ending == "exit" else "sleep 99"
    script = f"{python(child)} >/dev/null 2>&1 & until [ -e held ]; do sleep 0.05; done; {last}"
    with sandbox_for_setup(setup, carry_on) as sandbox:

        def wait_for_the_child():
            while not (sandbox.work / "held").exists():
                time.sleep(0.05)
            if ending == "cancellation":
                raise Stopped

        if ending == "cancellation":
            with pytest.raises(Stopped):
                sandbox.run(Command(script, "", 60, readable=WITH_PYTHON), wait_for_the_child)
        else:
            command = Command(script, "", 60 if ending == "exit" else 1, readable=WITH_PYTHON)
            outcome = sandbox.run(command, wait_for_the_child)
            assert outcome.exit_code == (0 if ending == "exit" else None)
        with (sandbox.work / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_an_endless_loop_is_cut_off(run):
    assert run("while :; do :; done", seconds=1).cut_off == "it took more than 1 s"


def test_memory_is_counted_over_all_processes(run, settings):
    settings.MAX_TEST_MEMORY_BYTES = 100 * MB
    hog = python(f"import time; kept = b'x' * {60 * MB}; time.sleep(float(input()))")
    assert run(f"echo 0.5 | {hog}").exit_code == 0
    assert "100 MB of memory" in run(f"echo 50 | {hog} & echo 50 | {hog}").cut_off


def test_endless_output_is_cut_off(run, settings):
    settings.MAX_TEST_OUTPUT_BYTES = 2000
    outcome = run("echo first; yes")
    assert "printed" in outcome.cut_off
    assert outcome.output.startswith("first")
    assert len(outcome.output) < 2100


def test_long_output_keeps_its_ends_and_no_part_of_a_secret(run, settings):
    settings.MAX_TEST_OUTPUT_BYTES = 2000
    code = "print('a' * 990 + 'QQQQQQQQQQQQQQQQQQQQ' + 'b' * 90_000 + ' https://me:ZZZZZZZZ@host/\\0' + 'c' * 989)"
    output = run(python(code), secrets=["Q" * 20]).output
    assert output.startswith("a" * 990)
    assert output.endswith("c" * 989 + "\n")
    assert not set("QZ\0") & set(output)


def test_links_left_by_a_run_are_not_followed(tmp_path):
    outside, sandbox = tmp_path / "outside", tmp_path / "room"
    outside.mkdir()
    sandbox.mkdir()
    (outside / "canary").write_text("tweet")
    (sandbox / "folder").symlink_to(outside)
    (sandbox / "report.xml").symlink_to(outside / "canary")
    assert files.read(sandbox / "report.xml", MB) is None
    assert files.read(sandbox / "folder" / "canary", MB) is None
    files.remove_files(sandbox, ["folder/canary", "../outside/canary"])
    files.write(sandbox / "folder" / "canary", b"spoilt")
    files.write(sandbox / "report.xml", b"spoilt")
    assert (outside / "canary").read_text() == "tweet"
