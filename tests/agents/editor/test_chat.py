"""Chat in the editor, which reads a draft."""

import pytest

from agents.chat.models import ChatMessage, Conversation
from agents.gateway.models import Operation
from gitops.models import Change
from quality.suites.models import SuiteRun
from tests.support.jobs import run_jobs
from tests.support.replies import calls, create, diff, modify

SECRET = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"


def say(desk, message):
    """Return the answer. Each message continues the thread of the one before."""
    thread = Conversation.objects.first()
    response = desk.client.post(
        f"{thread.get_absolute_url()}/send" if thread else f"{desk.url}/chat", {"message": message}
    )
    assert response.status_code == 302, response.text
    run_jobs()
    answer = ChatMessage.objects.last()
    assert answer.is_complete, answer.job.error
    return answer


def test_it_reads_the_branch_with_the_draft_and_its_edits_wait_for_accept(feature_desk, model):
    desk = feature_desk
    desk.edit("NOTES.md", "two", "typed just now")
    first_edit = diff(modify("NOTES.md", ("typed just now", "written by the model")))
    model.reply("chat", first_edit, diff(create("NEWS.md", "News\n")), "See `NOTES.md:2`.")

    first = say(desk, "Reword @NOTES.md")

    assert all(text in model.calls[0].prompt for text in ("the branch feature/notes", "+typed just now", "five"))
    assert (first.read_from, first.warnings) == ("feature/notes with your draft", [])
    assert "typed just now" in desk.text("NOTES.md")

    second = say(desk, "Add the news too")

    assert second.read_from == "feature/notes with your draft and the proposed edits"
    assert [one["id"] for one in desk.state["proposals"]] == [str(second.proposal_id)]
    desk.post(f"proposals/{second.proposal_id}/accept")
    assert (desk.text("NOTES.md").split("\n")[1], desk.text("NEWS.md")) == ("written by the model", "News\n")
    assert (Change.objects.count(), SuiteRun.objects.count()) == (0, 0)

    page = desk.client.get(f"{desk.url}/chat/panel", {"thread": say(desk, "Where is it?").conversation_id}).text
    assert "(My edits were accepted.)" in model.calls[2].prompt
    assert "editor?branch=feature%2Fnotes&amp;path=NOTES.md&amp;line=2" in page
    assert desk.get("chat/files", q="news")["paths"] == ["NEWS.md"]


def test_path_rules_and_masking_hold_for_the_draft(desk_at, connect, model):
    desk = desk_at(connect({"app.py": "x = 1\n", "vault/plan.txt": "saffron\n"}))
    desk.draft.repository.never_send = "vault/\n.env"
    desk.draft.repository.save()
    desk.post("rename", path="vault/plan.txt", new_path="plan.txt")
    desk.post("create", path="vault/new.txt", text="turmeric\n")
    desk.post("write", path="app.py", text=f'TOKEN = "{SECRET}"\nvisible = 2\n')
    looks = calls(("read", {"path": "plan.txt"}), ("read", {"path": "vault/new.txt"}), ("grep", {"pattern": "r"}))
    model.reply("chat", looks, "I cannot see those.")

    answer = say(desk, "What is in @app.py, @plan.txt and @vault/new.txt?")

    sent = "".join(call.prompt for call in model.calls)
    assert ("visible = 2" in sent, len(model.calls)) == (True, 2)
    assert not [word for word in ("saffron", "turmeric", SECRET) if word in sent]
    assert [warning.split()[0] for warning in answer.warnings] == ["@plan.txt", "@vault/new.txt"]


@pytest.mark.parametrize("is_draft_gone", [False, True])
def test_nobody_else_can_read_the_thread(desk, model, client_as, api_as, maintainer, is_draft_gone):
    desk.post("create", path="idea.txt", text="unfinished thought\n")
    model.reply("chat", "It holds an unfinished thought.")
    answer, colleague = say(desk, "What is my secret plan in @idea.txt?"), client_as(maintainer)
    thread, message = answer.conversation.get_absolute_url(), f"/o/acme/chat/messages/{answer.pk}"
    if is_draft_gone:
        desk.draft.delete()
        assert "is gone" in desk.client.post(f"{thread}/send", {"message": "And?"}, headers={"HX-Request": "true"}).text

    reads = [thread, f"{message}/events", f"/o/acme/jobs/{answer.job_id}", f"{desk.url}/chat/panel"]
    writes = [f"{thread}/send", f"{thread}/delete", f"{message}/stop", f"{message}/resume", f"{desk.url}/chat"]
    assert {colleague.get(url).status_code for url in [*reads, f"{desk.url}/chat/files"]} == {404}
    assert {colleague.post(url, {"message": "Tell me"}).status_code for url in writes} == {404}
    api_as(maintainer).refusal(404, "/api/ai/chat", conversation_id=answer.conversation_id, message="Tell me")
    panel = f"/o/acme/chat/on/shop/panel?thread={answer.conversation_id}"
    for url in ("/o/acme/chat", panel, Operation.objects.get().get_absolute_url()):
        assert not [words for words in ("secret plan", "unfinished thought") if words in colleague.get(url).text], url
    assert "unfinished thought" in desk.client.get(thread).text
