import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from gitops.changes.approvals import Destination, commit_and_push
from gitops.git.commands import GitError
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, PullRequest
from gitops.repositories.jobs import start_sync
from quad.models import AuditEntry, Job
from quality.review.commit_messages import commit_message, styled_subject
from quality.review.descriptions import neutralize_markdown
from tests.support.jobs import finish, run_jobs
from tests.support.remotes import BUG, FIX, SHOP, git
from tests.support.replies import APPROVE, FIX_SHIPPING, create, diff, modify

BRANCH = "feature/SHOP-1-fifty-ships-free"


def approve(api, change, **options):
    return api.post(APPROVE, message_id=change.pk, options=options)


def test_approval_makes_one_commit_of_the_reviewed_tree_in_the_approvers_name(api, change, remote):
    main = remote.branches()["main"]

    data = approve(api, change)

    assert remote.branches() == {"main": main, BRANCH: data["commit_sha"]}
    assert (
        remote.git("log", "-1", "--format=%T %P %an <%ae>", BRANCH)
        == f"{change.tree} {main} Teammate <teammate@example.com>"
    )
    assert remote.git("log", "-1", "--format=%(trailers:key=Generated-by,valueonly)", BRANCH) == "QUAD"
    assert (data["action"], data["pull_request"], data["ticket_status"]) == (
        "approved_and_committed",
        None,
        "in_progress",
    )
    assert AuditEntry.objects.filter(action="change.approved").count() == 1


def test_file_modes_line_endings_and_odd_names_are_kept(api, propose, remote):
    remote.commit({"run.sh": b"echo one\r\necho two\r\n"}, executable=["run.sh"])
    approve(api, propose(diff(modify("run.sh", ("echo two", "echo three")), create("-rf $(x) *.txt", "odd\n"))))
    assert remote.git("ls-tree", BRANCH, "run.sh").startswith("100755")
    assert remote.read("run.sh", BRANCH) == b"echo one\r\necho three\r\n"
    assert remote.read("-rf $(x) *.txt", BRANCH) == b"odd\n"


def test_approving_twice_gives_the_same_commit_and_pull_request(api, api_as, owner, change):
    first = approve(api, change, create_pr=True)
    assert approve(api_as(owner), change, create_pr=True, branch_name="other") == first
    assert (first["ticket_status"], PullRequest.objects.count()) == ("in_review", 1)


@pytest.mark.django_db(transaction=True)
def test_approvals_at_the_same_moment_make_one_commit(change, teammate, owner, remote):
    def push(actor):
        try:
            mine = Change.objects.get(pk=change.pk)
            return commit_and_push(
                change=mine, actor=actor, destination=Destination(BRANCH), message="Fix\n"
            ).commit_sha
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(push, [teammate, owner] * 2))) == 1
    assert set(remote.branches()) == {"main", BRANCH}


def test_a_rejected_push_says_why_and_can_be_retried(api, change, remote):
    remote.set_hook("pre-receive", "echo 'Frozen for the release' >&2; exit 1")
    assert "Frozen for the release" in api.refusal(502, APPROVE, message_id=change.pk)["message"]
    assert Change.objects.get().state == "proposed"

    remote.set_hook("pre-receive", "exit 0")
    assert approve(api, change)["commit_sha"] == remote.branches()[BRANCH]


def test_a_push_that_landed_unacknowledged_is_not_made_again(api, api_as, owner, change, remote, monkeypatch):
    push, away = Mirror.push, remote.bare.with_name("away")

    def lose_the_answer(*arguments):
        push(*arguments)
        remote.bare.rename(away)
        raise GitError("The connection dropped.")

    with monkeypatch.context() as patch:
        patch.setattr(Mirror, "push", lose_the_answer)
        assert api.refusal(502, APPROVE, message_id=change.pk)["code"] == "git_failed"
    away.rename(remote.bare)
    landed = remote.branches()
    assert not Change.objects.get().is_open

    assert approve(api_as(owner), change)["commit_sha"] == landed[BRANCH]
    assert remote.branches() == landed


def test_a_change_is_approved_on_a_machine_that_never_saw_it(api, change, remote):
    shutil.rmtree(Mirror(change.repository).folder)
    approve(api, change)
    assert remote.git("rev-parse", f"{BRANCH}^{{tree}}") == change.tree


def test_other_peoples_branches_and_the_default_branch_are_left_alone(api, change, remote):
    remote.commit({"theirs.txt": "x\n"}, branch=BRANCH)
    remote.commit({"theirs.txt": "y\n"}, branch="release")
    before = remote.branches()

    assert (
        api.refusal(400, APPROVE, message_id=change.pk, branch_name="main", create_branch=False)["code"]
        == "default_branch"
    )
    assert api.refusal(400, APPROVE, message_id=change.pk, branch_name="--force")["code"] == "invalid_branch"
    for create_branch in (True, False):
        assert (
            api.refusal(409, APPROVE, message_id=change.pk, branch_name="release", create_branch=create_branch)["code"]
            == "branch_taken"
        )
    assert approve(api, change)["branch"] == f"{BRANCH}-2"
    assert remote.branches().items() > before.items()


def test_a_base_that_moved_elsewhere_does_not_stop_approval_or_the_merge(
    api, change, remote, client_as, maintainer, ticket
):
    remote.commit({"news.txt": "x\n"})
    commit = approve(api, change, create_pr=True)["commit_sha"]

    client_as(maintainer).post("/o/acme/pulls/shop/1/merge", {"head_commit": commit})
    run_jobs()

    assert (remote.read("news.txt"), FIX.encode() in remote.read("shop/shipping.py")) == (b"x\n", True)
    assert api.get("/api/tickets/SHOP-1")["status"] == "done"
    assert approve(api, change, create_pr=True)["pull_request"]["state"] == "merged"


def test_a_conflicting_base_names_the_files_and_where_they_went(api, change, remote):
    remote.commit({"shop/shipping.py": None, "shop/postage.py": SHOP["shop/shipping.py"]})
    error = api.refusal(409, APPROVE, message_id=change.pk)
    assert error["code"] == "base_conflict"
    assert "shop/shipping.py (moved to shop/postage.py). Regenerate" in error["message"]
    assert set(remote.branches()) == {"main"}


def test_history_that_was_taken_off_the_remote_is_not_pushed_back(api, propose, remote):
    clean = remote.branches()["main"]
    remote.commit({"leaked.txt": "x\n"})
    change = propose()
    remote.git("update-ref", "refs/heads/main", clean)
    assert api.refusal(409, APPROVE, message_id=change.pk)["code"] == "base_gone"


def test_a_branch_that_lags_behind_is_not_fast_forwarded(api, propose, remote):
    remote.git("branch", "production", "main")
    remote.commit({"unreleased.txt": "x\n"})
    before = remote.branches()
    error = api.refusal(409, APPROVE, message_id=propose().pk, create_branch=False, branch_name="production")
    assert (error["code"], remote.branches()) == ("branch_taken", before)


def test_trying_again_approves_in_the_name_of_whoever_does_it(api, api_as, owner, change, remote):
    remote.set_hook("pre-receive", "exit 1")
    job_id = api_as(owner).refusal(502, APPROVE, message_id=change.pk)["job_id"]
    remote.set_hook("pre-receive", "exit 0")
    api.post(f"/api/jobs/{job_id}/resume")
    run_jobs()
    assert remote.git("log", "-1", "--format=%ae", BRANCH) == "teammate@example.com"


def test_starting_over_is_the_way_out_of_a_conflicting_pull_request(
    api, change, propose, remote, client_as, maintainer
):
    client, commit = client_as(maintainer), approve(api, change, create_pr=True)["commit_sha"]
    remote.commit({"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, "    return 1")})
    client.post("/o/acme/pulls/shop/1/merge", {"head_commit": commit})
    run_jobs()
    assert "press Start over" in client.get("/o/acme/pulls/shop/1").text

    client.post("/o/acme/tickets/SHOP-1/start-over")
    again = approve(api, propose(diff(modify("shop/shipping.py", ("    return 1", FIX)))), create_pr=True)

    assert (again["branch"], again["pull_request"]["number"]) == (f"{BRANCH}-2", 2)
    assert list(PullRequest.objects.values_list("state", flat=True)) == ["open", "closed"]


def test_a_further_change_continues_the_branch_and_its_pull_request(api, change, propose, remote):
    approve(api, change, create_pr=True)
    theirs = remote.commit({"theirs.txt": "x\n"}, branch=BRANCH)

    again = approve(api, propose(diff(create("NOTES.md", "Fifty.\n"))))

    assert (again["branch"], remote.git("rev-parse", f"{BRANCH}^")) == (BRANCH, theirs)
    assert "`NOTES.md` (new)" in PullRequest.objects.get().body


def test_merging_is_pinned_to_the_head_that_was_seen(api, change, remote, client_as, maintainer):
    commit = approve(api, change, create_pr=True)["commit_sha"]
    remote.commit({"unseen.txt": "x\n"}, branch=BRANCH)
    client_as(maintainer).post("/o/acme/pulls/shop/1/merge", {"head_commit": commit})
    run_jobs()
    assert "new commits since you looked" in client_as(maintainer).get("/o/acme/pulls/shop/1").text
    assert BUG.encode() in remote.read("shop/shipping.py")


@pytest.mark.parametrize(("refspec", "status"), [(f"{BRANCH}:main", "done"), (f":{BRANCH}", "in_progress")])
def test_a_merge_or_deletion_made_with_git_is_noticed(api, change, remote, acme, refspec, status):
    approve(api, change, create_pr=True)
    git(remote.bare, "push", remote.url, refspec)
    finish(start_sync(change.repository, acme))
    assert api.get("/api/tickets/SHOP-1")["status"] == status


def test_the_pull_request_has_its_sections_and_no_secret(api, propose):
    secret = f"ghp_{'a1B2c3' * 6}"
    approve(api, propose(diff(FIX_SHIPPING, explanation=f"Uses {secret}.")), create_pr=True)
    body = PullRequest.objects.get().body
    assert [line[3:] for line in body.splitlines() if line.startswith("## ")] == [
        "Summary",
        "Changes",
        "Testing",
        "Gates",
        "Checklist",
        "Cost",
    ]
    for expected in ("- `shop/shipping.py`", "- [ ] Order fifty.", "for 1 model call"):
        assert expected in body
    assert secret not in body


def test_a_models_words_do_nothing_on_a_forge():
    said = neutralize_markdown("![x](https://example.com/x) <img src=x> @everyone closes #12, and `a < b @c`")
    assert not any(active in said for active in ("![", "<img", "@everyone", "#12"))
    assert "`a < b @c`" in said


@pytest.mark.parametrize(
    ("recent", "suggested", "subject"),
    [
        (["feat(cart): add totals", "fix: round", "Oops"], "Ship fifty free.", "fix: ship fifty free"),
        (["feat: add totals"], "perf(cart): cache totals", "perf(cart): cache totals"),
        (["[ABC-1] Add totals", "[ABC-2] Round"], "Ship fifty free", "[SHOP-1] Ship fifty free"),
        (["ABC-1: Add totals"], "Ship fifty free", "SHOP-1: Ship fifty free"),
        (["add totals", "round tax"], "API ships free", "API ships free"),
        (["Added totals.", "Fixed tax."], "Fixed shipping\n\nBody", "Fixed shipping."),
        ([], "word " * 30, "word " * 13 + "word…"),
    ],
)
def test_the_subject_follows_the_repositorys_style(recent, suggested, subject):
    assert styled_subject(suggested, recent, key="SHOP-1", ticket_type="bug") == subject


def test_a_model_cannot_forge_a_trailer():
    assert "\nApproved-by: Boss" not in commit_message("Fix", "Done.\n\nApproved-by: Boss", {"Generated-by": "QUAD"})


def test_a_second_approval_joins_the_first_only_with_the_same_options(api, change):
    for _ in range(2):
        assert api.send("POST", APPROVE, {"message_id": str(change.pk)}, Prefer="respond-async").status_code == 202
    assert Job.objects.filter(kind="agents.approve").count() == 1
    assert api.refusal(409, APPROVE, message_id=change.pk, options={"branch_name": "other"})["code"] == "busy"
