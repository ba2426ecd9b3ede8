"""An approval that meets an outage of the git host is finished when that is back."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from gitops.models import PullRequest
from quad.models import Job, Notification
from tests.support.forges.fixtures import connect_hosted, github, poll  # noqa: F401
from tests.support.forges.github import refusal
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE

BRANCH = "feature/SHOP-1-fifty-ships-free"


@pytest.fixture
def repository(connect_hosted, github):  # noqa: F811
    return connect_hosted(github)


@pytest.fixture
def outage(github, monkeypatch):  # noqa: F811
    """Requests for which `is_down` holds get a 503. With `is_done_anyway`, only the answer is lost."""
    answer = github.answer

    def outage(is_down, is_done_anyway=False):
        def failing(request):
            if not is_down(request):
                return answer(request)
            if is_done_anyway:
                answer(request)
            return refusal(503, "Service Unavailable")

        monkeypatch.setattr(github, "answer", failing)

    return outage


def wait():
    Job.objects.update(run_after=timezone.now())
    run_jobs()


def heard_by(member):
    return list(
        Notification.objects.filter(member=member).exclude(text__startswith="Ready").values_list("text", flat=True)
    )


@pytest.mark.parametrize("down", ["/api/", "/git-receive-pack", "/"], ids=["the API", "pushing", "everything"])
def test_it_is_finished_once_and_people_are_told(api_as, change, outage, request, maintainer, teammate, look_at, down):
    host = request.getfixturevalue("github")
    outage(lambda asked: down in asked.path)

    error = api_as(maintainer).refusal(502, APPROVE, message_id=change.pk, create_pr=True, pull_request_body="Mine.")
    wait()
    assert (error["will_retry"], PullRequest.objects.count()) == (True, 0)
    assert "once GitHub is back" in look_at(change)
    assert [len(heard_by(member)) for member in (maintainer, teammate)] == [1, 1]

    outage(lambda asked: False)
    wait()

    assert (host.git("rev-list", "--count", f"main..{BRANCH}"), len(host.pulls)) == ("1", 1)
    assert PullRequest.objects.get().body.startswith("Mine.")
    assert change.tickets.get().status == "in_review"
    assert all("pull request #1, now that GitHub is back" in heard_by(member)[0] for member in (maintainer, teammate))


def test_a_pull_request_that_a_poll_found_first_is_still_quads(api, change, outage, repository, maintainer):
    has_begun = []

    def is_down(asked):
        if asked.verb == "POST" and asked.path.endswith("/pulls"):
            has_begun.append(True)
        return bool(has_begun)

    outage(is_down, is_done_anyway=True)
    api.refusal(502, APPROVE, message_id=change.pk, create_pr=True)
    outage(lambda asked: False)
    poll(repository)
    assert PullRequest.objects.get().is_external

    wait()

    opened = PullRequest.objects.get()
    assert (opened.is_external, opened.tickets.get().status) == (False, "in_review")
    assert heard_by(maintainer) == ["shop #1 needs a maintainer to merge it: SHOP-1: Fifty ships free"]


def test_those_who_were_told_to_wait_hear_of_a_refusal(api_as, change, outage, request, maintainer, teammate):
    outage(lambda asked: "/api/" in asked.path)
    api_as(maintainer).refusal(502, APPROVE, message_id=change.pk, create_pr=True)
    outage(lambda asked: False)
    request.getfixturevalue("github").script(refusal(403, "Not for this token"))

    wait()

    assert "is unfinished." in heard_by(teammate)[0]


def test_quad_gives_up_after_three_days_and_does_not_wait_for_a_refusal(api, change, outage, request, teammate):
    outage(lambda asked: "/api/" in asked.path)
    api.refusal(502, APPROVE, message_id=change.pk, create_pr=True)
    Job.objects.update(created_at=F("created_at") - timedelta(days=4))
    wait()
    assert "stopped waiting for GitHub" in heard_by(teammate)[0]

    outage(lambda asked: False)
    request.getfixturevalue("github").script(refusal(403, "Not for this token"))
    assert "will_retry" not in api.refusal(502, APPROVE, message_id=change.pk, create_pr=True)
    assert not Job.objects.filter(kind="agents.approve", state="queued").exists()
