from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.chat.models import ChatMessage, Conversation
from agents.gateway.models import Operation
from tests.support.jobs import run_jobs
from tests.support.replies import THE_FIX


def test_a_plain_form_starts_a_tickets_thread_and_the_link_then_opens_it(client_as, teammate, model, ticket):
    client, link = client_as(teammate), f"/o/acme/chat?ticket={ticket.key}"
    model.reply("chat", "<script>alert(1)</script>\n\n```python\nreturn 1\n```")
    assert f"Ask about {ticket.key}" in client.get(link).text

    url = client.post("/o/acme/chat/on/shop", {"ticket": ticket.key, "message": "Why <b>?"}).url
    run_jobs()

    assert client.get(link).url == url
    assert client.get(f"{link}&new").status_code == 200
    page = client.get(url).text
    assert all(text in page for text in ("tok-keyword", "coder · simple · $", "Why &lt;b&gt;?"))
    assert "<script>alert" not in page


def test_a_thread_costs_the_same_queries_however_long(say, model, client_as, teammate):
    model.reply("chat", THE_FIX, "Yes.")
    client, url = client_as(teammate), say("Fix it")["url"]
    with CaptureQueriesContext(connection) as short:
        assert "Awaiting review" in client.get(url).text
    expected = len(short)
    say("Sure?")
    say("Really?")
    with CaptureQueriesContext(connection) as longer:
        client.get(url)
    assert len(longer) == expected


def test_viewers_read_outsiders_see_nothing_and_only_some_may_delete(say, client_as, viewer, outsider, maintainer):
    data = say("Hello")
    thread, answer = f"chat/{data['conversation_id']}", f"chat/messages/{data['message_id']}"
    reader, stranger = client_as(viewer), client_as(outsider)

    assert "Viewers can read" in reader.get(data["url"]).text
    for path in (thread, f"{answer}/events", "chat/on/shop/files", "chat/on/shop/panel"):
        assert stranger.get(f"/o/rival/{path}").status_code == 404
    for path in (f"{thread}/send", f"{thread}/delete", f"{answer}/stop", f"{answer}/resume", "chat/on/shop"):
        assert stranger.post(f"/o/rival/{path}", {"message": "Hi"}).status_code == 404
        assert reader.post(f"/o/acme/{path}", {"message": "Hi"}).status_code == 403
    viewer.role = "developer"
    viewer.save()
    assert reader.post(f"/o/acme/{thread}/delete").status_code == 403

    client_as(maintainer).post(f"/o/acme/{thread}/delete")
    assert (Conversation.objects.count(), ChatMessage.objects.count(), Operation.objects.count()) == (0, 0, 1)


def test_each_missing_thing_names_the_next_step(client_as, owner, connect):
    client = client_as(owner)
    assert "No repository yet" in client.get("/o/acme/chat").text
    connect({"a.py": "", "a.env": ""})
    assert "Chat needs a model provider" in client.get("/o/acme/chat").text
    assert "<html" not in client.get("/o/acme/chat/on/shop/panel").text
    assert client.get("/o/acme/chat/on/shop/files?q=a").json() == {"paths": ["a.py"]}
