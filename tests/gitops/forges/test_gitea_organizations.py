"""An organization's repository on a real Gitea, for an account that may only write to it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from gitops.forges import Denied, forge_for
from gitops.forges.gitea import runs
from gitops.models import Repository, WorkflowRun
from gitops.repositories.health import check_repositories
from gitops.workflows.polling import poll_run
from gitops.workflows.services import start_build
from quad.encryption import Secret
from tests.support.factories import RepositoryFactory
from tests.support.forges.gitea import SCOPES
from tests.support.forges.webhooks import deliver, expect_webhooks
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.slow

JOB = "{runs-on: ubuntu-latest, steps: [run: make]}"
BUILD = f"on: workflow_dispatch\njobs:\n  lint: {JOB}\n  test: {JOB}\n"
MATRIX = """
on: workflow_dispatch
jobs:
  test:
    runs-on: ubuntu-latest
    strategy: {matrix: {py: [a, b], os: [x, y], exclude: [{py: a, os: y}], include: [{py: a, more: 1}, {py: c}]}}
    steps: [run: make]
  upload: {needs: test, if: "false", runs-on: ubuntu-latest, steps: [run: make]}
  announce: {needs: upload, runs-on: ubuntu-latest, steps: [run: make]}
  tidy: {needs: [announce], if: "always()", runs-on: ubuntu-latest, steps: [run: make]}
"""


def test_builds_start_and_what_the_account_lacks_is_said(gitea, connect_hosted, owner, client_as, monkeypatch):
    gitea.move_to_an_organization()
    gitea.new_team_member(code="read")
    gitea.commit({".gitea/workflows/build.yml": BUILD, ".gitea/workflows/matrix.yml": MATRIX})
    token, client = gitea.server.new_token(*SCOPES, user=gitea.new_account()), client_as(owner)
    form = {"name": "shop", "project_key": "SHOP", "url": gitea.url, "forge": "gitea", "new_token": token}
    page = client.post("/o/acme/connect", form, follow=True).text
    run_jobs()
    Repository.objects.update(build_workflow="build.yml")
    repository = Repository.objects.get()

    def build(workflow=""):
        run = start_build(repository=repository, branch="main", actor=owner, workflow=workflow)
        run_jobs()
        return run

    def state_of(run):
        poll_run(run)
        return run.get_progress_display() if run.outcome == "pending" else run.outcome

    run = build()
    WorkflowRun.objects.update(dispatched_at=timezone.now() - timedelta(minutes=30))
    assert state_of(run) == "Queued"
    gitea.finish_run("success")
    assert state_of(run) == "Running"
    gitea.finish_run("success")
    assert (state_of(run), "/actions/runs/1" in run.url) == ("passed", True)

    run = build()
    gitea.finish_run("failure", "It broke")
    assert (state_of(run), "Owners team" in run.problem) == ("failed", True)
    gitea.finish_run("success")
    with pytest.raises(Denied, match="Owners team"):
        forge_for(repository).check_log("status:1", f"{run.url}/jobs/0")

    run = build("matrix.yml")
    for conclusion in (*["success"] * 4, "skipped"):
        gitea.finish_run(conclusion)
    assert state_of(run) == "Running"
    gitea.finish_run("success")
    assert state_of(run) == "passed"

    run = build()
    for _ in range(2):
        gitea.finish_run("skipped")
    assert state_of(run) == "skipped"

    run = build()
    gitea.finish_run("success")
    monkeypatch.setattr(runs, "NEXT_JOB_STARTS_WITHIN", timedelta(0))
    assert (state_of(run), "whether all have run" in run.problem) == ("unknown", True)

    said = " ".join(f"{found.text} {found.remedy}" for found in check_repositories() if found.health == "warning")
    assert all(
        words in text
        for words in ("comments and requests on issues will not count", "Owners team")
        for text in (page, said)
    )

    gitea.finish_run("success")
    expect_webhooks(repository)
    run = build()
    deliver(repository, "workflow_run", {"workflow_run": gitea.api("GET", "/actions/runs")["workflow_runs"][0]})
    gitea.finish_run("success")
    gitea.finish_run("failure", "It broke")
    assert (state_of(run), run.problem, run.log) == ("failed", "", "It broke\n")
    assert forge_for(repository).check_log("status:1", f"{run.url}/jobs/1") == "It broke\n"
    assert "Owners team" not in " ".join(map(str, forge_for(repository).shortcomings()))


def test_writers_are_known_until_a_team_may_only_read(gitea, acme):
    gitea.move_to_an_organization()
    token = Secret.of(gitea.server.new_token(*SCOPES, user=gitea.new_account()))
    repository = RepositoryFactory(organization=acme, forge="gitea", url=gitea.url, token=token)
    writers = [gitea.new_account(), gitea.new_team_member(code="write")]
    others = [gitea.new_account(can_write=False), gitea.server.new_user()]
    forge = forge_for(repository)
    assert [forge.can_write(name) for name in writers + others] == [True, True, False, False]
    assert "write access" not in " ".join(map(str, forge.shortcomings()))

    triager = gitea.new_team_member(code="read", issues="write")
    assert [forge.can_write(name) for name in (triager, *writers, *others)] == [None, None, None, False, False]
