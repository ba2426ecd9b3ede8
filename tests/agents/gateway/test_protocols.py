"""Real litellm against each provider's own protocol."""

import contextvars
import gc
from decimal import Decimal

import pytest

from agents.gateway.activities import Activity, Tier
from agents.gateway.models import Operation
from agents.gateway.prompt import Part
from agents.gateway.providers import ModelSpec
from tests.support.models import CutOff, Raw, Says
from tests.support.providers.asking import asking, prompt_of, queued
from tests.support.providers.protocols import event

NATIVE = ["anthropic", "gemini", "openai", "ollama"]
KINDS = [*NATIVE, "deepseek", "openrouter", "openai_compatible"]
TEXT = "Orders of fifty or more ship free, and smaller ones pay five. Ça marche: 五十 ✓"


@pytest.mark.parametrize(
    ("kind", "path", "header", "prefix"),
    [
        ("anthropic", "/v1/messages", "x-api-key", ""),
        ("gemini", "/v1beta/models/gemini-3.8-flash:", "x-goog-api-key", ""),
        ("openai", "/v1/chat/completions", "Authorization", "Bearer "),
        ("deepseek", "/v1/chat/completions", "Authorization", "Bearer "),
        ("openrouter", "/v1/chat/completions", "Authorization", "Bearer "),
        ("openai_compatible", "/v1/chat/completions", "Authorization", "Bearer "),
        ("ollama", "/api/chat", "Authorization", "Bearer "),
    ],
)
def test_one_request_with_its_own_key_gives_text_and_usage(fleet, teammate, kind, path, header, prefix):
    server = fleet.add(kind)
    server.reply("implement", Says(TEXT, input_tokens=70, output_tokens=30))

    asked = asking(teammate, stream=True)

    operation = asked.reply.operation
    assert (asked.reply.text, asked.reply.is_cut_off, asked.streamed) == (TEXT, False, TEXT)
    assert (operation.input_tokens, operation.output_tokens, operation.is_estimated) == (70, 30, False)
    [call] = server.calls
    assert call.path.startswith(path)
    assert call.headers[header] == f"{prefix}key-for-{kind}-0123456789"
    assert (call.operation, call.model, call.is_streamed) == ("implement", operation.model_name, True)
    assert "careful programmer" in call.prompt
    assert (call.max_tokens > 32_000) == (kind != "openai_compatible")  # Room to think, for those that may.
    assert not server.stray_paths


@pytest.mark.parametrize("finish", ["stop", "length"])
def test_openai_models_that_only_have_the_responses_api(fleet, teammate, finish):
    server = fleet.add("openai", models=[ModelSpec("gpt-5.3-codex")])
    server.reply("implement", Says(TEXT, finish, input_tokens=70, output_tokens=30))

    reply = asking(teammate).reply

    assert (reply.text, reply.is_cut_off, reply.operation.output_tokens) == (TEXT, finish == "length", 30)
    assert [call.path for call in server.calls] == ["/v1/responses"]


@pytest.mark.parametrize("kind", NATIVE)
def test_cut_off_reply_is_returned_and_billed(fleet, teammate, kind):
    fleet.add(kind).reply("implement", CutOff(TEXT))
    reply = asking(teammate).reply
    assert (reply.text, reply.is_cut_off, reply.operation.output_tokens) == (TEXT, True, len(TEXT) // 4)


@pytest.mark.parametrize("kind", ["anthropic", "gemini", "openai"])
def test_reply_with_no_content_is_empty_and_billed(fleet, teammate, kind):
    fleet.add(kind).reply("implement", Says(None, "length", output_tokens=500, reasoning_tokens=500))
    reply = asking(teammate).reply
    assert (reply.text, reply.is_cut_off, reply.operation.output_tokens) == ("", True, 500)


@pytest.mark.parametrize("kind", ["anthropic", "gemini", "openai"])
def test_a_refusal_is_named_and_bought_once(fleet, teammate, kind):
    server = fleet.add(kind)
    server.reply("implement", Says(None, "content_filter", output_tokens=5))
    assert asking(teammate).error == (422, "declined")
    operation = Operation.objects.get()
    assert (len(server.calls), operation.output_tokens, operation.is_estimated) == (1, 5, False)


def test_a_prompt_that_gemini_blocks_goes_to_the_next_provider(fleet, teammate):
    blocked = {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {"promptTokenCount": 9}}
    gemini = fleet.add("gemini", priority=1)
    gemini.reply("implement", Raw(200, event(blocked)))
    fleet.add().reply("implement", TEXT)
    assert asking(teammate).reply.text == TEXT
    assert "declined" in Operation.objects.get(state="failed").error
    assert len(gemini.calls) == 1


def test_openais_400_for_a_used_up_limit_is_a_cut_off_reply(fleet, teammate):
    fleet.add("openai").reply("implement", Raw(400, openai_error("Could not finish the message because max_tokens")))
    assert asking(teammate).reply.is_cut_off


def test_deepseeks_lack_of_resources_is_not_taken_for_a_whole_reply(fleet, teammate):
    fleet.add("deepseek").reply("implement", Says("Half of", "insufficient_system_resource"), TEXT)
    assert asking(teammate).reply.text == TEXT


@pytest.mark.parametrize("kind", ["openai_compatible", "openai"])
def test_reply_without_usage_is_estimated(fleet, teammate, kind):
    server = fleet.add(kind)
    server.reply("implement", Says(TEXT, has_usage=False))

    operation = asking(teammate).reply.operation

    assert operation.is_estimated
    assert operation.input_tokens >= server.billed[0].input_tokens
    assert operation.output_tokens >= server.billed[0].output_tokens
    assert 0 < operation.cost_usd <= operation.reserved_usd


@pytest.mark.parametrize(
    ("kind", "written", "reasoning", "millionths"),
    [
        ("anthropic", 200, 0, 100 * 2 + 1000 * Decimal("0.1") + 200 * Decimal("2.5") + 250 * 10),
        ("openai", 200, 200, 100 * 2 + 1000 * Decimal("0.1") + 200 * Decimal("2.5") + 250 * 10),
        ("gemini", 0, 200, 300 * Decimal("0.75") + 1000 * Decimal("0.075") + 250 * Decimal("3.75")),
    ],
)
def test_cached_and_reasoning_tokens_are_priced_once(fleet, teammate, kind, written, reasoning, millionths):
    tokens = {"cached_tokens": 1000, "cache_write_tokens": written, "reasoning_tokens": reasoning}
    fleet.add(kind).reply("implement", Says(TEXT, input_tokens=1300, output_tokens=250, **tokens))

    operation = asking(teammate).reply.operation

    assert {name: getattr(operation, name) for name in tokens} == tokens
    assert operation.cost_usd == millionths / 1_000_000
    assert operation.cost_usd < operation.uncached_cost_usd < operation.top_tier_cost_usd


def test_long_prompt_pays_the_long_prompt_price(fleet, teammate):
    fleet.add("anthropic").reply("summarize", Says(TEXT, input_tokens=200_000, output_tokens=1000))
    assert asking(teammate, activity=Activity.SUMMARIZE).reply.operation.cost_usd == Decimal("0.1025")


def test_openrouters_own_figure_wins(fleet, teammate):
    fleet.add("openrouter").reply("implement", Says(TEXT, cost=0.00123))
    assert asking(teammate).reply.operation.cost_usd == Decimal("0.00123")


def test_openrouters_fee_is_added_to_what_the_accounts_own_key_paid(fleet, teammate):
    fleet.add("openrouter").reply("implement", Says(TEXT, cost=0.00095, upstream_cost=0.019))
    assert asking(teammate).reply.operation.cost_usd == Decimal("0.01995")


def openai_error(message, code=None):
    return {"error": {"message": message, "type": "invalid_request_error", "code": code}}


def anthropic_error(message):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def gemini_error(code, message, **more):
    return {"error": {"code": code, "message": message, "status": "INVALID_ARGUMENT", **more}}


COMMON_ERRORS = {
    401: "refused the API key",
    403: "refused the API key",
    404: "does not know the model",
    429: "is limiting the rate",
    503: "is overloaded",
}
ERRORS = [
    *((kind, Raw(status), said) for kind in NATIVE for status, said in COMMON_ERRORS.items()),
    ("anthropic", Raw(529), "is overloaded or failing (HTTP 529"),
    ("anthropic", Raw(400, anthropic_error("Your credit balance is too low to access the API")), "out of money"),
    ("anthropic", Raw(402), "out of money"),
    ("anthropic", Raw(413), "too long"),
    ("anthropic", Raw(400, anthropic_error("prompt is too long: 210000 tokens > 200000 maximum")), "too long"),
    ("gemini", Raw(400, gemini_error(400, "API key not valid. Please pass a valid API key.")), "refused the API key"),
    ("gemini", Raw(400, gemini_error(400, "The input token count exceeds the maximum number of tokens")), "too long"),
    ("openai", Raw(429, openai_error("You exceeded your current quota", "insufficient_quota")), "out of money"),
    ("openai", Raw(400, openai_error("Your input exceeds the context window of this model")), "too long"),
    ("openai", Raw(400, openai_error("Your request was rejected by our safety system")), "declined"),
    (
        "openrouter",
        Raw(403, openai_error("Your chosen model requires moderation and your input was flagged")),
        "declined",
    ),
    ("anthropic", Raw(400, anthropic_error("You have reached your specified API usage limits.")), "out of money"),
    ("anthropic", Raw(429, anthropic_error("enforced_spend_limit_reached")), "out of money"),
    ("deepseek", Raw(402), "out of money"),
    ("openrouter", Raw(402), "out of money"),
    ("openrouter", Raw(200, openai_error("Rate limit exceeded upstream", 429)), "is limiting the rate"),
    ("openai_compatible", Raw(422), "refused the request (HTTP 422: scripted 422)"),
    ("openai_compatible", Raw(200, "<html>Sign in</html>"), "did not answer as a model server"),
    ("openai_compatible", Raw(502, "<html>Bad gateway</html>"), "is overloaded or failing (HTTP 502)"),
]


@pytest.mark.parametrize(("kind", "answer", "said"), ERRORS)
def test_error_is_named_costs_nothing_and_is_not_retried_by_a_library(fleet, teammate, kind, answer, said):
    server = fleet.add(kind)
    server.reply("implement", answer)

    queued(teammate).run_once()

    operation = Operation.objects.get()
    assert said in operation.error
    assert (operation.state, operation.cost_usd, len(server.calls)) == ("failed", 0, 1)


@pytest.mark.parametrize("kind", NATIVE)
def test_retry_after_is_read_from_every_protocol(fleet, teammate, kind):
    fleet.add(kind).reply("implement", Raw(429, headers={"Retry-After": "40"}), TEXT)
    assert asking(teammate).waits == [40]


def test_geminis_delay_is_read_from_the_body(fleet, teammate):
    fleet.add("gemini").reply("implement", Raw(429, gemini_error(429, "Quota", details=[{"retryDelay": "31s"}])), TEXT)
    assert asking(teammate).waits == [31]


@pytest.mark.parametrize("fault", ["cut", "end", "error"])
@pytest.mark.parametrize("kind", [*NATIVE, "openai_compatible"])
def test_broken_stream_restarts_cleanly_and_is_charged_for_what_arrived(fleet, teammate, kind, fault):
    fleet.add(kind).reply("implement", Says("A first try that will never end. " * 9, fault=fault), TEXT)

    asked = asking(teammate, stream=True)

    assert asked.reply.text == asked.streamed == TEXT
    broken = Operation.objects.get(state="failed")
    assert broken.is_estimated
    assert 0 < broken.output_tokens < 1000
    assert broken.cost_usd <= broken.reserved_usd / 10


@pytest.mark.parametrize("kind", KINDS)
def test_redirect_is_not_followed(fleet, teammate, kind):
    elsewhere = fleet.server()
    fleet.add(kind).reply("implement", Raw(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))

    assert "Check its base URL" in asking(teammate).message
    assert not elsewhere.calls


@pytest.mark.parametrize("kind", ["ollama", "openai_compatible"])
def test_keyless_server_is_never_sent_the_servers_own_key(fleet, teammate, monkeypatch, kind):
    for name in ("OPENAI_API_KEY", "OLLAMA_API_KEY", "HOSTED_VLLM_API_KEY"):
        monkeypatch.setenv(name, "the-operators-own")
    server = fleet.add(kind, api_key="")

    assert asking(teammate).reply
    assert "the-operators-own" not in str(server.calls[0].headers)


def test_low_temperature_is_asked_for_code_only_where_the_model_takes_one(fleet, teammate):
    servers = [fleet.add(kind, priority=1) for kind in ("anthropic", "gemini", "openai", "openai_compatible")]
    for server in servers[:-1]:
        server.reply("*", 404)

    asking(teammate)
    asking(teammate, activity=Activity.CHAT)

    assert ["temperature" in str(server.calls[0].body) for server in servers] == [False, False, False, True]
    assert servers[-1].calls[0].body["temperature"] == 0.1
    assert "temperature" not in servers[-1].calls[1].body


def test_anthropic_is_sent_cache_marks_and_gemini_none(fleet, teammate):
    anthropic, gemini = fleet.add("anthropic"), fleet.add("gemini")
    anthropic.reply("*", 404)
    prompt = prompt_of(Part("The map", "map", is_stable=True), "The ticket")

    asking(teammate, prompt=prompt.continued(Part("read a.py", "reply"), Part("a = 1", "code")), tier=Tier.MEDIUM)

    blocks = [block for message in anthropic.calls[0].body["messages"] for block in message["content"]]
    assert [block["text"].strip() for block in blocks if "cache_control" in block] == ["The map", "The ticket", "a = 1"]
    assert "cache" not in str(gemini.calls[0].body)
    assert not gemini.stray_paths


def test_ollama_is_told_the_context_size_and_costs_nothing(fleet, teammate):
    server = fleet.add("ollama")
    assert asking(teammate).reply.operation.cost_usd == 0
    assert server.calls[0].body["options"]["num_ctx"] == 40_000
    assert server.calls[0].body["truncate"] is False


def test_collecting_a_stream_sets_no_context_variable(fleet, teammate):
    """Python 3.11 may collect in the middle of another variable's `set`, and a second one then crashes it."""
    fleet.add("openai_compatible").reply("implement", Says(TEXT))
    collector = contextvars.Context()
    gc.disable()
    try:
        assert asking(teammate, stream=True).streamed == TEXT
        collector.run(gc.collect)
    finally:
        gc.enable()
    assert not list(collector)
