"""The whole way, against a real Gitea."""

import pytest

from agents.pull_requests.policies import set_policy
from gitops.models import Change, PullRequest
from gitops.tasks import sync_every_repository
from quad.models import Job
from quality.suites.services import configure_suites
from tests.agents.loop.shop import FILES, GREEN, SUITE, check, edit
from tests.support.forges.gitea import wait_for
from tests.support.forges.webhooks import SECRET, expect_webhooks
from tests.support.jobs import result_of, run_jobs
from tests.support.remotes import FIX
from tests.support.replies import APPROVE, IMPLEMENT, create
from tickets.importing.services import follow_issues
from tickets.models import Ticket

PATIENCE_SECONDS = 300
NO_NEGATIVES = f"    if total < 0:\n        return 0\n{FIX}"


@pytest.mark.parametrize("way", ["webhook", pytest.param("polling", marks=pytest.mark.slow)])
def test_an_issue_becomes_a_merged_pull_request_and_a_closed_ticket(
    way, live_server, gitea_server, connect_hosted, tmp_path, api, model, owner, maintainer, client_as
):
    gitea = gitea_server.host(tmp_path / "gitea", FILES)
    repository, reviewer = connect_hosted(gitea), gitea.new_account()
    configure_suites(repository, [SUITE])
    set_policy(repository=repository, actor=owner, prepares_follow_ups=True, reviews="writers")
    result_of(follow_issues(repository=repository, actor=maintainer))
    if way == "webhook":
        expect_webhooks(repository)
        gitea.add_webhook(f"{live_server.url}/webhooks/acme/shop", SECRET)
    repository.refresh_from_db()
    polled_at = repository.polled_at

    def until(condition):
        def ctx():
            if way == "polling":
                sync_every_repository()
            run_jobs()
            assert not list(Job.objects.filter(state="failed").values_list("title", "error"))
            return condition()

        return wait_for(ctx, PATIENCE_SECONDS)

    issue = gitea.open_issue("Fifty ships free", "shipping_cost(50) in shop/shipping.py returns 5. It should return 0.")
    ticket = until(Ticket.objects.first)

    finding = {"path": "shop/shipping.py", "line": 5, "severity": "low", "message": "It has no docstring."}
    model.reply("review", {"summary": "It makes fifty free.", "findings": [finding]})
    model.reply("implement", GREEN)
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    pull_request = PullRequest.objects.get()
    number, first_commit = pull_request.number, pull_request.head_commit
    until(lambda: pull_request.feedback.filter(is_own=True, kind="line_comment").exists())
    assert gitea.statuses(first_commit)["QUAD"] == ("success", "Verified: 2 of 2 passing")
    assert pull_request.forge_url in gitea.comments(issue)[0]
    assert not pull_request.follow_ups.exists()

    model.reply("fix", edit(FIX, NO_NEGATIVES, create("tests/test_refund.py", check("refund", -1, 0))))
    gitea.review(number, notes=[("shop/shipping.py", 6, "A refund should cost nothing.")], by=reviewer)
    change = until(Change.objects.filter(state="proposed").first)
    assert "A refund should cost nothing." in model.calls_to("fix")[0].prompt
    assert gitea.git("rev-parse", pull_request.head_branch) == first_commit

    commit = api.post(APPROVE, message_id=change.pk)["commit_sha"]
    until(lambda: gitea.statuses(commit).get("QUAD") == ("success", "Verified: 3 of 3 passing"))
    reply = until(pull_request.feedback.filter(body__startswith=f"Pushed {commit}").first)
    assert reply.thread == pull_request.feedback.get(author=reviewer, kind="line_comment").thread
    assert gitea.git("rev-parse", f"{commit}^") == first_commit

    if way == "webhook":
        gitea.merge(number)
    else:
        wait_for(lambda: gitea.pull_request(number)["mergeable"])
        client_as(maintainer).post(f"{pull_request.get_absolute_url()}/merge", {"head_commit": commit})
    until(Ticket.objects.filter(status="done").exists)

    assert NO_NEGATIVES in gitea.git("show", "main:shop/shipping.py")
    assert (PullRequest.objects.get().state, pull_request.follow_ups.count()) == ("merged", 1)
    repository.refresh_from_db()
    assert (repository.polled_at == polled_at) == repository.deliveries.exists() == (way == "webhook")
