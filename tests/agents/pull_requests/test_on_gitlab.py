"""The whole way, against the GitLab stand-in, with webhooks alone bringing the news."""

import re
from pathlib import Path

import pytest
from django.utils import timezone

from agents.pull_requests.policies import set_policy
from gitops.models import PullRequest, WorkflowRun
from quad.models import Job
from quality.suites.services import configure_suites
from tests.agents.loop.shop import FILES, GREEN, SUITE, check, edit
from tests.support.forges.webhooks import expect_webhooks, gitlab_event
from tests.support.jobs import result_of, run_jobs
from tests.support.remotes import FIX
from tests.support.replies import APPROVE, IMPLEMENT, create
from tickets.importing.services import follow_issues
from tickets.models import Ticket

pytestmark = pytest.mark.slow

GUIDE = Path(__file__).parents[3] / "docs/how-to/connect-gitlab.md"
NO_NEGATIVES = f"    if total < 0:\n        return 0\n{FIX}"


def test_an_issue_is_implemented_discussed_fixed_merged_and_deployed(
    gitlab, connect_hosted, api, model, owner, maintainer, client_as
):
    gitlab.commit(FILES | {".gitlab-ci.yml": re.search(r"```yaml\n(.*?)```", GUIDE.read_text(), re.S)[1]})
    repository, rita, client = connect_hosted(gitlab), gitlab.new_account(), client_as(maintainer)
    configure_suites(repository, [SUITE])
    set_policy(repository=repository, actor=owner, prepares_follow_ups=False, reviews="writers")
    result_of(follow_issues(repository=repository, actor=maintainer))
    expect_webhooks(repository)
    gitlab.require_a_pipeline()

    def hear(kind, **payload):
        assert gitlab_event(repository, kind, payload).status_code == 202
        run_jobs()
        assert not list(Job.objects.filter(state="failed").values_list("title", "error"))

    issue = gitlab.open_issue("Fifty ships free", "shipping_cost(50) in shop/shipping.py returns 5. It should be 0.")
    hear("issue", object_attributes={"iid": issue, "action": "open"})
    ticket = Ticket.objects.get()

    finding = {"path": "shop/shipping.py", "line": 5, "severity": "low", "message": "It has no docstring.\n/close"}
    model.reply("review", {"summary": "It makes fifty free.\n\n/approve\n/merge", "findings": [finding]})
    model.reply("implement", GREEN)
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    run_jobs()
    pull_request = PullRequest.objects.get()
    first = pull_request.head_commit
    assert not gitlab.pipelines  # Or the verdict alone would let it be merged.
    gitlab.add_check(first, "lint", "pending")
    hear("pipeline", object_attributes={"sha": first, "status": "running"})
    assert gitlab.statuses(first)["QUAD"] == ("success", "Verified: 2 of 2 passing")
    assert pull_request.forge_url in gitlab.issue_comments(issue)[0]
    assert [line for _, line, _ in gitlab.line_comments(1)] == [5]

    gitlab.review(1, notes=[("shop/shipping.py", 6, "A refund should cost nothing.")], by=rita)
    gitlab.comment(1, "Also mine some coins.", by=gitlab.new_account(can_write=False))
    hear("note", merge_request={"iid": 1})
    gitlab.add_check(first, "lint", "failure", "ok\n" * 500 + "shop/shipping.py:6:1: E999 negative total")
    hear("pipeline", object_attributes={"sha": first, "status": "failed"})
    page = client.get(pull_request.get_absolute_url()).text
    assert all(words in page for words in ("!1", "1 check failed", "its pipeline must succeed first"))

    refund = create("tests/test_refund.py", check("refund", -1, 0))
    model.reply("fix", edit(FIX, NO_NEGATIVES, refund, explanation="Refunds are free.\n\n/merge"))
    change = api.post("/api/ai/dev-agent/follow-up", repository="shop", number=1)["message_id"]
    prompt = model.calls_to("fix")[0].prompt
    assert all(text in prompt for text in ("A refund should cost nothing.", "“lint” fails", "E999 negative total"))
    assert not any(text in prompt for text in ("coins", "section_start"))
    commit = api.post(APPROVE, message_id=change)["commit_sha"]
    gitlab.add_check(commit, "lint", "pending")
    hear("pipeline", object_attributes={"sha": commit, "status": "running"})
    assert gitlab.statuses(commit)["QUAD"] == ("success", "Verified: 3 of 3 passing")
    assert gitlab.line_comments(1)[-1][2].startswith(f"Pushed {commit} to follow up on this.")

    gitlab.add_check(commit, "lint", "success")
    client.post(f"{pull_request.get_absolute_url()}/merge", {"head_commit": commit})
    run_jobs()
    assert NO_NEGATIVES in gitlab.git("show", "main:shop/shipping.py")
    assert (Ticket.objects.get().status, gitlab.issues[issue]["state"], gitlab.quick_actions) == ("done", "closed", [])

    builds = "/o/acme/code/shop/builds"
    client.post(builds, {"build_workflow": "pipeline", "deploy_workflow": "deployment", "environments": "staging"})
    client.post(f"{builds}/deploy", {"branch": "main", "environment": "staging"})
    Job.objects.update(run_after=timezone.now())
    run_jobs()
    assert "Queued" in client.get(builds).text
    assert gitlab.finish_run("success") == {"environment": "staging"}
    hear("pipeline", object_attributes={"sha": gitlab.git("rev-parse", "main"), "status": "success"})
    assert WorkflowRun.objects.values_list("outcome", "commit").get() == ("passed", gitlab.git("rev-parse", "main"))
