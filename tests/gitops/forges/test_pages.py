import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from gitops.models import Repository
from gitops.repositories.health import check_repositories
from quad.accounts.audit import AuditEntry
from tests.support.forges.fixtures import poll
from tests.support.forges.github import refusal
from tests.support.jobs import run_jobs

LIST, PAGE = "/o/acme/pulls", "/o/acme/pulls/shop/1"


@pytest.fixture
def repository(github, connect_hosted):
    github.commit({"NOTES": "A fix\n"}, branch="fix")
    github.open_pull_request("fix", "A <b>fix</b>")
    return connect_hosted(github)


def queries_for(client, url):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    return len(queries)


def test_the_pages_show_checks_reviews_conflicts_and_the_diff(github, repository, viewer, client_as):
    writer, stranger = github.new_account(), github.new_account(can_write=False)
    github.review(1, "No", [("NOTES", 1, "<script>Say more</script>")], by=writer, stance="changes_requested")
    github.review(1, "Just a remark", by=writer)
    github.review(1, by=stranger, stance="approved")
    github.add_check(github.git("rev-parse", "fix"), "unit tests", "failure")
    github.commit({"NOTES": "Another\n"})
    poll(repository)
    client = client_as(viewer)
    for url in (LIST, PAGE):
        page = client.get(url).text
        assert all(words in page for words in ("1 check failed", "Changes requested", "Conflicts", "A &lt;b&gt;fix"))
    assert all(words in page for words in ("unit tests", "1 file changed", "No write access", "A maintainer can merge"))
    assert "<script>Say" not in page
    assert [remark.author for remark in client.get(PAGE).context["file_views"][0].hunks[0][1][0].remarks] == [writer]

    github.review(1, by=writer, stance="approved")
    poll(repository)
    assert "Approved" in client.get(f"{LIST}?q=FIX&repository=shop").text
    assert "No pull request matches" in client.get(f"{LIST}?q=other").text


def test_more_rows_cost_no_more_queries(github, repository, viewer, client_as):
    def add(count):
        for number in range(count):
            github.review(1, "Fine", [("NOTES", 1, "Why?")], stance="approved")
            github.set_status(repository.pull_requests.get(number=1).head_commit, f"check {number}", "success")
            repository.workflow_runs.create(pull_request_id=first, started_by=viewer.user, outcome="passed")
        poll(repository)

    client, first = client_as(viewer), repository.pull_requests.get().pk
    add(1)
    few = [queries_for(client, url) for url in (LIST, PAGE, "/o/acme/code/shop/builds")]
    add(5)
    for number in range(2, 21):
        repository.pull_requests.create(number=number, title="More", opened_by=viewer.user)
    assert [queries_for(client, url) for url in (LIST, PAGE, "/o/acme/code/shop/builds")] == few


def test_a_forks_diff_is_shown_before_and_after_it_is_closed(github, repository, teammate, client_as):
    number = github.open_from_fork({"theirs.py": "x = 1\n"}, by=github.new_account(can_write=False))
    poll(repository)
    client, url = client_as(teammate), f"{LIST}/shop/{number}"
    assert "theirs.py" in client.get(url).text
    github.close(number)
    client.post(f"{url}/refresh")
    run_jobs()
    assert all(words in client.get(url).text for words in ("theirs.py", "without being merged"))


def test_merge_takes_only_the_head_that_was_shown(github, repository, maintainer, client_as, api_as):
    client, api = client_as(maintainer), api_as(maintainer)
    seen = client.get(PAGE).context["pull_request"].head_commit
    pushed = github.commit({"surprise.py": ""}, branch="fix")
    client.post(f"{PAGE}/merge", {"head_commit": seen})
    run_jobs()
    assert "new commits since you looked" in client.get(PAGE).text
    (listed,) = api.get("/api/pull-requests?state=open")["results"]
    assert listed["head_commit"] == pushed
    merged = api.post(
        "/api/pull-requests/merge", repository="shop", number=1, head_commit=pushed, override_reason="Read"
    )
    assert merged["merge_commit"] == github.git("rev-parse", "main")
    assert AuditEntry.objects.get(action="pull_request.merged").detail == f"at {pushed[:10]}: Read"
    assert "surprise.py" in client.get(PAGE).text


def test_doctor_names_each_fault_and_its_remedy(github, repository):
    def findings():
        return [(found.health, f"{found.text} {found.remedy}") for found in check_repositories()]

    assert findings() == [("ok", "acme/shop answers (GitHub), and is followed by polling ")]
    github.grants[github.token].writes = ("contents", "pull_requests")
    Repository.objects.update(deploy_workflow="deploy.yml")
    said = " ".join(text for health, text in findings() if health == "warning")
    assert all(words in said for words in ("write permission for Commit statuses", "deploy.yml is missing"))
    github.script(refusal(429, "Slow down"))
    assert [(health, "rate limit" in text) for health, text in findings()] == [("warning", True)]
    github.grants.clear()
    assert [(health, "Put a new one" in text) for health, text in findings()] == [("problem", True)]
