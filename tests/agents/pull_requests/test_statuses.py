"""However a verdict's job ends, its commit status does not stay pending."""

import pytest
from django.utils import timezone

from gitops.repositories.jobs import start_sync
from quad.jobs.services import cancel_job
from quad.models import Job
from quality.review.pull_requests import tasks as verdicts
from quality.review.pull_requests import verification
from tests.support.forges.github import refusal
from tests.support.jobs import finish, result_of, run_jobs

pytestmark = pytest.mark.slow

LIMIT = refusal(403, "API rate limit exceeded", retry_after="60")


@pytest.fixture
def repository(connect_hosted, github):
    return connect_hosted(github)


@pytest.fixture
def status(github, pull_request):
    commit = pull_request.head_commit
    return lambda: github.statuses(commit)["QUAD"][0]


@pytest.fixture
def waiting(github, pull_request, teammate, monkeypatch, status):
    """A job that has posted `pending`, and waits for the forge to take its verdict."""
    judge = verification.judge

    def judge_until_the_limit(docket, **options):
        github.script(LIMIT, "POST")
        return judge(docket, **options)

    with monkeypatch.context() as patched:
        patched.setattr(verification, "judge", judge_until_the_limit)
        job = finish(verdicts.start_verdict(pull_request=pull_request, by=teammate))
    assert (job.state, status()) == ("queued", "pending")
    return job


def let_time_pass():
    Job.objects.update(run_after=timezone.now())
    run_jobs()


def test_cancelling_the_wait_still_posts_the_verdict(github, waiting, status, teammate):
    github.script(LIMIT, "POST")
    cancel_job(job=waiting, actor=teammate)
    run_jobs()
    assert status() == "pending"
    let_time_pass()
    assert github.statuses(waiting.arguments["commit"])["QUAD"][1].startswith("Not run: No tests were found")


def test_a_commit_that_was_overtaken_during_the_wait(github, waiting, status, pull_request, acme):
    github.commit({"NOTES": "More"}, branch=pull_request.head_branch)
    result_of(start_sync(pull_request.repository, acme))
    let_time_pass()
    assert status() == "error"


def test_a_job_that_died_is_settled_once_the_forge_answers(github, waiting, status, pull_request):
    pull_request.repository.evidence.all().delete()
    Job.objects.filter(pk=waiting.pk).update(state="failed", finished_at=timezone.now())  # As the workers' sweep does.
    github.script(refusal(502, "Bad Gateway"), "POST")
    for expected in ("pending", "error"):
        verdicts.settle_abandoned_statuses()
        run_jobs()
        assert status() == expected
    verdicts.settle_abandoned_statuses()
    assert not Job.objects.filter(state="queued").exists()


def test_what_was_not_run_is_no_success_and_no_feedback_and_can_be_merged(
    github, pull_request, status, api_as, maintainer
):
    assert status() == "error"
    result_of(start_sync(pull_request.repository, maintainer))
    assert pull_request.checks.get().is_own
    assert not pull_request.feedback.exists()

    fields = {"repository": "shop", "number": 1, "head_commit": pull_request.head_commit}
    assert api_as(maintainer).post("/api/pull-requests/merge", **fields)["state"] == "merged"
    assert status() == "error"
