"""What is merged has been tested, however the base moves."""

import pytest
from django.utils import timezone

from gitops.models import Approval, PullRequest
from gitops.repositories.jobs import start_sync
from quad.jobs.runner import run_job
from quad.models import AuditEntry, Job
from quality.evidence.models import Evidence
from quality.review.pull_requests import merging, verification
from quality.review.pull_requests.merge_state import merge_state_of
from quality.suites.services import configure_suites
from tests.agents.loop.shop import FILES, GREEN, SUITE, charging, check
from tests.support.forges.fixtures import poll
from tests.support.jobs import finish, run_jobs
from tests.support.remotes import BUG, SHOP
from tests.support.replies import APPROVE, IMPLEMENT

pytestmark = pytest.mark.slow

MERGE = "/api/pull-requests/merge"
HARMLESS = {"README.md": "# The shop\n"}
BREAKING = {"shop/shipping.py": SHOP["shop/shipping.py"].replace("FREE_FROM = 50", "FREE_FROM = 60")}

everywhere = pytest.mark.parametrize("home", ["remote", "github", "gitea"], indirect=True)
on_forges = pytest.mark.parametrize("home", ["github", "gitea"], indirect=True)
on_github = pytest.mark.parametrize("home", ["github"], indirect=True)


@pytest.fixture
def home(request):
    found = request.getfixturevalue(getattr(request, "param", "remote"))
    found.commit(FILES)
    return found


@pytest.fixture
def repository(home, connect, connect_hosted):
    repository = connect_hosted(home) if hasattr(home, "forge") else connect(home)
    configure_suites(repository, [SUITE])
    return repository


@pytest.fixture
def pull_request(api, model, ticket, repository):
    model.reply("implement", GREEN)
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    poll(repository)
    return PullRequest.objects.get()


@pytest.fixture
def merge(api_as, maintainer):
    def merge(reason=""):
        """The state, or the code of the refusal."""
        fields = {"repository": "shop", "number": 1, "head_commit": PullRequest.objects.get().head_commit}
        answer = api_as(maintainer).send("POST", MERGE, fields | {"override_reason": reason}).json()
        return answer["data"]["state"] if answer["success"] else answer["error"]["code"]

    return merge


@pytest.fixture
def shown(client_as, viewer):
    return lambda: client_as(viewer).get("/o/acme/pulls/shop/1")


@pytest.fixture
def meanwhile(home, monkeypatch):
    """Push one of these to main just after each of the next calls."""

    def meanwhile(module, name, *pushes):
        original, left = getattr(module, name), list(pushes)

        def then_push(*arguments, **options):
            result = original(*arguments, **options)
            if left:
                home.commit(left.pop(0))
            return result

        monkeypatch.setattr(module, name, then_push)

    return meanwhile


def merge_state():
    return merge_state_of(PullRequest.objects.get())


def files_in(page):
    return [view.diff.file.path for view in page.context["file_views"]]


@everywhere
def test_a_red_merge_result_needs_a_reason(home, pull_request, merge, shown):
    assert "Verified" in shown().text
    moved = home.commit(BREAKING)

    assert merge() == "evidence_failed"
    assert home.git("rev-parse", "main") == moved
    assert "Verified" not in shown().text
    if pull_request.repository.is_hosted:
        assert home.statuses(pull_request.head_commit)["QUAD"][0] == "failure"
        assert "Verified" not in home.pull_request(1)["body"]

    assert merge("Sixty is being reverted.") == "merged"
    assert "Sixty is being reverted." in AuditEntry.objects.get(action="pull_request.evidence_overridden").detail
    assert merge_state().evidence.verdict == "failed"


@everywhere
def test_a_harmless_move_needs_one_click_even_where_the_status_is_required(
    home, pull_request, client_as, maintainer, shown
):
    moved = home.commit(HARMLESS)
    if pull_request.repository.is_hosted:
        home.set_status(pull_request.head_commit, "QUAD", "pending")
        home.require_status("QUAD")

    client_as(maintainer).post("/o/acme/pulls/shop/1/merge", {"head_commit": pull_request.head_commit})
    run_jobs()

    evidence = merge_state().evidence
    trees = home.git("rev-parse", f"{moved}^{{tree}}", "main^{tree}").split()
    assert (evidence.verdict, [evidence.base_tree, evidence.tree]) == ("verified", trees)
    assert files_in(shown()) == ["shop/shipping.py", "tests/test_fifty.py"]
    assert not AuditEntry.objects.filter(action="pull_request.evidence_overridden").exists()


@on_github
def test_a_moved_base_outdates_the_verdict_at_once_and_is_tested_unasked(home, pull_request, shown, acme):
    home.commit(BREAKING)
    run_job(str(start_sync(pull_request.repository, acme).pk))
    assert merge_state().is_stale
    run_job(str(Job.objects.get(state="queued", kind="agents.pull_request_verdict").pk))

    assert home.statuses(pull_request.head_commit)["QUAD"][0] == "pending"
    assert "Verified" not in shown().text + home.pull_request(1)["body"]
    run_jobs()
    assert home.statuses(pull_request.head_commit)["QUAD"][0] == "failure"
    assert not pull_request.feedback.exists()

    home.commit({"shop/shipping.py": SHOP["shop/shipping.py"]} | HARMLESS)
    poll(pull_request.repository)
    assert home.statuses(pull_request.head_commit)["QUAD"][0] == "success"
    assert home.pull_request(1)["body"].count("**Verified.**") == 1


def test_a_move_during_the_tests_is_tested_too(home, pull_request, merge, meanwhile):
    home.commit(HARMLESS)
    meanwhile(verification, "judge", BREAKING)
    assert merge() == "evidence_failed"


@everywhere
def test_a_move_after_the_last_fetch_is_tested_too(home, pull_request, merge, meanwhile):
    meanwhile(merging, "merge_state_of", BREAKING)
    assert merge() == "evidence_failed"


def test_a_base_that_never_rests_ends_in_a_refusal(home, pull_request, merge, meanwhile, monkeypatch):
    monkeypatch.setattr(merging, "MAX_ROUNDS", 1)
    home.commit(HARMLESS)
    meanwhile(merging, "judge_result", {"one.md": ""})
    assert merge() == "base_moved"
    assert merge() == "merged"


def test_a_result_whose_tests_can_no_longer_run_needs_a_reason(home, pull_request, merge):
    home.commit({"runner.py": "raise SystemExit(1)\n"})
    assert merge() == "evidence_not_run"


def test_a_conflict_has_no_verdict(home, pull_request, merge, shown):
    home.commit({"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, charging(2))})
    assert merge("Please.") == "merge_conflict"
    assert "Verified" not in shown().text


def test_an_accepted_failure_stays_accepted_until_another_joins_it(home, pull_request, merge):
    evidence = merge_state().evidence
    home.commit({"tests/test_later.py": check("later", 50, 5)})
    assert merge() == "evidence_failed"
    failed = merge_state().evidence
    # As if a maintainer had seen this very failure at approval.
    Evidence.objects.filter(pk=evidence.pk).update(verdict="failed", failure_rows=failed.failure_rows)
    Approval.objects.update(verdict="failed", override_reason="Known.")
    assert merge_state().blocker is None

    home.commit({"tests/test_latest.py": check("latest", 50, 5)})
    assert merge() == "evidence_failed"


@on_github
@pytest.mark.parametrize(("move", "outcome"), [(HARMLESS, "merged"), (BREAKING, "evidence_failed")])
def test_someone_elses_is_held_back_only_by_a_red_result(home, repository, merge, move, outcome):
    fixed = {"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, charging(0))}
    head = home.commit(fixed | {"tests/test_small.py": check("small", 50, 0)}, branch="theirs")
    home.open_pull_request("theirs")
    home.commit(move)
    poll(repository)
    assert not repository.evidence.exists()

    assert merge() == outcome
    assert not home.statuses(head)


@on_github
def test_github_is_waited_for_until_it_knows_its_own_rules(home, pull_request, maintainer, monkeypatch):
    monkeypatch.setattr("gitops.forges.hosted.forge.MERGEABILITY_PAUSES", (0, 0))
    home.require_a_review()
    home.undecided_readings = 5
    job = finish(merging.start_merge(pull_request=pull_request, head_commit=pull_request.head_commit, actor=maintainer))
    assert job.state == "queued"

    Job.objects.update(run_after=timezone.now())
    assert finish(job).error["code"] == "merge_refused"
    assert home.pull_request(1)["state"] == "open"


def update_from_main(home, branch):
    tree = home.git("merge-tree", "--write-tree", branch, "main")
    home.git(
        "update-ref", f"refs/heads/{branch}", home.git("commit-tree", tree, "-p", branch, "-p", "main", "-m", "Up")
    )


@pytest.mark.parametrize("way", ["quad", "merge", "squash", "fast-forward"])
def test_one_that_was_updated_from_main_keeps_its_diff_and_verdict(home, pull_request, merge, shown, way):
    branch, repository = pull_request.head_branch, pull_request.repository
    home.commit(HARMLESS)
    update_from_main(home, branch)
    poll(repository)
    if way == "quad":
        assert merge() == "merged"
    else:
        parents = ["-p", "main", *["-p", branch] * (way == "merge")]
        commit = home.git("commit-tree", f"{branch}^{{tree}}", *parents, "-m", "Merged by hand")
        home.git("update-ref", "refs/heads/main", branch if way == "fast-forward" else commit)
    landed = home.git("rev-parse", "main")
    home.commit({"later.md": ""})
    poll(repository)

    page, ended = shown(), merge_state()
    assert (ended.pull_request.state, ended.pull_request.merge_commit) == ("merged", landed)
    assert files_in(page) == ["shop/shipping.py", "tests/test_fifty.py"]
    assert (ended.evidence.verdict, ended.was_merged_untested) == ("verified", False)


@on_forges
@pytest.mark.parametrize("method", ["merge", "squash"])
def test_one_that_the_forge_merged_on_an_untested_base_says_so(home, pull_request, shown, method):
    home.commit(HARMLESS)
    home.merge(1, method)
    poll(pull_request.repository)

    assert files_in(shown()) == ["shop/shipping.py", "tests/test_fifty.py"]
    assert merge_state().evidence.verdict == "verified"
    assert (merge_state().pull_request.state, merge_state().was_merged_untested) == ("merged", True)
