"""What a reviewer has written or marked outlasts a new revision."""

from importlib import import_module

import pytest
from django.apps import apps

from gitops.changes.comments import placed_comments
from gitops.models import Change, LineComment
from gitops.repositories.services import sync_repository
from quality.review.viewed_files import viewed_paths
from tests.support.remotes import FIX, SHOP
from tests.support.replies import APPROVE, FIX_SHIPPING, IMPLEMENT, THE_FIX, create, diff, modify
from tickets.services import create_subtask

LONG = "".join(f"line {number}\n" for number in range(1, 31))
COMMENTED = diff(modify("shop/shipping.py", (FIX, f"{FIX}  # Fifty counts.")))


def latest():
    return Change.objects.get(state="proposed")


@pytest.fixture
def comment(press):
    def comment(change, path, line, body, side="new"):
        press(change, "comments", file=change.files.get(path=path).pk, side=side, line=line, body=body)

    return comment


def test_comments_follow_their_lines_through_drops_and_reach_the_model(propose, press, comment, look_at, remote, model):
    remote.commit({"long.txt": LONG})
    edits = modify("long.txt", ("line 2\n", "two\nand a half\n"), ("line 25", "twenty-five"))
    first = propose(diff(FIX_SHIPPING, edits, create("scratch.txt", "Not wanted.\n")))
    comment(first, "long.txt", 26, "Use digits.")
    comment(first, "long.txt", 25, "Why did this go?", side="old")
    comment(first, "long.txt", 3, "No halves.")
    comment(first, "scratch.txt", 1, "Put this in the README.")

    press(first, "drop", part=f"{first.files.get(path='long.txt').pk}:0")
    press(latest(), "drop", part=latest().files.get(path="scratch.txt").pk)
    comment(first, "shop/shipping.py", 6, "Begun before the drops.")

    third = latest()
    places = [(one.line, one.is_outdated, one.quote) for one in placed_comments(third)]
    assert places == [
        (25, False, "twenty-five"),
        (25, False, "line 25"),
        (2, True, "and a half"),
        (0, True, "Not wanted."),
        (6, False, FIX.strip()),
    ]
    page = look_at(third)
    assert all(one.body in page for one in LineComment.objects.all())
    assert all(words in page for words in ("5 line comments", "From revision 1", "no longer changes"))

    model.reply("fix", COMMENTED)
    press(third, "revise")
    prompt = model.calls_to("fix")[0].prompt
    assert all(one.body in prompt for one in LineComment.objects.all())
    assert all(words in prompt for words in ("long.txt, line 25:", "left out of the change", "read: Not wanted."))


def test_an_answered_comment_stays_and_is_sent_again_only_if_reopened(change, press, comment, look_at, model, ticket):
    comment(change, "shop/shipping.py", 6, "Explain the boundary.")
    model.reply("fix", COMMENTED, diff(create("a.txt", "a\n")), diff(create("b.txt", "b\n")))
    press(change, "revise")

    assert all(words in look_at(latest()) for words in ("Explain the boundary.", "Sent to the model for revision 2"))
    assert "Say what should change" in press(latest(), "revise").text
    press(latest(), "revise", message="Add a file.")
    press(latest(), f"comments/{LineComment.objects.get().pk}/resolve", reopen="on")
    press(latest(), "revise")

    assert ["Explain the boundary." in call.prompt for call in model.calls_to("fix")] == [True, False, True]
    entry = ticket.history.last()
    assert (entry.author, entry.summary) == (None, "proposed revision 4 of the change, at Teammate's request")


@pytest.mark.parametrize("how", ["regenerate", "implement"])
def test_writing_the_change_afresh_keeps_its_comments_and_sends_them(change, press, comment, look_at, model, api, how):
    comment(change, "shop/shipping.py", 6, "Explain the boundary.")
    model.reply("implement", lambda call: diff(FIX_SHIPPING, create("a.txt", "a\n")))

    press(change, "regenerate") if how == "regenerate" else api.post(IMPLEMENT, ticket_id="SHOP-1")

    assert "Explain the boundary." in model.calls_to("implement")[-1].prompt
    assert all(words in look_at(latest()) for words in ("Explain the boundary.", "1 line comment"))


def test_upgrading_resolves_only_the_comments_that_a_model_has_answered(change, press, comment, model):
    comment(change, "shop/shipping.py", 6, "Answered.")
    model.reply("fix", COMMENTED)
    press(change, "revise")
    comment(latest(), "shop/shipping.py", 6, "Waiting.")
    LineComment.objects.update(is_resolved=False, answered_in=None)

    import_module("quality.migrations.0008_answered_line_comments").resolve_answered_comments(apps, None)

    assert list(LineComment.objects.values_list("is_resolved", "answered_in")) == [(True, latest().pk), (False, None)]


def test_viewed_marks_are_ones_own_and_clear_when_the_file_changes(propose, press, model, teammate, viewer, client_as):
    first = propose(diff(FIX_SHIPPING, create("notes.txt", "A note.\n")))
    for file in first.files.all():
        press(first, "viewed", file=file.pk, is_viewed="on")
    client_as(viewer).post(f"{first.get_absolute_url()}/viewed", {"file": file.pk, "is_viewed": "on"})
    assert (len(viewed_paths(first, teammate)), viewed_paths(first, viewer)) == (2, {"shop/shipping.py"})

    model.reply("fix", COMMENTED)
    press(first, "revise", message="Say why.")

    assert (viewed_paths(latest(), teammate), viewed_paths(latest(), viewer)) == ({"notes.txt"}, set())
    press(latest(), "viewed", file=latest().files.get(path="notes.txt").pk)
    assert not viewed_paths(latest(), teammate)


def test_the_changes_since_a_revision_leave_out_what_a_newer_base_brought(propose, press, look_at, model, remote):
    first = propose(diff(FIX_SHIPPING, create("notes.txt", "A note.\n")))
    remote.commit({"shop/shipping.py": SHOP["shop/shipping.py"].replace("= 50", "= 60"), "news.txt": "x\n"})
    sync_repository(first.repository)
    press(first, "rebase")
    assert "makes the same edits as revision 1" in look_at(latest(), "?since=1")
    model.reply("fix", COMMENTED)
    press(latest(), "revise", message="Say why.")

    files = look_at(latest(), "?since=1").partition('aria-label="Changed files"')[2].partition('id="next-steps"')[0]

    assert "1 file changed since revision 1" in files
    assert (files.count('class="line added"'), files.count('class="line removed"')) == (1, 1)
    assert not any(words in files for words in ("notes.txt", "news.txt", "Drop this", "Comment on old line"))
    assert "2 files changed" in look_at(latest(), "?since=nonsense")


def test_undoing_a_rejection_brings_back_the_change_and_what_was_built_on_it(api, model, ticket, teammate, press):
    for title in ("One", "Two"):
        create_subtask(parent=ticket, actor=teammate, title=title)
    model.reply("implement", diff(create("one.txt", "1\n")), diff(create("two.txt", "2\n")))
    lower, upper = (api.post(IMPLEMENT, ticket_id=key)["message_id"] for key in ("SHOP-1-1", "SHOP-1-2"))

    press(Change.objects.get(pk=lower), "reject")
    assert Change.objects.get(pk=upper).state == "stale"
    press(Change.objects.get(pk=lower), "reject/undo")

    assert all(api.post(APPROVE, message_id=change)["commit_sha"] for change in (lower, upper))


def test_a_rejection_is_not_undone_over_newer_work(change, propose, press, look_at, api):
    press(change, "reject")
    assert "Undo the rejection" in look_at(change)
    newer = propose(THE_FIX)
    assert "Undo the rejection" not in look_at(change)
    assert "A newer change awaits review" in press(change, "reject/undo").text

    api.post(APPROVE, message_id=newer.pk)
    press(change, "reject/undo")

    assert api.refusal(409, APPROVE, message_id=change.pk)["code"] == "change_stale"
