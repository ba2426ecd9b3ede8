import pytest

from gitops.changes.services import tree_of
from gitops.models import Change, PullRequest
from gitops.repositories.services import sync_repository
from tests.support.remotes import BUG, FIX, SHOP
from tests.support.replies import APPROVE, FIX_SHIPPING, create, diff, modify

LONG = "".join(f"line {number}\r\n" for number in range(30))


def latest():
    return Change.objects.get(state="proposed")


@pytest.mark.parametrize("layout", ["unified", "split"])
def test_the_page_shows_the_explanation_steps_and_a_highlighted_diff_as_text(propose, look_at, layout):
    attack = "<img src=x onerror=alert(1)>"
    page = look_at(
        propose(diff(FIX_SHIPPING, create(f"{attack}.txt", f"{attack}\n"), explanation=attack)), f"?view={layout}"
    )
    assert "Order fifty." in page
    assert '<td class="line added">    <span class="tok-keyword">return</span>' in page
    assert "<img src=x" not in page


def test_dropping_a_hunk_makes_a_revision_with_the_other_hunks_and_the_same_endings(propose, press, remote, api):
    remote.commit({"long.txt": LONG})
    change = propose(diff(modify("long.txt", ("line 2", "two"), ("line 25", "twenty-five"))))

    press(change, "drop", part=f"{change.files.get().pk}:0")

    assert tree_of(latest())["long.txt"] == LONG.replace("line 25", "twenty-five").encode()
    assert api.refusal(409, APPROVE, message_id=change.pk)["code"] == "change_superseded"
    assert api.post(APPROVE, message_id=latest().pk)["commit_sha"]


@pytest.mark.parametrize(
    "extra",
    [
        create("new.txt", "x\n"),
        {"path": "shop/tax.py", "action": "DELETE"},
        {"path": "shop/tax.py", "action": "RENAME", "newPath": "vat.py"},
    ],
)
def test_dropping_a_file_undoes_whatever_was_done_to_it(propose, press, extra):
    change = propose(diff(FIX_SHIPPING, extra))
    press(change, "drop", part=change.files.exclude(path="shop/shipping.py").get().pk)
    assert [file.path for file in latest().files.all()] == ["shop/shipping.py"]


def test_the_last_file_cannot_be_dropped(change, press):
    assert "Reject the change instead" in press(change, "drop", part=change.files.get().pk).text
    assert latest() == change


def test_a_revision_cannot_be_approved_before_its_tests_have_run(propose, client_as, teammate, api):
    change = propose(diff(FIX_SHIPPING, create("new.txt", "x\n")))
    client_as(teammate).post(f"{change.get_absolute_url()}/drop", {"part": change.files.first().pk})
    assert api.refusal(409, APPROVE, message_id=latest().pk)["code"] == "not_tested"


def test_requesting_changes_sends_the_comments_and_builds_on_the_change(change, press, look_at, model):
    assert "Say what should change" in press(change, "revise", message=" ").text
    press(change, "comments", file=change.files.get().pk, side="new", line=6, body="Explain the boundary.")
    assert "Explain the boundary." in look_at(change)
    model.reply(
        "fix", diff(modify("shop/shipping.py", (FIX, f"{FIX}  # Fifty counts.")), explanation="Added a comment.")
    )

    press(change, "revise", message="Nearly there.")

    prompt = model.calls_to("fix")[0].prompt
    assert "line 6:\nExplain the boundary." in prompt
    assert f"That line reads: {FIX.strip()}" in prompt
    assert "Nearly there." in prompt
    assert (latest().revision, latest().base_tree) == (2, change.base_tree)
    assert b"# Fifty counts." in tree_of(latest())["shop/shipping.py"]


def test_a_rejected_change_cannot_be_approved(change, press, api, ticket):
    press(change, "reject", message="Wrong approach")
    assert api.refusal(409, APPROVE, message_id=change.pk)["code"] == "change_rejected"
    assert ticket.history.last().summary == "rejected the change: Wrong approach"


def test_a_moved_base_offers_a_rebase_that_calls_no_model(change, remote, press, look_at, model):
    head = remote.commit({"shop/shipping.py": SHOP["shop/shipping.py"].replace("= 50", "= 60")})
    sync_repository(change.repository)
    assert "The base has moved" in look_at(change)

    press(change, "rebase")

    assert (latest().base_commit, len(model.calls)) == (head, 1)
    assert (
        tree_of(latest())["shop/shipping.py"]
        == SHOP["shop/shipping.py"].replace("= 50", "= 60").replace(BUG, FIX).encode()
    )


def test_a_conflict_names_the_file_and_regenerating_gets_past_it(change, remote, press, look_at, model):
    theirs = "    return FLAT_RATE * (total <= FREE_FROM)"
    remote.commit({"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, theirs)})
    press(change, "rebase")
    assert "conflicts with main in shop/shipping.py" in look_at(change)

    model.reply("implement", lambda call: diff(modify("shop/shipping.py", (theirs, theirs.replace("<=", "<")))))
    press(change, "regenerate")

    assert b"total < FREE_FROM" in tree_of(latest())["shop/shipping.py"]


@pytest.mark.parametrize("part", [":0", ""], ids=["a hunk", "a file"])
def test_what_the_model_said_of_a_dropped_part_is_not_published(propose, press, remote, api, part):
    remote.commit({"long.txt": LONG})
    edits = modify("long.txt", ("line 2", "two"), ("line 25", "twenty-five")), create("a.txt", "a\n")
    said = {"explanation": "Spells out two.", "validation_steps": ["Find two"], "commit_message": "Spell out two"}
    change = propose(diff(*edits) | said)
    assert change.commit_message == "Spell out two"

    press(change, "drop", part=f"{change.files.get(path='long.txt').pk}{part}")
    approved = api.post(APPROVE, message_id=latest().pk, create_pr=True)

    published = remote.git("log", "-1", "--format=%B", approved["branch"]) + PullRequest.objects.get().body
    assert " two" not in published
    assert change.title in published
