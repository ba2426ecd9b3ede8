"""What only GitLab does, against its stand-in."""

import base64
import hmac
import json
import subprocess
import sys
import time
import uuid

import pytest

from gitops.forges import Denied, ForgeError, LineNote, forge_for
from gitops.forges.descriptions import own_part
from gitops.forges.gitlab.text import defused, restored
from gitops.forges.webhooks import Hint
from gitops.mirrors.mirror import Identity
from gitops.models import Delivery, Outcome, Repository
from gitops.pull_requests.services import open_pull_request
from gitops.workflows.services import start_deployment, startable_workflows
from quad.core.errors import Conflict, QuadError
from tests.support.forges.fixtures import poll
from tests.support.forges.gitlab_shapes import PROJECT, refusal
from tests.support.forges.webhooks import SECRET, expect_webhooks, gitlab_event
from tests.support.jobs import run_jobs
from tests.support.remotes import BUG, FIX, SHOP

pytestmark = pytest.mark.slow

MAINTAINER = Identity("Maintainer", "maintainer@example.com")
SHIPPING, WEBHOOK = "shop/shipping.py", "/webhooks/acme/shop"
KEY = bytes(range(32))


@pytest.fixture
def head(gitlab):
    return gitlab.commit({SHIPPING: SHOP[SHIPPING].replace(BUG, FIX)}, branch="fix")


@pytest.fixture
def repository(gitlab, head, connect_hosted):
    return connect_hosted(gitlab)


@pytest.fixture
def forge(repository):
    return forge_for(repository)


def test_connecting_names_what_is_missing(gitlab, head, connect_hosted, owner, client_as):
    reporter, developer = gitlab.new_account(can_write=False), gitlab.new_account()
    for token, cause in [
        (gitlab.new_token(scope="read_api"), "lacks the api scope"),
        (gitlab.new_token(reporter), "lacks the Developer role"),
    ]:
        with pytest.raises(QuadError, match=cause):
            connect_hosted(gitlab, new_token=token)
    assert not gitlab.merge_requests

    form = {"name": "shop", "project_key": "SHOP", "url": gitlab.url, "forge": "gitlab"}
    page = client_as(owner).post("/o/acme/connect", form | {"new_token": gitlab.new_token(developer)}, follow=True)
    assert "QUAD cannot merge into main or deploy it. That needs a token with GitLab" in page.text
    run_jobs()
    forge = forge_for(Repository.objects.get())
    with pytest.raises(Conflict, match="will not merge !1: main is protected"):
        forge.merge(gitlab.open_pull_request("fix"), head, MAINTAINER, onto=gitlab.git("rev-parse", "main"))
    with pytest.raises(ForgeError, match="source_branch does not exist"):
        forge.create_pull_request("gone", "Nothing", "")

    gitlab.settings["merge_requests_access_level"] = "disabled"
    with pytest.raises(QuadError, match="turned off"):
        forge_for(Repository.objects.get()).check()


def test_no_text_runs_a_quick_action(gitlab, repository, forge, head, teammate):
    text = "/merge\nFine.\r\n/CLOSE now\n```\n/approve\n```\n/usr/bin/env\n\\/label\n\u2060/assign"
    for _ in range(2):
        opened = open_pull_request(repository=repository, branch="fix", title="A fix", body=text, actor=teammate)
    forge.comment(1, f"{text}\n/mer\rge\n\r/merge")
    forge.post_review(1, head, text, [LineNote(SHIPPING, 6, text)])
    forge.comment_on_issue(gitlab.open_issue("A bug"), text)
    poll(repository)
    forge.reply(opened.feedback.get(kind="line_comment"), text)

    assert gitlab.quick_actions == []
    as_read = text.replace("\r", "")
    assert own_part(forge.get_pull_request(1).body) == restored(defused(text)) == as_read
    assert [comment.body for comment in forge.list_comments(1)] == [as_read]
    assert "\n/usr/bin/env\n" in gitlab.comments(1)[0]
    gitlab.comment(1, text)
    assert gitlab.quick_actions == ["merge", "CLOSE", "approve"]


def test_notes_are_placed_on_any_line_of_the_diff_and_only_once(gitlab, forge):
    moved = {SHIPPING: None, "shop/delivery.py": "# Rates\n" + SHOP[SHIPPING].replace(BUG, FIX)}
    head, path = gitlab.commit(moved, branch="moved"), "shop/delivery.py"
    number = gitlab.open_pull_request("moved")
    notes = [LineNote(path, 7, "Added"), LineNote(path, 6, "Kept"), LineNote(path, 6, "Gone", "old")]
    forge.post_review(number, head, "", notes[:1])  # As a try that broke off.
    forge.post_review(number, head, "Summary", [*notes, LineNote("README.md", 1, "Outside")])

    places = [one["notes"][0].get("position") for one in gitlab.discussions[number]]
    assert [(one.get("old_line"), one.get("new_line")) for one in places[:3]] == [(None, 7), (5, 6), (6, None)]
    assert {one["old_path"] for one in places[:3]} == {SHIPPING}
    assert forge.list_feedback(number)[-1].body == "Summary\n\n`README.md:1`\nOutside"


def test_verdicts_are_read_from_system_notes_and_what_is_confidential_is_not_read(gitlab, repository, forge):
    number, rita = gitlab.open_pull_request("fix"), gitlab.new_account()
    gitlab.comment(number, "approved this merge request", by=rita)
    gitlab.comment(number, "Between us", by=rita, internal=True)
    gitlab.comment(number, "added 1 commit", system=True)
    gitlab.review(number, by=rita, stance="approved")
    assert [(one.kind, one.stance) for one in forge.list_feedback(number)] == [("comment", ""), ("review", "approved")]
    gitlab.comment(number, f"reset approvals from @{rita} by pushing to the branch", system=True)
    assert forge.list_feedback(number)[-1].stance == "dismissed"

    secret = gitlab.open_issue("A vulnerability", confidential=True)
    assert forge.list_issues() == []
    with pytest.raises(Denied, match="confidential"):
        forge.get_issue(secret)


def test_checks_are_the_latest_jobs_with_their_logs(gitlab, forge, head):
    number = gitlab.open_pull_request("fix")
    gitlab.add_check(head, "lint", "failure")
    gitlab.add_pipeline(head, "refs/merge-requests/1/head", "merge_request_event")
    gitlab.add_check(head, "lint", "success")
    gitlab.add_check(head, "test", "failure", f"FAILED with {gitlab.token}")
    gitlab.add_check(head, "audit", "failure", allow_failure=True)
    gitlab.add_check(head, "release", "manual")
    parent, child = max(gitlab.pipelines), gitlab.add_pipeline(head, source="parent_pipeline")
    gitlab.add_check(head, "inner", "failure", "It broke inside", pipeline=child)
    gitlab.add_check(head, "trigger", "failure", pipeline=parent, child=child)

    checks = {check.name: check for check in forge.list_checks(head, number)}
    assert {name: check.outcome for name, check in checks.items()} == {
        "lint": "passed",
        "test": "failed",
        "audit": "skipped",
        "release": "blocked",
        "trigger": "failed",
    }
    assert "/-/jobs/" in checks["test"].url
    assert forge.check_log(checks["test"].forge_id).startswith("Executing\nFAILED with [secret")
    assert forge.check_log(checks["trigger"].forge_id) == "Executing\nIt broke inside\n"

    merged = gitlab.git("commit-tree", "fix^{tree}", "-p", "main", "-p", head, "-m", "Merged result")
    gitlab.add_pipeline(merged, "refs/merge-requests/1/merge", "merge_request_event")
    gitlab.add_check(merged, "together", "failure")
    assert "together" in [check.name for check in forge.list_checks(head, number)]
    assert forge.list_checks(gitlab.commit({"NOTES": "More"}, branch="fix"), number) == []


def test_the_verdict_joins_the_pipeline_and_a_merge_waits_for_it(gitlab, forge, head, monkeypatch):
    monkeypatch.setattr("gitops.forges.hosted.forge.MERGEABILITY_PAUSES", (0, 0, 0))
    number, base = gitlab.open_pull_request("fix"), gitlab.git("rev-parse", "main")
    gitlab.require_a_pipeline()
    for _ in range(2):
        forge.post_status(head, Outcome.PENDING, "Running the tests")
    with pytest.raises(Conflict, match="its pipeline is still running"):
        forge.merge(number, head, MAINTAINER, onto=base)

    tests = gitlab.add_pipeline(head, "fix")
    gitlab.add_check(head, "test", "success")
    deployment = gitlab.add_pipeline(head, "fix", "api")
    forge.post_status(head, Outcome.SKIPPED, "Not run")
    assert [forge.get_run(one).outcome for one in gitlab.pipelines] == ["skipped", "passed", "pending"]
    gitlab.knows_skipped = False
    forge.post_status(head, Outcome.SKIPPED, "Not run")
    assert forge.get_run(tests).outcome == "cancelled"

    forge.post_status(head, Outcome.PASSED, "Verified")
    del gitlab.pipelines[deployment]
    gitlab.undecided_readings = 1
    gitlab.script(refusal(409, "SHA does not match HEAD of source branch"), "PUT")
    with pytest.raises(Conflict, match="!1 has new commits"):
        forge.merge(number, head, MAINTAINER, onto=base)
    assert forge.merge(number, head, MAINTAINER, onto=base).merge_commit == gitlab.git("rev-parse", "main")


def test_the_verdict_starts_no_pipeline_beside_the_projects_own(gitlab, repository, forge, monkeypatch):
    monkeypatch.setattr("gitops.forges.gitlab.pipelines.PIPELINE_PAUSES", (0,))
    head = gitlab.commit({".gitlab-ci.yml": "test: {script: make}\n"}, branch="fix")
    gitlab.open_pull_request("fix")
    poll(repository)
    forge.post_status(head, Outcome.PENDING, "Running the tests")
    assert not gitlab.pipelines

    merged = gitlab.git("commit-tree", "fix^{tree}", "-p", "main", "-p", head, "-m", "Merged result")
    gitlab.add_pipeline(merged, "refs/merge-requests/1/merge", "merge_request_event")
    gitlab.add_check(merged, "test", "failure")
    forge.post_status(head, Outcome.PASSED, "Verified")
    assert gitlab.statuses(merged)["QUAD"] == ("success", "Verified")
    assert (len(gitlab.pipelines), gitlab.pull_request(1)["head_pipeline"]["status"]) == (1, "failed")


@pytest.mark.parametrize("ci", ["file", "file elsewhere", "another service"])
def test_the_verdict_never_stands_in_for_a_required_pipeline(gitlab, repository, head, ci):
    if ci == "file":
        gitlab.commit({".gitlab-ci.yml": "test: {script: make}\n"})  # The merge request lacks it.
    elif ci == "file elsewhere":
        gitlab.settings["ci_config_path"] = "shop.yml@acme/pipelines"
    else:
        gitlab.set_status(repository.head_commit, "jenkins", "success")
    gitlab.require_a_pipeline()
    number = gitlab.open_pull_request("fix")
    poll(repository)
    forge = forge_for(repository)

    def readiness_after(outcome):
        forge.post_status(head, outcome, "The verdict")
        return gitlab.pull_request(number)["detailed_merge_status"]

    assert readiness_after(Outcome.PASSED) == "ci_must_pass"
    gitlab.add_pipeline(head, "fix")  # With no jobs, as for [skip ci] or an invalid file.
    forge.post_status(head, Outcome.PASSED, "Verified")
    assert gitlab.statuses(head) == {}
    assert [readiness_after(outcome) for outcome in (Outcome.FAILED, Outcome.PASSED)] == ["ci_must_pass"] * 2
    assert gitlab.statuses(head)["QUAD"] == ("canceled", "The project's pipeline has not run. The verdict")

    gitlab.add_pipeline(head, "fix")
    gitlab.add_check(head, "test", "success")
    assert [check.name for check in forge.list_checks(head, number)] == ["test"]
    assert [readiness_after(outcome) for outcome in (Outcome.FAILED, Outcome.PASSED)] == ["ci_must_pass", "mergeable"]


def test_with_no_other_checks_the_verdict_decides_and_a_fork_gets_one_too(gitlab, repository, forge):
    gitlab.require_a_pipeline()
    number = gitlab.open_from_fork({"NOTES": "Mine"}, by=gitlab.new_account())
    poll(repository)
    for outcome, state in ((Outcome.SKIPPED, "canceled"), (Outcome.PASSED, "success")):
        forge.post_status(gitlab.pull_request(number)["sha"], outcome, "The verdict")
        assert gitlab.pull_request(number)["head_pipeline"]["status"] == state


def test_a_deployment_needs_a_pipeline_that_takes_its_environment(gitlab, repository, maintainer):
    gitlab.commit({".gitlab-ci.yml": "test: {script: !reference [.make, script]}\n"}, branch="fix")
    gitlab.commit({".gitlab-ci.yml": "deploy: {script: ./deploy $QUAD_ENVIRONMENT}\n"})
    Repository.objects.update(deploy_workflow="deployment")
    poll(repository)
    assert startable_workflows(repository) == ["pipeline", "deployment"]
    refused, started = (
        start_deployment(repository=repository, branch=branch, environment="dev", actor=maintainer)
        for branch in ("fix", "main")
    )
    run_jobs()
    refused.refresh_from_db()
    assert (refused.outcome, "nothing would be deployed" in refused.problem) == ("failed", True)
    assert (gitlab.finish_run(), len(gitlab.pipelines)) == ({"QUAD_ENVIRONMENT": "dev"}, 1)
    poll(repository)
    started.refresh_from_db()
    assert started.outcome == "passed"

    gitlab.commit({".gitlab-ci.yml": "spec: {inputs: {environment: {default: none}}}\n---\ngo: {script: make}\n"})
    poll(repository)
    gitlab.version = "17.3.2"
    with pytest.raises(ForgeError, match="may ignore a pipeline's inputs"):
        forge_for(repository).dispatch("deployment", "main", {"environment": "dev"})


def test_each_event_says_what_to_read_again(gitlab, repository, head):
    expect_webhooks(repository)
    gitlab.open_pull_request("fix")
    for kind, payload, hint in [
        ("push", {"ref": "refs/heads/a/b"}, Hint(branch="a/b")),
        ("tag_push", {"ref": "refs/tags/v1"}, None),
        ("merge_request", {"object_attributes": {"iid": 1, "action": "merge"}}, Hint(number=1, has_ended=True)),
        ("note", {"merge_request": {"iid": 1}}, Hint(number=1)),
        ("note", {"issue": {"iid": 1}}, Hint(has_issue_news=True)),
        ("note", {"commit": {"id": head}}, None),
        ("issue", {"object_attributes": {"iid": 1, "action": "update"}}, Hint(has_issue_news=True)),
        ("pipeline", {"object_attributes": {"sha": head}, "merge_request": None}, Hint(commit=head, has_run_news=True)),
        ("build", {"sha": "--all"}, None),
        ("push", {"ref": "refs/heads/main", "project": {"path_with_namespace": "acme/shop"}}, None),
    ]:
        assert gitlab_event(repository, kind, payload).status_code == (202 if hint else 200)
        assert Hint(**Delivery.objects.first().hint) == (hint or Hint())
    run_jobs()
    assert str(repository.pull_requests.get()) == "shop !1"
    assert not Delivery.objects.filter(job__state="failed").exists()


def test_a_webhook_needs_the_secret_or_a_fresh_signature(repository, client, maintainer, client_as):
    body = json.dumps({"object_kind": "push", "ref": "refs/heads/main", "project": {"path_with_namespace": PROJECT}})

    def answer(headers, body=body):
        response = client.post(WEBHOOK, body, "application/json", headers=headers)
        return response.json()["data"]["delivery"] if response.status_code < 400 else response.status_code

    def signed(key=KEY, age=0):
        name, sent_at = str(uuid.uuid4()), int(time.time()) - age
        signature = base64.b64encode(hmac.digest(key, f"{name}.{sent_at}.{body}".encode(), "sha256")).decode()
        return {"webhook-id": name, "webhook-timestamp": str(sent_at), "webhook-signature": f"v1,old v1,{signature}"}

    assert answer({"X-Gitlab-Token": ""}) == 401
    expect_webhooks(repository)
    given = {"X-Gitlab-Token": SECRET, "Idempotency-Key": "one"}
    assert [answer(headers) for headers in ({}, {"X-Gitlab-Token": "é"}, given, given)] == [
        401,
        401,
        "queued",
        "repeated",
    ]
    assert answer(given, "[]") == 400

    page, settings = client_as(maintainer), "/o/acme/code/shop/webhook"
    assert "not a signing token" in page.post(settings, {"signing_token": "whsec_short"}).text
    token = f"whsec_{base64.b64encode(KEY).decode()}"
    assert token not in page.post(settings, {"signing_token": token}, follow=True).text
    fresh = signed()
    assert [answer(fresh), answer(fresh)] == ["queued", "repeated"]
    refused = [answer(given), answer(signed(b"another")), answer(signed(age=600)), answer(signed(), body + " ")]
    assert refused == [401] * 4


def test_the_library_is_loaded_only_for_a_request():
    code = "import django, sys; django.setup(); import gitops.forges.gitlab.forge; sys.exit('gitlab' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
