"""The commands, run as real processes on a state folder of their own."""

import os
import re
import signal
import socket
import stat

import httpx
import pytest
from django.db import connection

from tests.benchmarks.visitors import sign_in
from tests.support.database import migrated
from tests.support.instance import Instance, wait_until
from tests.support.providers.script import Stall
from tests.support.replies import IMPLEMENT
from tests.support.team import team_on

pytestmark = pytest.mark.slow

TEAM = 'organization = "acme"\n[[members]]\nemail = "lead@example.com"\nrole = "admin"\n'


@pytest.fixture(scope="module")
def quad():
    instance = Instance()
    (instance.folder / "team.toml").write_text(TEAM)
    configured = instance.run("configure", "team.toml")
    assert "/invitation/" in configured.stdout, configured.stderr
    return instance


def test_commands_work_with_no_server_and_leave_nothing_running(quad):
    done = quad.run("token", "lead@example.com")
    assert (done.stdout.count("."), done.stderr) == (2, "")
    assert not quad.processes()
    assert stat.S_IMODE((quad.home / "secret.key").stat().st_mode) == 0o600


def test_a_failure_is_one_message_with_no_traceback(quad):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failures = {
            f"Port {port} is in use": quad.run("up", "--port", port),
            "QUAD_MAX_CHANGE_FILES must be a number": quad.run("token", "x", QUAD_MAX_CHANGE_FILES="many"),
            "must name a PostgreSQL database": quad.run("token", "x", DATABASE_URL="sqlite:///quad.db"),
            "database does not answer": quad.run("token", "x", DATABASE_URL="postgres://quad@%2Fnowhere/quad"),
            "is missing": quad.run("token", "x", QUAD_SECRET_KEY_FILE=str(quad.folder / "lost.key")),
        }
    for words, failure in failures.items():
        assert (failure.returncode, failure.stdout) == (1, "")
        assert words in failure.stderr
        assert "Traceback" not in failure.stderr


def test_up_serves_restarts_what_dies_and_stops_everything_on_ctrl_c(quad):
    with quad.up():
        headers = {"Authorization": f"Bearer {quad.run('token', 'lead@example.com').stdout.strip()}"}
        assert httpx.get(f"{quad.url}/healthz").status_code == 200

        os.kill(int((quad.home / "database" / "postmaster.pid").read_text().split()[0]), signal.SIGQUIT)
        quad.wait_for("database does not answer")
        wait_until(lambda: httpx.get(f"{quad.url}/api/tickets", headers=headers, timeout=60).status_code == 200)

        quad.process.send_signal(signal.SIGINT)
        assert quad.process.wait(60) == 0
    wait_until(lambda: not quad.processes(), 30)


def test_a_normal_start_and_stop_print_no_error_even_with_an_event_stream_open():
    quad = migrated(Instance())
    with team_on(quad) as team, socket.socket() as stream:
        team.model.reply("implement", Stall())
        with quad.running("up", "--port", quad.port):
            wait_until(lambda: stream.connect_ex(("127.0.0.1", quad.port)) == 0)
            wait_until(lambda: httpx.get(f"{quad.url}/healthz", timeout=120).is_success)
            job_id, [cookie] = team.start(IMPLEMENT, ticket_id=team.new_ticket()), sign_in(quad)
            request = f"GET /o/acme/jobs/{job_id}/events HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n\r\n"
            stream.sendall(request.encode())
            assert stream.recv(12) == b"HTTP/1.1 200"
    assert not re.search("ERROR|Traceback", quad.log.read_text()), quad.log.read_text()


def test_a_worker_that_nobody_needs_is_replaced_and_work_goes_on():
    quad = migrated(Instance())
    quad.env |= {"QUAD_LOG_LEVEL": "INFO", "QUAD_BATCH_WORKERS": "1", "QUAD_WORKER_WARM_SECONDS": "1"}
    with team_on(quad) as team, quad.up():
        team.propose()
        worker = int(quad.wait_for(r"agents.implement started in process (\d+)"))
        wait_until(lambda: worker not in quad.processes(), 60)
        assert team.propose()
    assert "CRITICAL" not in quad.log.read_text()


def test_database_url_replaces_the_embedded_database(transactional_db, teammate):
    elsewhere, database = Instance(), connection.settings_dict
    url = f"postgres://quad@{database['HOST'].replace('/', '%2F')}/{database['NAME']}"
    assert elsewhere.run("token", teammate.user.email, DATABASE_URL=url).returncode == 0
    assert teammate.tokens.count() == 1
    assert not (elsewhere.home / "database").exists()
