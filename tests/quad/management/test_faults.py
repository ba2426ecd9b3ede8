"""Things go wrong in the middle of a job on a whole QUAD, and nobody repairs anything."""

import os
import re
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from quad.jobs.scheduler import SILENCE_MEANS_DEAD
from tests.support.database import migrated
from tests.support.instance import Instance, wait_until
from tests.support.providers.script import Stall
from tests.support.remotes import FIX
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX, diff, modify
from tests.support.team import team_on

pytestmark = pytest.mark.slow

NO_SUCH_LINE = diff(modify("shop/shipping.py", ("a line that is not there", FIX)))
GRANT_USD = 100


@contextmanager
def paying_team(quad, **options):
    """Its provider is the instance's, so that every call goes through the ledger."""
    quad.env["QUAD_LOG_LEVEL"] = "INFO"
    with team_on(migrated(quad), **options) as team, quad.up():
        quad.sql("UPDATE agents_provider SET organization_id = NULL")
        quad.sql(
            "INSERT INTO agents_creditentry (organization_id, amount_usd, balance_usd, note, created_at) "
            "SELECT id, %s, %s, '', now() FROM quad_organization",
            GRANT_USD,
            GRANT_USD,
        )
        yield team


@pytest.fixture(scope="module")
def team():
    with paying_team(Instance()) as team:
        yield team


def worker_of(quad, job_id):
    return int(re.findall(rf"job={job_id} \S+ started in process (\d+)", quad.log.read_text())[-1])


def skip_the_wait_for_a_heartbeat(quad, job_id):
    quad.sql("UPDATE quad_job SET heartbeat_at = heartbeat_at - %s WHERE id = %s", SILENCE_MEANS_DEAD, job_id)


def kill_the_worker(quad, job_id):
    os.kill(worker_of(quad, job_id), signal.SIGKILL)
    skip_the_wait_for_a_heartbeat(quad, job_id)


def kill_the_cluster(quad, job_id):
    os.killpg(os.getpgid(worker_of(quad, job_id)), signal.SIGKILL)


def kill_quad_up(quad, job_id):
    quad.process.kill()
    quad.process.wait()
    quad.start_up()
    skip_the_wait_for_a_heartbeat(quad, job_id)


def kill_postgresql(quad, _):
    backends = [pid for (pid,) in quad.sql("SELECT pid FROM pg_stat_activity")]
    for pid in (int((quad.home / "database" / "postmaster.pid").read_text().split()[0]), *backends):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


every_death = pytest.mark.parametrize("kill", [kill_the_worker, kill_the_cluster, kill_quad_up, kill_postgresql])


class Pause:
    """Holds a stand-in's first answer back, so that the fault falls at a known point."""

    def __init__(self):
        self.reached, self.over = threading.Event(), threading.Event()

    def hold(self, answer):
        self.reached.set()
        self.over.wait(600)
        return answer

    def __enter__(self):
        assert self.reached.wait(300)

    def __exit__(self, *_):
        self.over.set()


def start_two_calls(team):
    """The first reply is refused but stored, and the second is held back."""
    pause, before = Pause(), len(team.model.calls)
    team.model.reply("implement", NO_SUCH_LINE, lambda _: pause.hold(THE_FIX))
    job_id = team.start(IMPLEMENT, ticket_id=team.new_ticket())
    return job_id, pause, lambda: [call.prompt for call in team.model.calls[before:]]


def assert_all_is_settled(team):
    quad, busy = team.quad, "SELECT id FROM {} WHERE state IN ('running', 'queued')"
    wait_until(lambda: team.request("/healthz").status_code == 200, pause=0.3)
    wait_until(
        lambda: not quad.sql(busy.format("quad_job")) and not quad.sql(busy.format("agents_operation")), pause=0.3
    )
    ((entered, balance, spent),) = quad.sql(
        "SELECT sum(amount_usd), (array_agg(balance_usd ORDER BY id DESC))[1], "
        "(SELECT sum(cost_usd) FROM agents_operation) FROM agents_creditentry"
    )
    assert entered == balance == GRANT_USD - spent < GRANT_USD


def assert_one_commit_and_one_pull_request(team, approved):
    assert team.github.git("rev-list", f"main..{approved['branch']}") == approved["commit_sha"]
    key = re.search(r"SHOP-\d+", approved["branch"], re.IGNORECASE)[0]
    assert [name for name in team.github.remote.branches() if f"{key}-" in name] == [approved["branch"]]
    opened = [number for number, pull in team.github.pulls.items() if pull["head"]["ref"] == approved["branch"]]
    assert opened == [approved["pull_request"]["number"]]


@every_death
def test_a_job_resumes_and_does_not_pay_again_for_a_stored_reply(team, kill):
    job_id, pause, prompts = start_two_calls(team)
    with pause:
        kill(team.quad, job_id)
    assert team.result_of(job_id)["suggestion"]["files"][0]["path"] == "shop/shipping.py"
    assert prompts().count(prompts()[0]) == 1
    assert_all_is_settled(team)


@every_death
@pytest.mark.parametrize("request_path", ["/git-receive-pack", "/pulls"])
def test_an_approval_whose_answer_is_lost_makes_one_commit_and_one_pull_request(team, kill, request_path, monkeypatch):
    team.model.reply("implement", THE_FIX)
    proposed, pause, answer = team.propose(), Pause(), team.github.answer

    def act_and_hold_the_answer(request):
        is_the_one = request.verb == "POST" and request.path.endswith(request_path)
        return pause.hold(answer(request)) if is_the_one else answer(request)

    monkeypatch.setattr(team.github, "answer", act_and_hold_the_answer)
    job_id = team.start(APPROVE, message_id=proposed, create_pr=True)
    with pause:
        kill(team.quad, job_id)
    assert_one_commit_and_one_pull_request(team, team.result_of(job_id))
    assert_all_is_settled(team)


def test_a_refused_push_says_why_and_can_be_approved_again(team):
    team.model.reply("implement", THE_FIX)
    proposed = team.propose()
    team.github.remote.set_hook("pre-receive", "echo The repository is frozen >&2; exit 1")
    failed = team.outcome_of(team.start(APPROVE, message_id=proposed, create_pr=True))
    team.github.remote.set_hook("pre-receive", "true")
    assert "The repository is frozen" in failed["error"]["message"]
    assert_one_commit_and_one_pull_request(team, team.call(APPROVE, message_id=proposed, create_pr=True))
    assert_all_is_settled(team)


def test_a_stalled_provider_fails_the_job_with_a_reason_and_the_next_one_works():
    with paying_team(Instance(), model_timeout=2) as team:
        team.model.reply("implement", Stall())
        failed = team.outcome_of(team.start(IMPLEMENT, ticket_id=team.new_ticket()))
        assert failed["state"] == "failed"
        assert "stand-in" in failed["error"]["message"]
        team.model.reply("implement", THE_FIX)
        assert_one_commit_and_one_pull_request(team, team.open_pull_request())
        assert_all_is_settled(team)


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1500m,mode=755", "tmpfs", folder], check=False).returncode:
        pytest.skip("Only root can mount a small disk.")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_work_goes_on_once_a_full_disk_has_room_again():
    quad = Instance()
    with small_disk(quad.home), paying_team(quad) as team:
        job_id, pause, prompts = start_two_calls(team)
        with pause, (filler := quad.home / "filler").open("wb", buffering=0) as file, suppress(OSError):
            while file.write(bytes(1 << 20)):
                pass
        quad.wait_for(r"(?i)no space left|disk is full")
        filler.unlink()

        outcome = team.outcome_of(job_id)
        assert outcome["state"] == "done" or "disk is full" in outcome["error"]["message"], outcome
        assert prompts().count(prompts()[0]) == 1
        assert len(set(prompts())) == 2, "The model was blamed for the disk."
        assert_one_commit_and_one_pull_request(team, team.open_pull_request())
        assert_all_is_settled(team)
