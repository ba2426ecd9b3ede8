import pytest

from gitops.forges import forge_for
from gitops.forges.gitea.forge import READ_RUNS
from quad.core.errors import QuadError
from tests.support.forges.gitea import wait_for
from tests.support.forges.webhooks import SECRET, expect_webhooks
from tests.support.jobs import run_jobs


def test_connecting_names_what_is_missing(gitea, gitea_server, connect_hosted):
    with pytest.raises(QuadError, match="lacks the write:repository scope"):
        connect_hosted(gitea, new_token=gitea_server.new_token("read:repository"))
    with pytest.raises(QuadError, match="read:repository"):
        connect_hosted(gitea, new_token=gitea_server.new_token("read:user"))

    reader = gitea_server.new_user()
    gitea.api("PUT", f"/collaborators/{reader}", permission="read")
    with pytest.raises(QuadError, match="lacks an account with write access"):
        connect_hosted(gitea, new_token=gitea_server.new_token("write:repository", user=reader))
    assert gitea.api("GET", "/pulls?state=all") == []

    gitea.api("PATCH", has_pull_requests=False)
    with pytest.raises(QuadError, match="turned off"):
        connect_hosted(gitea)


def test_an_account_that_only_writes_can_still_tell_who_else_does(gitea, gitea_server, connect_hosted):
    bot, writer, reader = gitea.new_account(), gitea.new_account(), gitea.new_account(can_write=False)
    forge = forge_for(connect_hosted(gitea, new_token=gitea_server.new_token("write:repository", user=bot)))
    assert [forge.can_write(name) for name in (writer, "acme", reader)] == [True, True, False]
    assert [lack.needs for lack in forge.shortcomings()] == [
        "the write:issue scope",
        "the read:user scope",
        READ_RUNS.needs,
    ]


def test_a_failed_jobs_log_is_found_from_its_status(gitea, connect_hosted):
    job = "{runs-on: ubuntu-latest, steps: [run: make]}"
    commit = gitea.commit({".gitea/workflows/ci.yml": f"on: push\njobs:\n  lint: {job}\n  test: {job}\n"})
    gitea.finish_run("success", "Tidy")
    gitea.finish_run("failure", "FAILED test_shipping")
    forge = forge_for(connect_hosted(gitea))
    (red,) = wait_for(lambda: [check for check in forge.list_checks(commit) if check.outcome == "failed"])
    assert red.url.startswith(gitea.server.url)
    assert forge.check_log(red.forge_id, red.url) == "FAILED test_shipping\n"
    assert forge.shortcomings() == []


@pytest.mark.slow
@pytest.mark.parametrize("content_type", ["json", "form"])
def test_its_own_webhooks_bring_a_pull_request_to_its_end(
    transactional_db, live_server, gitea, connect_hosted, content_type
):
    def arrives(condition):
        wait_for(lambda: run_jobs() or condition.exists(), seconds=120)

    gitea.commit({"NOTES": "A fix"}, branch="fix")
    repository = connect_hosted(gitea)
    expect_webhooks(repository)
    gitea.add_webhook(f"{live_server.url}/webhooks/acme/shop", SECRET, content_type)
    number = gitea.open_pull_request("fix")
    arrives(repository.pull_requests.filter(number=number))
    gitea.review(number, notes=[("NOTES", 1, "Café & more + 100%")])
    arrives(repository.pull_requests.filter(feedback__body="Café & more + 100%"))
    gitea.set_status(gitea.git("rev-parse", "fix"), "lint", "failure")
    arrives(repository.pull_requests.filter(checks__outcome="failed"))
    gitea.merge(number)
    arrives(repository.pull_requests.filter(state="merged", repository__head_commit=gitea.git("rev-parse", "main")))
    assert not repository.deliveries.filter(job__state="failed").exists()
