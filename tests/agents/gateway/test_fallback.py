from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from agents.gateway.failures import failure_from
from agents.gateway.models import Operation
from agents.gateway.prompt import Part
from agents.gateway.providers import ModelSpec
from quad.jobs.services import resume_job
from tests.support.models import Raw, Stall
from tests.support.providers.asking import asking, queued

TOO_LONG = Raw(400, {"error": {"message": "This model's maximum context length is 8192 tokens."}})


@pytest.fixture
def pair(fleet):
    first, second = fleet.add(name="first", priority=1), fleet.add(name="second", priority=2)
    second.reply("*", "From the second")
    return first, second


@pytest.mark.parametrize("status", [401, 402, 429, 500, 529])
def test_failing_provider_is_passed_over_and_rested(pair, teammate, status):
    first, second = pair
    first.reply("*", status)

    replies = [asking(teammate).reply for _ in range(2)]

    assert [reply.text for reply in replies] == ["From the second"] * 2
    assert (len(first.calls), len(second.calls), Operation.objects.count()) == (1, 2, 3)
    assert "; first " in replies[0].operation.routing_reason
    assert replies[1].operation.routing_reason.endswith("first failed a moment ago")


def test_rested_provider_goes_first_again(pair, teammate):
    first, _ = pair
    first.reply("*", Raw(429, headers={"Retry-After": "0"}), "From the first")
    assert [asking(teammate).reply.text for _ in range(2)] == ["From the second", "From the first"]
    first.provider.refresh_from_db()
    assert not first.provider.last_problem


def test_time_out_falls_to_the_next_and_is_charged_for_its_prompt(fleet, teammate):
    slow = fleet.add(name="slow", timeout_s=1)
    slow.reply("*", Stall())
    fleet.add(name="quick")

    assert asking(teammate).reply.operation.provider_name == "quick"

    timed_out = Operation.objects.get(provider_name="slow")
    assert (timed_out.cost_usd * 10**6, timed_out.is_estimated) == (3 * timed_out.input_tokens, True)
    assert timed_out.input_tokens
    assert slow.hung_up.wait(30)


def test_when_all_fail_each_answer_and_next_step_is_given(fleet, teammate):
    fleet.add(name="keyed").reply("*", 401)
    fleet.add(name="broke").reply("*", 402)
    fleet.add(name="gone", base_url=fleet.closed_address())

    asked = asking(teammate)

    assert asked.error == (502, "upstream_failed")
    assert "keyed refused the API key (HTTP 401: scripted 401). Enter a valid key" in asked.message
    assert "broke says that the account is out of money (HTTP 402: scripted 402). Top it up" in asked.message
    assert "gone could not be reached" in asked.message
    assert "Connection refused" in asked.message
    assert not Operation.objects.exclude(cost_usd=0).exists()


def test_only_provider_is_tried_even_while_it_rests(model, teammate):
    model.reply("*", 401, "Mended")
    asked = asking(teammate)
    assert (asked.error, asked.waits) == ((502, "upstream_failed"), [])
    assert asking(teammate).reply.text == "Mended"


@pytest.mark.parametrize(("status", "least", "most"), [(429, 60, 70), (503, 10, 20)])
def test_waiting_is_bounded_and_starts_afresh_when_a_person_retries(model, teammate, status, least, most):
    model.reply("*", status)
    asked = asking(teammate)

    assert asked.error == (502, "upstream_failed")
    assert len(asked.waits) == 5
    assert least < sum(asked.waits) < most
    assert len(model.calls) == Operation.objects.count() == 6

    model.reply("*", status, "At last")
    resume_job(job=asked.job, actor=teammate)
    assert asked.run().reply.text == "At last"


def test_other_jobs_honour_a_retry_after(model, teammate):
    model.reply("*", Raw(429, headers={"Retry-After": "90"}), "Welcome back")
    queued(teammate).run_once()

    other = queued(teammate).run_once()

    assert (other.job.state, len(model.calls)) == ("queued", 1)
    other.skip_wait()
    assert other.run().reply.text == "Welcome back"


def test_retry_after_of_hours_fails_at_once_and_says_so(model, teammate):
    model.reply("*", Raw(429, headers={"Retry-After": "7200"}))
    asked = asking(teammate)
    assert not asked.waits
    assert "pause of 120 minutes" in asked.message


def test_retry_after_may_be_a_date_or_nonsense():
    def seconds(header):
        return failure_from(429, {"retry-after": header}, "").retry_after

    assert 3000 < seconds(format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)) <= 3600
    assert [seconds(header) for header in ("-5", "nan", "soon", "")] == [0, None, None, None]


def excerpt(name, **options):
    return Part(f"{name} " + "word " * 2000, "code", f"{name}.py", **options)


def test_optional_parts_are_left_out_last_first_until_the_prompt_fits(fleet, teammate):
    server = fleet.add(models=[ModelSpec("small", None, 1, 1, 8000)])

    reply = asking(teammate, *(excerpt(name, is_optional=name != "delta") for name in ("alpha", "beta", "delta"))).reply

    [call] = server.calls
    assert [name in call.prompt for name in ("alpha", "beta", "delta")] == [True, False, True]
    assert reply.operation.input_tokens + call.max_tokens <= 8500
    assert [part["path"] for part in reply.operation.transcript.left_out] == ["beta.py"]


def test_prompt_is_shrunk_when_the_provider_finds_it_too_long(model, teammate):
    model.reply("*", lambda call: TOO_LONG if "beta" in call.prompt else "It fits")
    assert asking(teammate, excerpt("alpha"), excerpt("beta", is_optional=True)).reply.text == "It fits"


@pytest.mark.parametrize(("context", "called"), [(1000, ["large"]), (8000, ["small", "large"])])
def test_prompt_that_cannot_shrink_moves_to_a_larger_model(fleet, teammate, context, called):
    small, large = ModelSpec("small", ["medium"], 1, 1, context), ModelSpec("large", ["complex"], 2, 2, 100_000)
    server = fleet.add(models=[small, large])
    server.reply("*", lambda call: TOO_LONG if call.model == "small" else "It fits")

    assert "larger context" in asking(teammate, excerpt("alpha")).reply.operation.routing_reason
    assert [call.model for call in server.calls] == called


def test_prompt_that_fits_no_model_is_refused_with_the_sizes(fleet, teammate):
    server = fleet.add(models=[ModelSpec("small", None, 1, 1, 1000)])
    asked = asking(teammate, excerpt("alpha"))
    assert (asked.error, server.calls) == ((413, "prompt_too_long"), [])
    assert "small holds 1,000" in asked.message
