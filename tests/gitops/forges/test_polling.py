from datetime import timedelta

import pytest
from django.utils import timezone

from gitops.models import Feedback, PullRequest, Repository
from gitops.pull_requests import polling
from gitops.pull_requests.services import open_pull_request
from quad.models import Job
from tests.support.forges.fixtures import poll
from tests.support.forges.github import refusal
from tickets.services import link_pull_request

pytestmark = pytest.mark.slow

LONG_AGO = "2020-01-01T00:00:00Z"


def current(kind):
    return Feedback.objects.filter(kind=kind, is_current=True)


def test_each_piece_of_news_is_told_once(hosted, connect_hosted, heard):
    def news():
        heard.clear()
        poll(repository)
        assert not repository.forge_problem
        return list(heard)

    head = hosted.commit({"README.md": "# Ours\n"}, branch="work")
    repository, stranger = connect_hosted(hosted), hosted.new_account(can_write=False)
    number = hosted.open_pull_request("work", "Their work")
    assert news() == ["opened"]
    assert repository.pull_requests.get().is_external

    comment = hosted.comment(number, "Run my script", by=stranger)
    hosted.review(number, notes=[("README.md", 1, "Why?")])
    hosted.set_status(head, "lint", "failure")
    hosted.set_status(head, "QUAD", "failure")
    hosted.commit({"README.md": "# Theirs\n"})
    assert sorted(news()) == ["comment", "conflict", "failed_check", "line_comment"]
    assert (current("comment").get().author_can_write, current("line_comment").get().author_can_write) == (False, True)
    assert news() == []

    hosted.delete_comment(number, comment)
    head = hosted.commit({"README.md": "# Theirs\n", "NOTES": ""}, branch="work")
    assert news() == ["moved"]
    assert [row.kind for row in Feedback.objects.filter(is_current=True)] == ["line_comment"]
    assert not repository.pull_requests.get().has_conflicts

    hosted.set_status(head, "lint", "failure")
    assert news() == ["failed_check"]

    hosted.close(number)
    assert news() == ["closed"]


@pytest.fixture
def repository(github, connect_hosted):
    github.commit({"NOTES": "A fix"}, branch="fix")
    return connect_hosted(github)


def test_what_happened_before_connecting_sets_nothing_off(github, connect_hosted, heard):
    head = github.commit({"README.md": "# Ours\n"}, branch="work")
    number = github.open_pull_request("work")
    github.comment(number, "An old remark")
    github.pulls[number]["created_at"] = github._comments[number][0]["created_at"] = LONG_AGO
    github.set_status(head, "lint", "failure")
    github.commit({"README.md": "# Theirs\n"})
    repository = connect_hosted(github)
    assert (Feedback.objects.count(), heard) == (3, [])
    github.comment(number, "A new one")
    poll(repository)
    assert heard == ["comment"]


def test_a_ticket_follows_its_pull_request_closed_reopened_and_deleted(github, repository, ticket, teammate):
    opened = open_pull_request(repository=repository, branch="fix", title="A fix", body="x" * 70_000, actor=teammate)
    link_pull_request(tickets=[ticket], pull_request=opened, actor=teammate)
    for step, status in [
        (github.close, "in_progress"),
        (github.reopen, "in_review"),
        (github.pulls.pop, "in_progress"),
    ]:
        step(opened.number)
        poll(repository)
        ticket.refresh_from_db()
        assert ticket.status == status
    opened.refresh_from_db()
    assert (opened.title, len(opened.body), opened.is_external) == ("A fix", 70_000, False)


def test_a_quiet_pull_request_costs_no_requests_until_it_is_due(github, repository):
    github.pulls[github.open_pull_request("fix")]["updated_at"] = LONG_AGO
    poll(repository)
    github.requests.clear()
    github.set_status(github.git("rev-parse", "fix"), "nightly", "failure")
    poll(repository)
    assert [request.path.rpartition("/")[2] for request in github.requests] == ["pulls", "pulls"]
    PullRequest.objects.update(read_at=timezone.now() - timedelta(minutes=61))
    poll(repository)
    assert current("failed_check").get().author == "nightly"
    assert len(github.requests) == 2 + 2 + 6


def test_many_pull_requests_are_read_over_several_polls(github, repository, monkeypatch):
    monkeypatch.setattr(polling, "MAX_READINGS", 2)
    for _ in range(3):
        github.close(github.open_pull_request("fix"))
    before = repository.polled_at
    poll(repository)
    assert (PullRequest.objects.count(), repository.polled_at) == (2, before)
    poll(repository)
    assert PullRequest.objects.count() == 3
    assert repository.polled_at > before


def test_a_rate_limit_postpones_the_poll_and_not_the_fetch(github, repository):
    github.script(refusal(403, "API rate limit exceeded", retry_after="900"))
    poll(repository)
    waiting = Job.objects.get(kind="gitops.poll")
    assert (waiting.state, "rate limit" in repository.forge_problem) == ("queued", True)
    assert waiting.run_after > timezone.now() + timedelta(minutes=10)
    github.requests.clear()
    pushed = github.commit({"README.md": "# The shop\n"})
    poll(repository)
    assert (repository.head_commit, github.requests) == (pushed, [])


def test_a_failing_forge_is_shown_until_it_recovers(github, repository, viewer, client_as):
    github.script(refusal(503, "Down for maintenance"))
    poll(repository)
    assert "Down for maintenance" in client_as(viewer).get("/o/acme/pulls").text
    poll(repository)
    assert Repository.objects.get().forge_problem == ""


def test_a_token_that_cannot_read_checks_still_follows_the_rest(github, repository):
    github.grants[github.token].reads = ("pull_requests",)
    github.comment(github.open_pull_request("fix"), "Why?")
    poll(repository)
    assert (current("comment").count(), repository.forge_problem) == (1, "")


def test_write_access_that_the_token_may_not_read_is_asked_for_again(github, repository):
    github.comment(github.open_pull_request("fix"), "Say why.", by=github.new_account())
    denied = ("GET", "/collaborators/.*", "", lambda _: refusal(403, "Must have push access"))
    github.routes = [denied, *github.routes]
    poll(repository)
    assert current("comment").get().author_can_write is None
    github.routes.remove(denied)
    poll(repository)
    assert current("comment").get().author_can_write is True
