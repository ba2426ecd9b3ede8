"""Renames something in a git repository through a running QUAD's API, approves it, and checks the pushed branch.

    python -m tests.benchmarks.rename FOLDER OLD NEW --tests COMMAND

It starts QUAD in a scratch home with no model provider, on a copy of the repository. COMMAND runs in a checkout of
the branch. With --suite, QUAD itself also runs a test command, in its sandbox; without, its suite does nothing.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.remotes import git

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
CONFIGURATION = """
organization = "bench"
members = [{{email = "lead@example.com", role = "admin"}}]

[[repositories]]
name = "code"
project = "CODE"
url = {url}
suites = [{{folder = "", setup_command = {setup}, test_command = {suite}}}]
"""


@contextmanager
def running_quad(scratch, remote, options):
    env = os.environ | {"QUAD_HOME": str(options.home or scratch / "home")}
    values = {"url": str(remote), "setup": options.setup, "suite": options.suite}
    (scratch / "quad.toml").write_text(CONFIGURATION.format(**{key: json.dumps(each) for key, each in values.items()}))
    with socket.create_server(("127.0.0.1", options.port)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*MANAGE, "up", "--port", str(port)], env=env, stdout=sys.stderr) as server:
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=150, trust_env=False) as client:
                while not is_healthy(client):
                    assert server.poll() is None, "QUAD did not start."
                    time.sleep(1)
                for command in (["configure", scratch / "quad.toml"], ["reindex", "bench/code"]):
                    subprocess.run([*MANAGE, *command], env=env, check=True, stdout=sys.stderr)
                token = subprocess.check_output([*MANAGE, "token", "lead@example.com"], env=env, text=True)
                client.headers["Authorization"] = f"Bearer {token.strip()}"
                yield client
        finally:
            server.terminate()


def is_healthy(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").is_success
    return False


def call(client, path, **body):
    response = client.post(f"/api/ai/dev-agent/{path}", json=body)
    assert response.is_success, response.text
    data = response.json()["data"]
    while response.status_code == 202:
        job = client.get(f"/api/jobs/{data['job_id']}").json()["data"]
        if job["state"] not in ("queued", "running"):
            assert job["state"] == "done", job
            return job["result"]
        time.sleep(1)
    return data


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("folder", "old", "new"):
        parser.add_argument(name)
    parser.add_argument("--tests", required=True)
    parser.add_argument("--path", default="", help="the file that defines OLD, if several do")
    parser.add_argument("--suite", default="true")
    parser.add_argument("--setup", default="true", help="prepares the sandbox for --suite")
    parser.add_argument("--home", type=Path)
    parser.add_argument("--port", type=int, default=0)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        scratch.chmod(0o755)  # Under root, PostgreSQL runs as another user.
        remote, checkout = scratch / "remote.git", scratch / "checkout"
        git(scratch, "clone", "--quiet", "--bare", Path(options.folder).resolve(), remote)
        with running_quad(scratch, remote, options) as client:
            started = time.perf_counter()
            names = {"from": options.old, "to": options.new, "path": options.path}
            change = call(client, "refactor", repository="code", rename=names)
            seconds = time.perf_counter() - started
            branch = call(client, "approve", message_id=change["message_id"])["branch"]
            model_calls = client.get("/api/ai/operations").json()["data"]["count"]
        commits = int(git(remote, "rev-list", "--count", f"HEAD..{branch}"))
        # The push may have set off a repack, under which copying the objects' files would fail.
        git(scratch, "clone", "--quiet", "--no-local", "--branch", branch, remote, checkout)
        tests = subprocess.run(options.tests, shell=True, cwd=checkout, check=False)

    print(f"files changed      {len(change['suggestion']['files'])}")
    print(f"matches left       {len(change['missed_references'])}")
    print(f"findings           {len(change['findings'])}")
    print(f"QUAD's verdict     {change['evidence']['verdict']}")
    print(f"seconds to review  {seconds:.1f}")
    print(f"commits            {commits}")
    print(f"model calls        {model_calls}")
    print(f"tests              {'failed' if tests.returncode else 'passed'}")
    return int((commits, model_calls, tests.returncode) != (1, 0, 0))


if __name__ == "__main__":
    sys.exit(main())
