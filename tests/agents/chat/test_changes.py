import json

from agents.loop.fixes import fix_loop
from gitops.changes.services import tree_of
from gitops.models import Change
from tests.support.remotes import BUG, FIX
from tests.support.replies import APPROVE, FIX_SHIPPING, THE_FIX, calls, create, diff, done, edit_files, modify, run

MISPLACED = diff(modify("shop/shipping.py", ("no such line", "x = 1")))


def test_an_edit_becomes_a_change_with_no_second_call_and_is_tested_in_the_batch_queue(
    say, api, model, remote, monkeypatch
):
    queues = []

    def prove_and_fix(ctx, *more):
        draft = fix_loop.prove_and_fix(ctx, *more)
        queues.append(ctx.job.row.queue)
        return draft

    monkeypatch.setattr("agents.chat.pipeline.prove_and_fix", prove_and_fix)
    model.reply("chat", f"I will include fifty.\n\n```json\n{json.dumps(THE_FIX)}\n```")

    data = say("Make fifty ship free")

    assert (len(model.calls), queues) == (1, ["batch"])
    assert data["content"] == "I will include fifty.\n\nFifty ships free."
    assert data["change"]["message_id"] == data["change_id"]
    assert data["change"]["cost_usd"] == data["cost_usd"]
    branch = api.post(APPROVE, message_id=data["change_id"])["branch"]
    assert FIX.encode() in remote.read("shop/shipping.py", branch)


def test_a_second_request_revises_the_open_change(say, model, ticket):
    model.reply("chat", THE_FIX, diff(create("NEWS.md", "Fifty ships free.\n")))

    first, second = say("Fix it", ticket_id=ticket.key), say("Add a news entry too")

    change = Change.objects.get(pk=second["change_id"])
    assert (str(change.previous_id), change.title) == (first["change_id"], ticket.title)
    assert [file.path for file in change.files.all()] == ["NEWS.md", "shop/shipping.py"]
    assert f"-{BUG}" in model.calls[1].prompt
    assert list(ticket.changes.filter(state="proposed")) == [change]


def test_a_refused_edit_is_sent_back_even_after_a_look(say, model):
    model.reply("chat", calls(("read", {"path": "shop/tax.py"})), MISPLACED, THE_FIX)

    data = say("Make fifty ship free")

    assert len(model.calls) == 3
    assert "Nothing was applied" in model.calls[2].prompt
    assert FIX.encode() in tree_of(Change.objects.get(pk=data["change_id"]))["shop/shipping.py"]


def test_edits_that_never_apply_fail_with_the_reason(api, model, repository):
    model.reply("chat", MISPLACED)

    error = api.refusal(422, "/api/ai/chat", repository="shop", message="Make fifty ship free")

    assert "shop/shipping.py" in error["message"]
    assert not Change.objects.exists()


def test_a_diff_that_illustrates_an_answer_costs_nothing_more(say, model):
    example = "A diff looks like this:\n\n```diff\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a\n+b\n```"
    model.reply("chat", example)

    data = say("What is a unified diff?")

    assert (data["content"], data["change"], len(model.calls)) == (example, None, 1)


def test_a_request_gets_the_shell_and_a_question_only_tools_that_read(say, model):
    model.provider.offered_models.update(tool_calls=True)
    writes = calls(run("echo made > made.txt"), edit_files(FIX_SHIPPING))
    model.reply("chat", writes, "It is five.", writes, calls(done()))

    question, request = say("What does shipping cost?"), say("Could you run the generator?")

    assert [tool["function"]["name"] for tool in model.calls[0].body["tools"]] == ["read", "grep", "search"]
    assert (question["content"], question["change"]) == ("It is five.", None)
    assert [file["path"] for file in request["change"]["suggestion"]["files"]] == ["made.txt", "shop/shipping.py"]
    assert (request["content"], len(model.calls)) == ("Fifty ships free.", 4)
