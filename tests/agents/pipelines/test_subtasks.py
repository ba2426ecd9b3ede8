import pytest

from gitops.changes.services import tree_of
from gitops.models import Change, PullRequest
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, CREATE_PR, IMPLEMENT, create, diff, modify
from tickets.models import Ticket
from tickets.services import create_subtask

FIRST = diff(create("shop/codes.py", "CODES = {}\n"))
SECOND = diff(modify("shop/codes.py", ("CODES = {}", 'CODES = {"WELCOME": 10}')))


@pytest.fixture(autouse=True)
def subtasks(ticket, teammate):
    return [create_subtask(parent=ticket, actor=teammate, title=title) for title in ("Add codes", "Fill them")]


def implement(api, key, **more):
    return api.post(IMPLEMENT, ticket_id=key, **more)["message_id"]


def statuses():
    return list(Ticket.objects.order_by("key").values_list("status", flat=True))


def test_subtasks_stack_are_approved_in_order_and_gather_into_one_pull_request(
    api, model, remote, client_as, maintainer
):
    model.reply("implement", FIRST, SECOND)
    first, second = implement(api, "SHOP-1-1"), implement(api, "SHOP-1-2")
    assert "CODES = {}" in model.calls[1].prompt
    assert "Approve that one first" in api.refusal(409, APPROVE, message_id=second)["message"]
    assert api.refusal(409, CREATE_PR, ticket_id="SHOP-1")["code"] == "nothing_approved"

    commits = [api.post(APPROVE, message_id=change)["commit_sha"] for change in (first, second)]
    opened = api.post(CREATE_PR, ticket_id="SHOP-1", include_subtasks=True)

    assert opened["branch"] == "feature/SHOP-1-fifty-ships-free"
    assert remote.git("rev-list", "--reverse", f"main..{opened['branch']}").split() == commits
    assert api.post(CREATE_PR, ticket_id="SHOP-1") == opened
    assert statuses() == ["in_review"] * 3

    client_as(maintainer).post("/o/acme/pulls/shop/1/merge", {"head_commit": commits[1]})
    run_jobs()
    assert b"WELCOME" in remote.read("shop/codes.py")
    assert statuses() == ["done"] * 3


def test_what_a_colleague_added_to_a_subtasks_branch_is_gathered_too(api, model, remote):
    model.reply("implement", FIRST, SECOND)
    branch = api.post(APPROVE, message_id=implement(api, "SHOP-1-1"))["branch"]
    api.post(APPROVE, message_id=implement(api, "SHOP-1-2"))
    remote.commit({"by_hand.txt": "x\n"}, branch=branch)

    gathered = api.post(CREATE_PR, ticket_id="SHOP-1")["branch"]

    assert remote.read("by_hand.txt", gathered) == b"x\n"
    assert b"WELCOME" in remote.read("shop/codes.py", gathered)


def test_a_merge_of_signed_off_subtasks_is_signed_off(api, model, remote):
    for number in range(3):
        remote.commit({f"{number}.txt": "x\n"}, "Add a file\n\nSigned-off-by: Colleague <colleague@example.com>")
    model.reply("implement", FIRST, SECOND)
    branch = api.post(APPROVE, message_id=implement(api, "SHOP-1-1"))["branch"]
    api.post(APPROVE, message_id=implement(api, "SHOP-1-2"))
    remote.commit({"by_hand.txt": "x\n"}, branch=branch)

    gathered = api.post(CREATE_PR, ticket_id="SHOP-1")["branch"]

    merge = remote.git("log", "--merges", "--format=%B", f"main..{gathered}")
    assert merge.endswith("Signed-off-by: Teammate <teammate@example.com>")


def test_implement_all_offers_one_review_and_one_commit(api, model, remote):
    model.reply("implement", FIRST, SECOND)
    change = implement(api, "SHOP-1", action="implement_all")
    assert Change.objects.count() == 1

    approved = api.post(APPROVE, message_id=change, create_pr=True)

    assert remote.git("rev-list", "--count", f"main..{approved['branch']}") == "1"
    assert b"WELCOME" in remote.read("shop/codes.py", approved["branch"])
    assert statuses() == ["in_review"] * 3


@pytest.mark.parametrize("approve_first", [False, True])
def test_implement_all_keeps_what_was_already_written(api, model, approve_first):
    model.reply("implement", FIRST, SECOND)
    first = implement(api, "SHOP-1-1")
    if approve_first:
        api.post(APPROVE, message_id=first)

    whole = Change.objects.get(pk=implement(api, "SHOP-1", action="implement_all"))

    assert len(model.calls) == 2
    assert b"WELCOME" in tree_of(whole)["shop/codes.py"]
    assert Change.objects.get(pk=first).state == ("approved" if approve_first else "superseded")
    assert api.post(APPROVE, message_id=whole.pk, create_pr=True)["pull_request"]["number"] == 1


def test_a_later_subtask_goes_stale_when_an_earlier_one_is_written_and_can_be_rebased(api, model, client_as, teammate):
    model.reply("implement", diff(create("later.txt", "x\n")), FIRST)
    later = implement(api, "SHOP-1-2")
    implement(api, "SHOP-1-1")
    assert api.refusal(409, APPROVE, message_id=later)["code"] == "change_stale"

    client_as(teammate).post(f"/o/acme/changes/{later}/rebase")
    run_jobs()

    assert {"later.txt", "shop/codes.py"} <= set(tree_of(Change.objects.get(previous=later, state="proposed")))


def test_merging_one_subtask_leaves_the_rest_open_and_the_next_starts_from_main(
    api, model, client_as, maintainer, remote
):
    model.reply("implement", FIRST, SECOND)
    api.post(APPROVE, message_id=implement(api, "SHOP-1-1"), create_pr=True)
    client_as(maintainer).post("/o/acme/pulls/shop/1/merge", {"head_commit": PullRequest.objects.get().head_commit})
    run_jobs()
    assert statuses() == ["in_progress", "done", "todo"]

    change = Change.objects.get(pk=implement(api, "SHOP-1-2"))
    assert (change.base_branch, change.base_commit) == ("main", remote.branches()["main"])


@pytest.mark.parametrize("first_is", ["approved", "pending"])
def test_a_subtask_added_after_implement_all_is_the_only_one_paid_for(api, model, ticket, teammate, first_is):
    model.reply("implement", FIRST, SECOND, diff(create("third.txt", "x\n")))
    whole = implement(api, "SHOP-1", action="implement_all")
    create_subtask(parent=ticket, actor=teammate, title="One more")
    if first_is == "approved":
        api.post(APPROVE, message_id=whole)
    else:
        assert str(Change.objects.get(pk=implement(api, "SHOP-1-3")).parent_id) == whole

    again = Change.objects.get(pk=implement(api, "SHOP-1", action="implement_all"))

    assert (len(model.calls), Change.objects.filter(state="proposed").get()) == (3, again)
    assert {"third.txt", "shop/codes.py"} <= set(tree_of(again))


def test_a_different_request_does_not_join_the_job_at_work(api):
    api.send("POST", IMPLEMENT, {"ticket_id": "SHOP-1"}, Prefer="respond-async")
    assert api.refusal(409, IMPLEMENT, ticket_id="SHOP-1", action="implement_all")["code"] == "busy"


def test_describing_a_pull_request_again_gathers_no_subtask_that_was_left_out(api, model, remote):
    model.reply("implement", diff(create("own.txt", "x\n")), FIRST)
    own = implement(api, "SHOP-1")
    api.post(APPROVE, message_id=own)
    api.post(APPROVE, message_id=implement(api, "SHOP-1-1"))
    branch = api.post(CREATE_PR, ticket_id="SHOP-1", include_subtasks=False)["branch"]
    head = remote.branches()[branch]

    assert api.post(APPROVE, message_id=own)["pull_request"]["number"] == 1
    assert remote.branches()[branch] == head
