import pytest

from gitops.models import Check
from gitops.pull_requests.sync import refresh_pull_request
from gitops.repositories.services import sync_repository
from quad.models import AuditEntry, Job
from quality.review.pull_requests.merge_state import merge_state_of
from quality.review.pull_requests.merging import start_merge
from quality.review.pull_requests.statuses import status_of
from tests.agents.loop.shop import charging, check
from tests.support.jobs import finish, run_jobs
from tests.support.remotes import BUG, SHOP
from tests.support.replies import APPROVE, create, diff, modify

pytestmark = pytest.mark.slow


@pytest.fixture
def push(pull_request, remote):
    """As a colleague, or the editor, would. The tests are queued, and have not run yet."""

    def push(files):
        remote.commit(files, branch=pull_request.head_branch)
        sync_repository(pull_request.repository)
        refresh_pull_request(pull_request)

    return push


@pytest.fixture
def merge(pull_request, maintainer):
    def merge(reason=""):
        pull_request.refresh_from_db()
        head = pull_request.head_commit
        job = finish(start_merge(pull_request=pull_request, head_commit=head, actor=maintainer, override_reason=reason))
        return job.error["code"] if job.error else job.result["state"]

    return merge


def test_a_later_commit_is_tested_and_a_failure_needs_a_reason(tested, pull_request, push, merge):
    assert status_of(merge_state_of(pull_request)) == ("passed", "Verified: 2 of 2 passing")
    push({"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, charging(1))})
    run_jobs()

    assert status_of(merge_state_of(pull_request))[0] == "failed"
    assert merge() == "evidence_failed"
    assert merge("The test is wrong.") == "merged"
    assert "The test is wrong." in AuditEntry.objects.get(action="pull_request.evidence_overridden").detail


def test_an_untested_head_is_not_merged_but_a_sessions_log_inherits_the_verdict(pull_request, push, merge):
    push({".ai/sessions/2026-01-01.md": "Done.\n"})
    assert merge_state_of(pull_request).is_tested
    push({"notes.md": "x\n"})
    Job.objects.filter(state="queued").update(state="cancelled")
    assert merge() == "not_tested"


def test_an_approved_alteration_covers_that_alteration_only(tested, api, pull_request, hear, follow_up, push):
    hear("Test nine instead.")
    change = follow_up(diff(modify("tests/test_small.py", (check("small", 10, 5), check("small", 9, 5)))))
    api.post(APPROVE, message_id=change.pk, override_reason="Nine is the usual order.")
    push({"notes.md": "x\n"})
    run_jobs()
    assert not merge_state_of(pull_request).blocker
    assert status_of(merge_state_of(pull_request))[1].startswith("Tests altered, which Teammate approved")

    push({"tests/test_small.py": check("small", 8, 5)})
    run_jobs()
    assert merge_state_of(pull_request).blocker.code == "evidence_tests_altered"


def test_where_no_suite_can_run_the_forges_checks_decide(pull_request, merge, client_as, viewer):
    pull_request.checks.create(forge_id="1", name="ci / build", outcome="failed")

    page = client_as(viewer).get(f"{pull_request.get_absolute_url()}/panel").text

    assert all(text in page for text in ("not run by QUAD", "ci / build", "needs a reason"))
    assert merge() == "evidence_not_run"
    Check.objects.update(outcome="passed")
    assert merge() == "merged"


def test_a_reason_does_not_cover_a_verdict_that_came_later(api, pull_request, hear, follow_up):
    hear()
    change = follow_up(diff(create("notes.md", "x\n")))
    api.post(APPROVE, message_id=change.pk, override_reason="The gate is wrong.")
    pull_request.refresh_from_db()
    pull_request.repository.evidence.update(verdict="failed")
    assert merge_state_of(pull_request).blocker.code == "evidence_failed"
