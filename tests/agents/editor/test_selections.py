from agents.chat.models import Conversation
from tests.support.jobs import run_jobs


def ask(client, path, text="SECRET_SAUCE = 42\r\nMORE = 1", line="7"):
    selection = {"selection_path": path, "selection_line": line, "selection_text": text}
    response = client.post("/o/acme/chat/on/shop", {"message": "Why?", **selection}, headers={"HX-Request": "true"})
    run_jobs()
    return response


def test_the_model_gets_the_selection_as_it_is_in_the_editor(model, repository, client_as, teammate):
    model.reply("chat", "Because.")
    client = client_as(teammate)

    assert "shop/new.py:7-8" in ask(client, "shop/new.py").text

    assert "shop/new.py (lines 7-8)" in model.calls[0].prompt
    assert "SECRET_SAUCE = 42\nMORE = 1" in model.calls[0].prompt
    thread = Conversation.objects.get()
    assert "shop/new.py" in thread.messages.last().derived_from
    assert "Because." in client.get("/o/acme/chat/on/shop/panel", {"thread": thread.pk}).text
    assert "Because." not in client.get("/o/acme/chat/on/shop/panel", {"thread": "nonsense"}).text


def test_a_selection_in_a_withheld_file_reaches_no_model(model, repository, client_as, teammate):
    model.reply("chat", "I cannot see it.")

    ask(client_as(teammate), ".env")

    assert "SECRET_SAUCE" not in model.calls[0].prompt
    assert ask(client_as(teammate), "shop/tax.py", line="-1").status_code == 400
