import pytest
from django.utils import timezone

from gitops.models import Change, PullRequest
from quad.models import AuditEntry
from quality.ai_folder.sessions import open_questions
from quality.review.approvals import ApprovalOptions
from quality.review.tasks import start_approval, start_rebase
from quality.suites.models import SuiteRun
from tests.support.jobs import result_of, run_jobs
from tests.support.replies import APPROVE, CREATE_PR, create, diff

pytestmark = pytest.mark.slow

MORE = diff(create("shop/more.py", "MORE = 1\n"))


@pytest.fixture
def log_path(ticket):
    return f".ai/sessions/{timezone.localdate()}-{ticket.key}.md"


@pytest.fixture
def opened(remembering, implemented, api):
    return api.post(APPROVE, message_id=implemented().pk, create_pr=True)


def test_the_log_is_the_servers_own_commit_above_the_approved_one(opened, remote, log_path, ticket):
    branch = opened["branch"]
    assert remote.git("rev-parse", f"{branch}~1") == opened["commit_sha"]
    assert remote.git("show", "--format=%an", "--name-only", branch).split() == ["QUAD", log_path]
    assert PullRequest.objects.get().head_commit == remote.branches()[branch]
    log = remote.read(log_path, branch).decode()
    for line in (
        "- Agent: QUAD\n- Models: coder\n- Developer: Teammate\n- Start: 2",
        "- Duration: ",
        f"- Task: {ticket.key}: Fifty ships free",
        f"Commit {opened['commit_sha'][:10]}",
        "- Permissions: pass.",
        "- Changed `shop/shipping.py`",
        "- Fifty itself ships free. (Rests on this project.)",
    ):
        assert line in log
    [question] = open_questions(log)
    assert "Totals include tax." in question
    assert log.count("<!--") == 2


def test_the_approver_signs_the_log_off_as_its_author_where_that_is_usual(remembering, implemented, api, remote):
    for number in range(3):
        remote.commit({f"{number}.txt": "x\n"}, "Add a file\n\nSigned-off-by: Colleague <colleague@example.com>")

    opened = api.post(APPROVE, message_id=implemented().pk, create_pr=True)

    assert opened["log_commit_sha"] == remote.branches()[opened["branch"]]
    for commit in (opened["commit_sha"], opened["log_commit_sha"]):
        names = remote.git("log", "-1", "--format=%an <%ae>%n%(trailers:key=Signed-off-by,valueonly)", commit)
        assert names.splitlines() == ["Teammate <teammate@example.com>"] * 2


def test_the_review_shows_the_log_commit_before_and_after(
    remembering, implemented, api, client_as, teammate, remote, log_path
):
    change, client = implemented(), client_as(teammate)
    before = client.get(change.get_absolute_url()).text
    approved = api.post(APPROVE, message_id=change.pk, create_pr=True)
    after = client.get(change.get_absolute_url()).text

    assert approved["log_commit_sha"] == remote.branches()[approved["branch"]]
    assert "QUAD adds a second commit" in before
    assert f"QUAD added a second commit, <code>{approved['log_commit_sha'][:10]}" in after
    assert all(log_path in page and "- Changed `shop/shipping.py`" in page for page in (before, after))


def test_opening_again_adds_nothing_and_tests_nothing(opened, api, remote, ticket, log_path):
    remote.commit({log_path: remote.read(log_path, opened["branch"]).replace(b"[ ]", b"[x]")}, branch=opened["branch"])
    before, runs = remote.branches(), SuiteRun.objects.count()
    api.post(CREATE_PR, ticket_id=ticket.key, include_subtasks=True)
    api.post(APPROVE, message_id=Change.objects.get().pk, create_pr=True)
    assert (remote.branches(), SuiteRun.objects.count(), PullRequest.objects.count()) == (before, runs, 1)


def test_a_job_that_fails_after_pushing_the_log_does_not_push_a_second(
    remembering, implemented, api, remote, ticket, monkeypatch
):
    branch = api.post(APPROVE, message_id=implemented().pk)["branch"]
    with monkeypatch.context() as patched:
        patched.setattr("quality.review.pull_requests.creation.open_pull_request", lambda **_: 1 / 0)
        api.refusal(500, CREATE_PR, ticket_id=ticket.key, include_subtasks=True)
    api.post(CREATE_PR, ticket_id=ticket.key, include_subtasks=True)
    assert remote.git("log", "--format=%an", f"main..{branch}").split() == ["QUAD", "Teammate"]


def test_a_further_change_updates_the_same_log(opened, implemented, api, remote, log_path):
    later = api.post(APPROVE, message_id=implemented(MORE).pk)
    assert later["branch"] == opened["branch"]
    changed = remote.git("diff", "--name-only", "main", later["branch"]).split()
    assert changed == [log_path, "shop/more.py", "shop/shipping.py"]
    log = remote.read(log_path, later["branch"]).decode()
    assert all(each["commit_sha"][:10] in log for each in (opened, later))
    assert log.count("## Changes") == 1


def test_a_change_written_before_the_log_arrived_is_rebased_over_it(remembering, implemented, api, ticket, teammate):
    branch = api.post(APPROVE, message_id=implemented().pk)["branch"]
    waiting = implemented(MORE)
    api.post(CREATE_PR, ticket_id=ticket.key, include_subtasks=True)
    rebased = result_of(start_rebase(change=waiting, actor=teammate))["message_id"]
    assert api.post(APPROVE, message_id=rebased)["branch"] == branch


def test_a_second_pull_request_on_the_day_leaves_the_merged_log_alone(
    opened, implemented, api, remote, log_path, maintainer, client_as
):
    head = PullRequest.objects.get().head_commit
    client_as(maintainer).post("/o/acme/pulls/shop/1/merge", {"head_commit": head})
    run_jobs()
    assert PullRequest.objects.get().state == "merged"
    branch = api.post(APPROVE, message_id=implemented(MORE).pk, create_pr=True)["branch"]
    changed = remote.git("diff", "--name-only", f"main...{branch}").split()
    assert changed == [log_path.replace(".md", ".part2.md"), "shop/more.py"]


def test_what_rests_on_a_restricted_file_stays_out(remembering, implemented, api, remote, log_path):
    change = implemented()
    remembering.local_only = "shop/shipping.py"
    remembering.save()
    log = remote.read(log_path, api.post(APPROVE, message_id=change.pk, create_pr=True)["branch"]).decode()
    assert "Totals include tax" not in log
    assert "has been left out" in log


def test_a_repository_with_no_folder_gets_no_log(implemented, api, remote):
    opened = api.post(APPROVE, message_id=implemented().pk, create_pr=True)
    assert remote.branches()[opened["branch"]] == opened["commit_sha"]


def test_an_automatic_draft_is_credited_to_no_approver(remembering, implemented, teammate, remote, log_path):
    options = ApprovalOptions(create_pr=True, is_automatic=True)
    branch = result_of(start_approval(change=implemented(), actor=teammate, options=options))["branch"]
    log = remote.read(log_path, branch).decode()
    assert ("with nobody's approval" in log, "approved by" in log) == (True, False)
    entry = AuditEntry.objects.get(action__startswith="change.")
    assert (entry.actor, entry.action) == ("QUAD", "change.pushed_as_draft")
