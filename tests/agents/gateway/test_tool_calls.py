"""Tool calls through real litellm, in each provider's own protocol."""

import json
from dataclasses import replace

import pytest

from agents.gateway.models import ProviderModel
from agents.gateway.prompt import Message, Part
from agents.gateway.providers import ModelSpec, start_connection_test
from agents.gateway.tool_calls import ToolSpec, calls_in_text
from gitops.edits import EditRefused
from tests.support.jobs import result_of
from tests.support.models import Raw, Says
from tests.support.providers.asking import asking, prompt_of
from tests.support.providers.script import SIGNATURE

SHELL = ToolSpec("run", "Runs a command.", {"type": "object", "properties": {"command": {"type": "string"}}})
OPENING = replace(prompt_of(), tools=(SHELL,))
CALLS = (("run", {"command": "ls"}), ("run", {"command": 'echo "é"'}))
THINKS_AND_CALLS = Says("Looking.", calls=CALLS, thinking="Where is it?")
KINDS = ["anthropic", "gemini", "openai", "deepseek", "openrouter", "ollama", "openai_compatible"]


def add(fleet, kind, **fields):
    server = fleet.add(kind, **fields)
    server.provider.offered_models.update(tool_calls=True)
    return server


def after(reply):
    said = Message("assistant", (Part(reply.text, "history"),), reply.calls, reply.thinking, reply.author)
    results = (Message("tool", (Part(text, "output"),), tool="run") for text in ("first result", "second result"))
    return OPENING.with_messages(said, *results)


@pytest.mark.parametrize("kind", KINDS)
def test_calls_arrive_and_go_back_with_their_results_and_thinking(fleet, teammate, kind):
    server = add(fleet, kind)
    server.reply("implement", THINKS_AND_CALLS, "Done.")

    reply = asking(teammate, prompt=OPENING).reply
    assert asking(teammate, prompt=after(reply)).reply.text == "Done."

    assert (reply.text, tuple((call.name, call.values) for call in reply.calls)) == ("Looking.", CALLS)
    first, second = server.calls
    assert first.body["tools"]
    assert "To use tools" not in first.prompt
    assert second.prompt.index("first result") < second.prompt.index("second result")
    assert (SIGNATURE if kind in ("anthropic", "gemini", "openai", "openrouter") else "Where is it?") in json.dumps(
        second.body
    )


@pytest.mark.parametrize("kind", ["anthropic", "gemini", "openai"])
@pytest.mark.parametrize("successor", ["anthropic", "deepseek", "openai_compatible"])
def test_another_provider_takes_over_without_the_first_ones_signatures(fleet, teammate, kind, successor):
    first, second = add(fleet, kind, priority=1), add(fleet, successor, name="second", priority=2)
    first.reply("implement", THINKS_AND_CALLS, 401)
    second.reply("implement", "Done.")

    assert asking(teammate, prompt=after(asking(teammate, prompt=OPENING).reply)).reply.text == "Done."

    sent = json.dumps(second.calls[0].body)
    assert SIGNATURE not in sent
    assert sent.count("c00002001") == 2  # The second call, and its result.


def test_a_model_without_tool_calling_sees_the_same_calls_as_text(fleet, teammate):
    add(fleet, "anthropic", priority=1).reply("implement", THINKS_AND_CALLS, 401)
    plain = fleet.add(priority=2)

    assert asking(teammate, prompt=after(asking(teammate, prompt=OPENING).reply)).reply

    body = plain.calls[0].body
    assert "tools" not in body
    assert [message["role"] for message in body["messages"]] == ["system", "user", "assistant", "user"]
    assert "run: Runs a command." in body["messages"][0]["content"]
    assert tuple((call.name, call.values) for call in calls_in_text(body["messages"][2]["content"])) == CALLS


def test_a_rejected_signature_is_dropped_and_the_turn_goes_on(fleet, teammate):
    server = add(fleet, "anthropic")
    rejected = Raw(400, {"error": {"message": "Invalid `signature` in `thinking` block"}})
    server.reply("implement", THINKS_AND_CALLS, rejected, "Done.")
    assert asking(teammate, prompt=after(asking(teammate, prompt=OPENING).reply)).reply.text == "Done."
    assert SIGNATURE not in json.dumps(server.calls[2].body)


@pytest.mark.parametrize(
    ("kind", "name", "mark", "count"),
    [
        ("anthropic", "claude-sonnet-5-5", "cache_control", 3),
        ("openrouter", "anthropic/claude-sonnet-5.5", "cache_control", 3),
        ("openai", "gpt-6.2-sol", "prompt_cache_breakpoint", 1),
        ("deepseek", "deepseek-flash", "cache", 0),
    ],
)
def test_cache_marks_go_to_the_providers_that_want_them(fleet, teammate, kind, name, mark, count):
    server = add(fleet, kind, models=[ModelSpec(name, None, 1, 1)])
    server.reply("implement", THINKS_AND_CALLS)
    assert asking(teammate, prompt=after(asking(teammate, prompt=OPENING).reply)).reply
    assert json.dumps(server.calls[1].body).count(mark) == count


@pytest.mark.parametrize(
    ("replies", "found"), [([Says(None, calls=[("say", {"word": "OK"})])], True), (["OK"], False), ([400, "OK"], False)]
)
def test_the_connection_test_finds_out_whether_a_model_calls_tools(model, owner, replies, found):
    model.reply("connection_test", *replies)
    result_of(start_connection_test(model.provider, owner))
    assert ProviderModel.objects.get().tool_calls is found


def test_calls_in_text_are_read_leniently_and_broken_ones_are_refused():
    text = 'Sure.\n```json\n{"tool_calls": [{"function": {"name": "run", "arguments": "{\\"a\\": 1}"}}, 7]}\n```'
    assert [(call.name, call.values) for call in calls_in_text(text)] == [("run", {"a": 1}), ("", None)]
    assert calls_in_text("The API has a field called tool_calls.") == ()
    with pytest.raises(EditRefused):
        calls_in_text('{"tool_calls": [{"name": "run", "arguments": {"command": "l')
