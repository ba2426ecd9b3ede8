import pytest

from agents.chat.models import ChatMessage, Conversation
from agents.chat.tasks import resume_answer, send_message, stop_answer
from agents.context.models import AgentRules
from agents.gateway.models import ModelPolicy, Operation
from agents.gateway.providers import ModelSpec
from quad.core.errors import Conflict
from quad.jobs.running import RunningJob
from tests.support.jobs import finish, run_jobs
from tests.support.models import CutOff, Says
from tests.support.remotes import BUG
from tests.support.replies import calls

CHAT = "/api/ai/chat"


def test_an_answer_draws_on_the_code_the_rules_and_the_ticket_without_a_fetch(say, model, ticket, remote):
    AgentRules.objects.create(organization=ticket.organization, text="Amounts are cents.")
    run_jobs()
    remote.bare.rename(remote.bare.with_name("unreachable"))
    model.reply("chat", Says("It is five.", input_tokens=1000, output_tokens=100))

    data = say("What does shipping cost?", ticket_id=ticket.key)

    assert data.items() >= {"content": "It is five.", "tier": "simple", "model": "coder", "change": None}.items()
    assert data["cost_usd"] == 0.0045
    (call,) = model.calls
    assert call.is_streamed
    assert all(text in call.prompt for text in (BUG, "Amounts are cents.", "Fifty ships free", "What does shipping"))
    assert Operation.objects.get().ticket == ticket


def test_one_thread_keeps_its_history_across_three_providers(api, fleet, repository):
    servers = [fleet.add(kind, priority=rank) for rank, kind in enumerate(["anthropic", "gemini", "ollama"])]
    thread = None
    for number, server in enumerate(servers):
        server.reply("chat", f"Answer number {number}.")
        thread = api.post(CHAT, repository="shop", message=f"Question {number}?", conversation_id=thread)[
            "conversation_id"
        ]
        server.reply("chat", 401)

    last = servers[-1].calls[-1].prompt
    said = ["Question 0?", "Answer number 0.", "Question 1?", "Answer number 1.", "Question 2?"]
    assert sorted(said, key=last.index) == said


def test_each_message_is_routed_alone_and_an_override_lasts_for_one(api, fleet, repository):
    fleet.add(models=[ModelSpec(tier, [tier], 1, 1, 32_000) for tier in ("simple", "medium", "complex")])
    first = api.post(CHAT, repository="shop", message="Find the flaws in this architecture")
    more = {"conversation_id": first["conversation_id"], "message": "Explain this function"}

    answers = [first, api.post(CHAT, tier="medium", **more), api.post(CHAT, **more)]

    assert [answer["model"] for answer in answers] == ["complex", "medium", "simple"]


def test_mentioned_files_are_sent_unless_they_may_not_be(api, model, connect):
    notes = "".join(f"line {number}\n" for number in range(1, 100))
    connect({"docs/my notes.txt": notes, ".env": "COLOUR=heliotrope\n", "logo.png": b"\0\1", "empty.py": ""})

    api.post(CHAT, repository="shop", message='Compare @"my notes.txt":10-11, @.env, @empty.py and @logo.png.')

    prompt = model.calls[0].prompt
    assert "docs/my notes.txt (lines 10-11 of 99)\n```\nline 10\nline 11\n```" in prompt
    assert "does not let models see or change .env" in prompt
    assert "logo.png is binary" in prompt
    assert "heliotrope" not in prompt


def test_the_model_may_look_around_but_not_for_ever(say, api, model):
    look = calls(("grep", {"pattern": "FLAT_RATE ="}))
    model.reply("chat", look, "Five.", look)

    assert say("What is the rate?")["content"] == "Five."
    assert "Matches for FLAT_RATE =: 1" in model.calls[1].prompt
    assert "same calls" in api.refusal(422, CHAT, repository="shop", message="And?")["message"]
    assert len(model.calls) == 2 + 4


def test_stop_keeps_what_had_streamed_and_trying_again_replaces_it(model, repository, teammate, monkeypatch):
    model.reply("chat", Says("One two three four five six seven eight. " * 4, fault="stall"), "Done.")
    thread = Conversation(repository=repository)
    _, answer = send_message(conversation=thread, actor=teammate, text="Count?")
    with pytest.raises(Conflict, match="still being answered"):
        send_message(conversation=thread, actor=teammate, text="Well?")
    stream = RunningJob.stream
    with monkeypatch.context() as patch:
        patch.setattr(RunningJob, "stream", lambda *args: (stream(*args), stop_answer(answer=answer, actor=teammate)))
        assert finish(answer.job).state == "cancelled"

    answer.refresh_from_db()
    assert answer.text.startswith("One two three")
    assert "shop/shipping.py" in answer.derived_from
    assert answer.was_stopped
    assert answer.cost_usd == answer.operation.cost_usd > 0
    assert model.hung_up.wait(10)

    resume_answer(answer=answer, actor=teammate)
    assert finish(answer.job).result["content"] == "Done."


def test_an_empty_reply_can_be_tried_again_and_a_cut_off_one_is_kept(api, model, repository):
    model.reply("chat", "", "", "", CutOff("It begins"))

    job_id = api.refusal(422, CHAT, repository="shop", message="Why?")["job_id"]
    api.send("POST", f"/api/jobs/{job_id}/resume", {})
    run_jobs()

    assert api.get(f"/api/jobs/{job_id}")["result"].items() >= {"content": "It begins", "is_cut_off": True}.items()


def test_secrets_are_masked_on_the_way_out_and_in_the_stored_answer(say, model):
    token = "ghp_" + "a1B2" * 9
    model.reply("chat", f"Use {token} there.\0")

    content = say(f"Is {token} valid?")["content"]

    assert token not in content + model.calls[0].prompt + Conversation.objects.get().title


def test_a_refused_message_stores_nothing(api, api_as, model, ticket, connect, viewer, outsider, acme):
    connect({"a.txt": "a\n"}, name="other")
    thread = api.post(CHAT, repository="shop", message="Hello")["conversation_id"]
    ModelPolicy.objects.create(organization=acme, highest_tier="medium")
    for status, client, body in [
        (400, api, {"repository": "shop", "message": " "}),
        (400, api, {}),
        (400, api, {"repository": "other", "conversation_id": thread}),
        (400, api, {"repository": "other", "ticket_id": ticket.key}),
        (413, api, {"repository": "shop", "message": "x" * 300_000}),
        (403, api, {"repository": "shop", "tier": "complex"}),
        (403, api_as(viewer), {"repository": "shop"}),
        (404, api_as(outsider), {"conversation_id": thread}),
    ]:
        client.refusal(status, CHAT, **{"message": "Hello"} | body)
    model.provider.delete()
    assert api.refusal(409, CHAT, repository="shop", message="Hello")["code"] == "no_provider"
    assert (Conversation.objects.count(), ChatMessage.objects.count()) == (1, 2)
