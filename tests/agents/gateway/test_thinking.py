import json

import pytest

from agents.gateway.activities import Activity, Tier
from agents.gateway.models import ProviderModel
from agents.gateway.providers import ModelSpec
from agents.gateway.streams import Received
from tests.support.models import Raw, Says
from tests.support.providers.asking import asking
from tests.support.providers.protocols import event


@pytest.mark.parametrize(
    ("kind", "small", "code"),
    [
        ("anthropic", '"effort": "low"', '"effort": "medium"'),
        ("gemini", '"thinkingLevel": "low"', '"thinkingLevel": "medium"'),
        ("openai", '"reasoning_effort": "none"', '"reasoning_effort": "medium"'),
        ("deepseek", '"type": "disabled"', '"type": "enabled"'),
        ("ollama", '"think": false', '"messages"'),
    ],
)
def test_each_activity_has_its_effort_and_room_for_it(fleet, teammate, kind, small, code):
    server = fleet.add(kind)
    asking(teammate, activity=Activity.COMPLETE)
    asking(teammate)
    assert small in json.dumps(server.calls[0].body)
    assert code in json.dumps(server.calls[1].body)
    assert server.calls[0].max_tokens > 4000
    assert server.calls[1].max_tokens > 32_000


def test_a_model_that_thinks_only_when_told_to_is_not_told_to(fleet, teammate):
    server = fleet.add("anthropic", models=[ModelSpec("claude-haiku-4-5")])
    assert asking(teammate).reply
    assert "thinking" not in server.calls[0].body


def test_a_model_that_thinks_keeps_its_own_temperature(fleet, teammate):
    server = fleet.add("gemini")
    assert asking(teammate, tier=Tier.COMPLEX).reply
    assert server.calls[0].body["generationConfig"].get("temperature", 1) == 1


def test_after_a_reply_that_was_all_thinking_the_next_has_less_effort_and_more_room(fleet, teammate):
    server = fleet.add("anthropic")
    server.reply("implement", Says(None, "length", thinking="Let me see. " * 500, output_tokens=2000), "Done.")
    asking(teammate, steps=("one", "two", "three"))
    assert [call.body["output_config"]["effort"] for call in server.calls] == ["medium", "low", "medium"]
    assert server.calls[1].max_tokens > server.calls[0].max_tokens


def test_a_model_that_is_seen_to_think_is_given_room_from_then_on(fleet, teammate):
    server = fleet.add()
    server.reply("implement", "<think>Fifty is the threshold.</think>\n\nUse >=.")
    assert [reply.text for reply in asking(teammate, steps=("one", "two")).replies] == ["Use >=."] * 2
    assert ProviderModel.objects.get().can_reason
    assert server.calls[1].max_tokens > server.calls[0].max_tokens


@pytest.mark.parametrize("size", [1, 2, 5, 100])
@pytest.mark.parametrize(
    ("sent", "text"),
    [
        ("\n<think>a < b</think>\nYes <think>", "Yes <think>"),
        ("<thin air", "<thin air"),
        ("<think>never closed", ""),
        ("  x = '<think></think>'", "  x = '<think></think>'"),
        ("<", "<"),
    ],
)
def test_only_a_leading_think_block_is_thinking_however_the_stream_is_cut(sent, text, size):
    received = Received()
    pieces = [received.add_content(sent[start : start + size]) for start in range(0, len(sent), size)]
    assert "".join(pieces) + received.flush() == "".join(received.text) == text


@pytest.mark.parametrize("kind", ["ollama", "openai_compatible"])
def test_think_tags_and_repeats_in_code_arrive_whole(fleet, teammate, kind):
    code = "TAGS = '<think>', '</think>'\n".ljust(48) + "0, 0, 0, 0, 0, 0, 0, 0, " * 150
    fleet.add(kind).reply("implement", Says(code, piece_size=24))
    asked = asking(teammate, stream=True)
    assert asked.reply.text == asked.streamed == code


def test_content_that_is_a_list_of_thinking_and_text_is_read(fleet, teammate):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    contents = [[thought], [thought, {"type": "text", "text": "Use "}], ">=."]
    choices = [{"delta": {"content": one}} for one in contents] + [{"delta": {}, "finish_reason": "stop"}]
    body = "".join(event({"id": "r", "model": "m", "choices": [{"index": 0} | one]}) for one in choices)
    fleet.add().reply("implement", Raw(200, body))
    reply = asking(teammate).reply
    assert (reply.text, reply.thinking["reasoning_content"]) == ("Use >=.", "Hm.Hm.")
