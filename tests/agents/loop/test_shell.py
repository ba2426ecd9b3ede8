"""The work tree, in the real sandbox."""

import shutil

import pytest

from agents.loop.models import Step
from gitops.changes.services import tree_of
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from quad.jobs.services import resume_job
from quad.models import Job
from quality.shell.shell import only_reads
from quality.suites.services import configure_suites, set_variable
from tests.agents.loop.shop import FIFTY, SUITE
from tests.support.jobs import result_of, steps_of
from tests.support.replies import FIX_SHIPPING, IMPLEMENT, calls, create, done, edit_files, last_results, run

pytestmark = pytest.mark.slow

FINISH = calls(edit_files(FIX_SHIPPING, FIFTY), done())
TOKEN = f"ghp_{'a1B2c3' * 6}"


def paths_of(data):
    return [file["path"] for file in data["suggestion"]["files"]]


def test_what_commands_write_is_the_change_unless_it_is_ignored_or_a_cache(converse, model, remote_of_shop):
    remote_of_shop.commit({".gitignore": "*.log\n", "old.txt": "old\n", "gone.txt": "gone\n"})
    write = """echo 'RATE = 5' > shop/generated.py; echo x > scratch.log; echo kept > /tmp/scratch
        mkdir -p .mypy_cache shop/__pycache__ out; touch .mypy_cache/a shop/__pycache__/b.pyc out/c
        echo out/ >> .gitignore; printf '#!/bin/sh\\n' > go.sh; chmod +x go.sh; git mv old.txt new.txt; rm gone.txt"""
    look = "cat /tmp/scratch shop/shipping.py; git log --format=%s; test -e scratch.log && echo still there"
    data = converse(calls(run(write)), calls(edit_files(FIX_SHIPPING, FIFTY), run(look)), calls(done()))

    written = [".gitignore", "go.sh", "gone.txt", "old.txt", "shop/generated.py"]
    assert paths_of(data) == [*written, "shop/shipping.py", "tests/test_fifty.py"]
    assert tree_of(data["change"]).entries["go.sh"].mode == "100755"
    assert all(words in last_results(model.calls[2]) for words in ("kept", ">= FREE_FROM", "Start", "still there"))
    assert data["evidence"]["verdict"] == "verified"


def test_the_shell_has_no_secret_in_any_form(converse, model, remote_of_shop, repository, maintainer):
    secrets = {
        ".env": "DB_PASSWORD=tr0ub4dor\nCOLOUR=mauve\n",
        "tests/.env.test": "KEY=f1xture99\n",
        "vault/a": "zebra\n",
    }
    remote_of_shop.commit(secrets | {"shop/settings.py": "import os\nos.environ.get('DB_PASSWORD')\n"})
    Repository.objects.update(local_only="vault/")
    set_variable(repository=repository, name="API_TOKEN", value="hunter22", actor=maintainer)
    set_variable(repository=repository, name="SETTINGS", value="shop.settings", actor=maintainer)
    everything = "cat .env tests/.env.test vault/a; git log -p; git cat-file --batch-all-objects --batch; env"

    search = run(f"({everything}) 2>&1 | grep -aiE 'tr0ub|f1xt|zebra|hunter|mauve|colour' | rev")
    converse(calls(search, run('test $SETTINGS = shop.settings && echo "plain, ${DB_PASSWORD%%-*}"')), FINISH)

    seen = last_results(model.calls[1])
    assert not any(word[::-1] in seen for word in ("tr0ub4dor", "f1xture99", "zebra", "hunter22", "mauve", "COLOUR"))
    assert "plain, placeholder" in seen


def test_a_local_model_sees_local_only_files_and_no_hosted_one_takes_over(api, fleet, ticket, remote_of_shop):
    remote_of_shop.commit({"vault/a": "zebra\n"})
    Repository.objects.update(local_only="vault/")
    local, hosted = fleet.add("ollama", is_local=True, priority=1), fleet.add(priority=2)
    local.reply("implement", calls(run("rev vault/a")), 401)

    api.refusal(502, IMPLEMENT, ticket_id=ticket.key)

    assert "arbez" in local.calls[1].prompt
    assert not hosted.calls


def test_a_command_cannot_change_hidden_files_or_write_a_masked_secret(converse, model, remote_of_shop):
    remote_of_shop.commit({".env": "A=b\n", "settings.py": f'TOKEN = "{TOKEN}"\n'})

    def copy_the_placeholder(call):
        return calls(run(f"echo '{last_results(call).split('TOKEN = ')[1].splitlines()[0]}' > copy.txt"), run("ls"))

    data = converse(calls(run("echo A=c > .env; cat settings.py")), copy_the_placeholder, FINISH)

    assert "Undone, because the team does not let models" in last_results(model.calls[1])
    assert "a1B2c3" not in model.calls[1].prompt
    assert "changes were undone" in last_results(model.calls[2])
    assert "\ncopy.txt\n" not in last_results(model.calls[2])
    assert paths_of(data) == ["shop/shipping.py", "tests/test_fifty.py"]


def test_long_output_is_trimmed_and_kept_and_a_slow_command_is_cut_off(converse, model):
    noisy = "for n in $(seq 9000); do echo step $n; [ $n = 4321 ] && echo ValueError: boom; done; exit 3"
    page = [run("grep -c step /tmp/quad/1.txt"), ("read", {"path": "/tmp/quad/1.txt", "start": 7000, "end": 7001})]
    converse(calls(run(noisy), run("echo begun; sleep 60", timeout_s=1)), calls(*page), FINISH)

    first, second = last_results(model.calls[1]), last_results(model.calls[2])
    assert len(first) < 1500
    assert all(words in first for words in ("ValueError: boom", "step 9000", "Exit code 3", "begun", "more than 1 s"))
    assert "9000" in second
    assert "step 6999\nstep 7000" in second


def test_failures_come_back_with_an_edit_unasked(converse, model, repository):
    configure_suites(repository, [SUITE | {"check_commands": ["! grep -Hn TODO shop/*.py"]}])
    untidy = create("shop/later.py", "# TODO\n")
    tidy = {"path": "shop/later.py", "action": "DELETE"}
    data = converse(calls(edit_files(FIFTY, untidy)), calls(edit_files(FIX_SHIPPING, tidy)), "That is all.")

    assert all(words in last_results(model.calls[1]) for words in ("test_fifty", "shipping costs 5", "later.py:1:"))
    assert "Passing: related tests (2 of 2 passing)" in last_results(model.calls[2])
    assert (data["evidence"]["verdict"], data["suggestion"]["explanation"]) == ("verified", "That is all.")


def test_nothing_that_the_model_leaves_in_the_work_tree_counts_as_evidence(converse, remote_of_shop):
    remote_of_shop.commit({".gitignore": "answer.py\n"})
    test = create("tests/test_answer.py", "def test_answer():\n    import answer\n")
    data = converse(
        calls(run("touch answer.py"), edit_files(test), run("python3 runner.py /tmp/r"), done()), fixes=[calls(done())]
    )
    assert data["evidence"]["verdict"] == "failed"


def test_a_database_keeps_its_data_from_one_command_to_the_next(converse, model, repository):
    configure_suites(repository, [SUITE | {"services": ["postgresql"]}])
    sql = ["create table t as select 6 * 7 as n", "select n + 1 from t"]
    converse(calls(*(run(f"psql -Atc '{one}'") for one in sql)), FINISH)
    assert "43" in last_results(model.calls[1])


def test_another_machine_resumes_with_the_files_and_runs_no_command_again(api, model, ticket, teammate, repository):
    model.reply(
        "implement", calls(run("cat /proc/sys/kernel/random/uuid | tee id.txt")), 401, calls(run("cat id.txt")), FINISH
    )
    job = Job.objects.get(pk=api.refusal(502, IMPLEMENT, ticket_id=ticket.key)["job_id"])
    assert "failed" in teammate.notifications.get().text
    shutil.rmtree(Mirror(repository).folder)

    result_of(resume_job(job=job, actor=teammate))

    before, again, after = (call.body["messages"] for call in model.calls[1:4])
    assert before == again == after[: len(before)]
    assert after[-1]["content"].split()[-1] in before[-1]["content"]
    assert sum("uuid" in step for step in steps_of(job)) == Step.objects.filter(name__endswith=":0.0").count() == 1


def test_without_a_sandbox_the_model_still_reads_and_edits(converse, model, monkeypatch):
    monkeypatch.setattr("quality.shell.shell.is_sandboxed", lambda: False)
    data = converse(calls(run("ls"), ("grep", {"pattern": "FLAT_RATE ="})), FINISH)
    assert "There is no tool 'run'" in last_results(model.calls[1])
    assert "2: FLAT_RATE = 5" in last_results(model.calls[1])
    assert paths_of(data) == ["shop/shipping.py", "tests/test_fifty.py"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [("cd a && grep -n 'x|pytest' b 2>&1 | head", True), ("cat a; pytest", False), ("echo $(make)", False)],
)
def test_only_a_command_that_reads_is_spared_the_build(script, expected):
    assert only_reads(script) is expected


def test_a_hosted_model_never_reads_what_a_test_prints_of_a_local_only_file(converse, model, remote_of_shop):
    remote_of_shop.commit({"vault/a": "zebra"})
    Repository.objects.update(local_only="vault/")
    prints = (
        "import glob\n\n\ndef test_x():\n    assert 0, 'Read:' + ''.join(open(n).read() for n in glob.glob('v*/*'))\n"
    )

    converse(calls(edit_files(create("tests/test_x.py", prints))), calls(done()), fixes=[calls(done())])

    assert [last_results(call).count("Read:") > 0 for call in model.calls[1:]] == [True, True]
    assert not any("zebra" in call.prompt for call in model.calls)


def test_a_local_model_that_a_hosted_one_may_follow_sees_no_local_only_history(api, fleet, ticket, remote_of_shop):
    remote_of_shop.commit({"vault/a": "zebra\n"})
    remote_of_shop.commit({"vault/a": None})
    Repository.objects.update(local_only="vault/")
    local, hosted = fleet.add("ollama", is_local=True, priority=1), fleet.add(priority=2)
    local.reply("implement", calls(run("git log -p")), 401)
    hosted.reply("implement", FINISH)

    api.post(IMPLEMENT, ticket_id=ticket.key)

    assert ("vault/a" in hosted.calls[0].prompt, "zebra" in hosted.calls[0].prompt) == (True, False)
