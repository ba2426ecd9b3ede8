import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from gitops.forges import forge_for
from gitops.models import Repository, WorkflowRun
from gitops.workflows.services import start_build, start_deployment
from quad.accounts.audit import AuditEntry
from quad.core.errors import Conflict, Forbidden, InvalidInput
from quad.jobs.services import cancel_job, resume_job
from quad.models import Job
from tests.support.forges.fixtures import poll
from tests.support.forges.github import refusal
from tests.support.forges.webhooks import deliver, expect_webhooks
from tests.support.jobs import run_jobs

BUILD = "on: workflow_dispatch\njobs:\n  build: {runs-on: ubuntu-latest, steps: [run: make]}\n"
GUIDE = Path(__file__).parents[3] / "docs/how-to/deploy-to-cloud-run.md"
DOCUMENTED = re.search(r"```yaml\n(.*?)```", GUIDE.read_text(), re.S)[1]
WORKFLOWS = {"build.yml": BUILD, "deploy.yml": DOCUMENTED, "release.yml": BUILD}
BUILDS = "/o/acme/code/shop/builds"
PIPELINE = "spec: {inputs: {environment: {default: none}}}\n---\nbuild: {script: make}\n"


def names_on(hosted):
    return ["pipeline", "deployment"] if hosted.forge == "gitlab" else list(WORKFLOWS)


@pytest.fixture
def with_workflows(connect_hosted):
    def with_workflows(hosted):
        files = {f".{hosted.forge}/workflows/{file}": text for file, text in WORKFLOWS.items()}
        hosted.commit({".gitlab-ci.yml": PIPELINE} if hosted.forge == "gitlab" else files)
        connect_hosted(hosted)
        build, deployment, *_ = names_on(hosted)
        Repository.objects.update(build_workflow=build, deploy_workflow=deployment, environments="dev, prod")
        return Repository.objects.get()

    return with_workflows


@pytest.fixture
def repository(github, with_workflows):
    return with_workflows(github)


@pytest.fixture
def deploy(repository, maintainer):
    def deploy(**fields):
        given = {"branch": "main", "environment": "dev", "actor": maintainer} | fields
        return start_deployment(repository=repository, **given)

    return deploy


def later(run):
    Job.objects.update(run_after=timezone.now())
    run_jobs()
    run.refresh_from_db()
    return run


def test_a_deployment_and_a_failing_build_are_followed_to_their_ends(hosted, with_workflows, maintainer, client_as):
    repository, client = with_workflows(hosted), client_as(maintainer)
    assert {workflow.file for workflow in forge_for(repository).list_workflows()} == set(names_on(hosted))
    for _ in range(2):
        client.post(f"{BUILDS}/deploy", {"branch": "main", "environment": "DEV"})
    deployment = later(WorkflowRun.objects.get())
    assert (deployment.outcome, bool(re.search("/(runs|pipelines)/", deployment.url))) == ("pending", True)
    assert re.findall("Queued|Running", client.get(f"{BUILDS}/runs").text) == ["Queued"]
    assert hosted.finish_run("success") == {"environment": "dev"}
    assert (later(deployment).outcome, deployment.commit) == ("passed", repository.head_commit)
    entry = AuditEntry.objects.get(action="deployment.started")
    assert (entry.actor, entry.detail) == (maintainer.user.email, f"Deploy main to DEV, at {deployment.commit[:10]}")

    client.post(f"{BUILDS}/start", {"branch": "main"})
    build = later(WorkflowRun.objects.first())
    hosted.finish_run("failure", "make: <b>no rule</b>")
    poll(repository)
    page = client.get(BUILDS).text
    assert ("make: &lt;b&gt;no rule" in page, build.url in page, "every 5s" in page) == (True, True, False)


def test_a_pull_request_is_built_once_when_it_opens_unless_it_is_a_forks(github, repository):
    Repository.objects.update(builds_on_opening=True)
    github.commit({"NOTES": "A fix"}, branch="fix")
    number = github.open_pull_request("fix")
    github.open_from_fork({"NOTES": "Mine"}, by=github.new_account(can_write=False))
    poll(repository)
    poll(repository)
    run = WorkflowRun.objects.get()
    assert (run.pull_request.number, run.branch, len(github.runs)) == (number, "fix", 1)
    github.finish_run()
    expect_webhooks(repository)
    deliver(repository, "workflow_run", {"workflow_run": {"head_sha": run.commit}})
    run_jobs()
    assert WorkflowRun.objects.get().outcome == "passed"


def test_a_run_that_waits_for_approval_says_so_and_is_still_followed(github, deploy, maintainer, client_as):
    run = later(deploy())
    for state, words in [
        ({"status": "completed", "conclusion": "action_required"}, "Action required"),
        ({"status": "in_progress", "conclusion": None}, "Running"),
    ]:
        github.runs[run.forge_id] |= state
        assert (later(run).outcome, words in client_as(maintainer).get(f"{BUILDS}/runs").text) == ("pending", True)


def test_runs_that_the_forge_does_not_name_are_told_apart(github, deploy):
    github.names_its_runs = False
    runs = [deploy(environment="dev"), deploy(environment="prod")]
    run_jobs()
    assert [github.finish_run(result)["environment"] for result in ("success", "failure")] == ["dev", "prod"]
    assert [later(run).outcome for run in runs] == ["passed", "failed"]


def test_a_dispatch_with_no_clear_answer_is_never_sent_again(github, deploy):
    github.script(refusal(502, "Bad gateway"), "POST")
    run = later(deploy())
    assert later(run).outcome == "pending"
    WorkflowRun.objects.update(dispatched_at=timezone.now() - timedelta(minutes=6))
    assert (later(run).outcome, "before you start it again" in run.problem) == ("failed", True)
    assert sum(request.path.endswith("/dispatches") for request in github.requests) == 1


def test_a_refused_dispatch_can_be_sent_again(github, deploy, maintainer, teammate):
    github.script(refusal(403, "API rate limit exceeded", retry_after="60"), "POST")
    github.script(refusal(422, "Required input 'region' not provided"), "POST")
    run = later(deploy())
    assert (run.outcome, run.dispatched_at) == ("pending", None)
    assert (later(run).outcome, "region" in run.problem) == ("failed", True)
    with pytest.raises(Forbidden):
        resume_job(job=run.job, actor=teammate)
    resume_job(job=run.job, actor=maintainer)
    assert (later(run).outcome, run.problem, len(github.runs)) == ("pending", "", 1)


def test_an_unseen_commit_or_a_cancelled_request_is_not_deployed(github, repository, deploy, maintainer):
    moved = deploy(commit=repository.head_commit)
    cancelled = deploy(environment="prod")
    cancel_job(job=cancelled.job, actor=maintainer)
    github.commit({"surprise.py": ""})
    poll(repository)
    assert "has changed since you looked" in later(moved).problem
    assert (later(cancelled).outcome, github.runs) == ("cancelled", {})


def test_who_may_start_what(repository, deploy, teammate, maintainer):
    def build(workflow, actor):
        return start_build(repository=repository, branch="main", workflow=workflow, actor=actor)

    for attempt, error, cause in [
        (lambda: deploy(actor=teammate), Forbidden, "maintainer"),
        (lambda: build("deploy.yml", teammate), InvalidInput, "Use Deploy"),
        (lambda: build("release.yml", teammate), Forbidden, "Only a maintainer"),
        (lambda: build("../x", maintainer), InvalidInput, "These can: build.yml, deploy.yml, release.yml"),
        (lambda: deploy(environment="qa"), InvalidInput, "It has: dev, prod"),
        (lambda: deploy(branch="gone"), InvalidInput, "no branch gone"),
        (lambda: deploy(commit="main"), InvalidInput, "whole id"),
    ]:
        with pytest.raises(error, match=cause):
            attempt()
    assert not WorkflowRun.objects.exists()
    assert build("release.yml", maintainer).workflow == "release.yml"
    repository.forge = "git"
    with pytest.raises(Conflict, match="plain git"):
        build("", teammate)


def test_the_settings_keep_deploying_from_developers(repository, maintainer, client_as):
    client = client_as(maintainer)
    form = {"build_workflow": "release.yml", "deploy_workflow": "deploy.yml", "environments": "dev qa,dev"}
    assert "developers could deploy" in client.post(BUILDS, form | {"build_workflow": "deploy.yml"}).text
    assert "letters, digits" in client.post(BUILDS, form | {"environments": "$(dev)"}).text
    assert client.post(BUILDS, form).status_code == 302
    assert Repository.objects.values_list("build_workflow", "environments").get() == ("release.yml", "dev, qa")


def test_the_api_starts_and_lists_runs(github, repository, api, api_as, maintainer):
    body = {"repository": "shop", "branch": "main", "environment": "dev"}
    assert api.send("POST", "/api/deployments", body).status_code == 403
    assert api_as(maintainer).send("POST", "/api/deployments", body).status_code == 201
    assert api.send("POST", "/api/builds", body).status_code == 201
    run_jobs()
    listed = api.get("/api/workflow-runs?repository=shop")["results"]
    assert [(run["workflow"], bool(run["url"])) for run in listed] == [("build.yml", True), ("deploy.yml", True)]


def test_only_a_maintainer_retries_another_workflow_and_is_named_for_it(
    github, repository, maintainer, teammate, owner
):
    github.script(refusal(422, "Not now"), "POST")
    run = later(start_build(repository=repository, branch="main", workflow="release.yml", actor=maintainer))
    with pytest.raises(Forbidden):
        resume_job(job=run.job, actor=teammate)
    resume_job(job=run.job, actor=owner)
    assert later(run).started_by == owner.user
    named = AuditEntry.objects.filter(action="workflow.started").values_list("actor", flat=True)
    assert list(named) == [owner.user.email, maintainer.user.email]
