import threading
from decimal import Decimal

import pytest
from django.db import connection

from agents.gateway.activities import Activity
from agents.gateway.calls import discard
from agents.gateway.models import CacheHit, Operation, StoredReply
from agents.gateway.prompt import Part, Prompt
from agents.gateway.tasks import settle_abandoned_calls
from quad.jobs.models import Job
from quad.jobs.scheduler import release_jobs_of
from quad.jobs.services import cancel_job, resume_job
from tests.support.jobs import steps_of
from tests.support.models import CutOff, Says, Stall
from tests.support.providers.asking import asking, queued


def test_call_is_recorded_with_its_prompt_reply_and_cost(model, teammate, ticket):
    model.reply("implement", Says("Done.", input_tokens=1000, output_tokens=100))
    code = Part("def shipping_cost(total): ...", "code", "shop/shipping.py", 5, 6)

    asked = asking(teammate, prompt=Prompt.of([], [code], baseline_tokens=9000), ticket=ticket)

    operation = Operation.objects.get()
    assert (operation.member, operation.ticket, operation.run.job) == (teammate, ticket, asked.job)
    assert (operation.activity, operation.tier, operation.baseline_tokens) == ("implement", "medium", 9000)
    assert (operation.provider_name, operation.model_name) == ("stand-in", "coder")
    assert (operation.cost_usd, operation.uses_credits) == (Decimal("0.0045"), False)
    assert operation.transcript.reply == "Done."
    where = {"role": "user", "source": "code", "path": "shop/shipping.py", "start_line": 5, "end_line": 6}
    assert operation.transcript.parts == [where | {"tokens": 6, "text": code.text}]
    assert asked.job.events.get().url == operation.get_absolute_url()
    [line] = steps_of(asked.job)
    assert line.startswith("Implementation: coder answered")
    assert line.endswith("(1,000 tokens in, 100 out, $0.0045)")


def test_text_that_postgresql_refuses_is_replaced(model, teammate):
    model.reply("implement", "a\0b")
    assert asking(teammate, "c\0d \ud800 <|endoftext|>").reply.text == "a\ufffdb"
    assert "c\ufffdd \ufffd <|endoftext|>" in model.calls[0].prompt


@pytest.mark.parametrize("stream", [False, True])
def test_resumed_job_buys_only_the_steps_that_it_lacks(model, teammate, stream):
    model.reply("implement", CutOff("First"), 401, "Second")
    asked = asking(teammate, steps=("one", "two"), stream=stream)
    assert asked.error == (502, "upstream_failed")

    resume_job(job=asked.job, actor=teammate)
    asked.run()

    assert [(reply.text, reply.is_cut_off) for reply in asked.replies] == [("First", True), ("Second", False)]
    assert asked.streamed == ("Second" if stream else "")
    assert len(model.calls) == Operation.objects.count() == 3


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("size", [3000, 200_000])
def test_oversized_reply_is_stopped_and_counts_as_cut_off(model, teammate, settings, stream, size):
    settings.MAX_REPLY_BYTES = 1000
    model.reply("implement", Says("é" * size, output_tokens=size // 20, piece_size=300))

    reply = asking(teammate, stream=stream).reply

    assert reply.is_cut_off
    assert len(reply.text.encode()) <= 1000
    assert reply.operation.is_estimated
    assert reply.operation.output_tokens >= 500


def test_same_inputs_are_served_from_the_cache(model, teammate, owner):
    model.reply("analyze", "The analysis", "Another")
    first = asking(teammate, activity=Activity.ANALYZE, cache=True).reply

    second = asking(owner, activity=Activity.ANALYZE, cache=True).reply

    assert (second.text, len(model.calls), Operation.objects.count()) == ("The analysis", 1, 1)
    hit = CacheHit.objects.get()
    assert (hit.member, hit.saved_usd) == (owner, first.operation.cost_usd)
    assert asking(teammate, "Another ticket", activity=Activity.ANALYZE, cache=True).reply.text == "Another"
    assert asking(teammate, activity=Activity.ANALYZE).reply.text == "Another"


def test_cache_serves_nothing_discarded_cut_off_or_empty(model, teammate):
    model.reply("implement", "Nonsense", CutOff("Half"), "", "Good", "Unused")
    discard(asking(teammate, cache=True).reply)
    assert [asking(teammate, cache=True).reply.text for _ in range(4)] == ["Half", "", "Good", "Good"]


def test_cache_is_not_shared_between_organizations(fleet, teammate, outsider):
    server = fleet.add(organization=None, models=[], kind="anthropic")
    server.provider.offered_models.update(input_usd_per_mtok=0, output_usd_per_mtok=0, cache_write_usd_per_mtok=0)
    server.provider.offered_models.update(cache_read_usd_per_mtok=0)
    server.reply("implement", "For Acme", "For the rival")
    assert [asking(member, cache=True).reply.text for member in (teammate, outsider)] == ["For Acme", "For the rival"]


def test_recorded_reply_needs_no_provider_and_costs_nothing(teammate, monkeypatch):
    monkeypatch.setattr("agents.gateway.calls.recorded_reply", lambda run, activity, step: f"Recorded {activity}")

    asked = asking(teammate, stream=True)

    assert (asked.reply.text, asked.streamed, asked.reply.is_recorded) == ("Recorded implement",) * 2 + (True,)
    assert Operation.objects.get().cost_usd == 0


def test_job_pauses_each_time_that_it_has_spent_its_limit(model, teammate):
    model.reply("implement", Says("Dear", input_tokens=400_000, output_tokens=0))
    asked = asking(teammate, steps="abcde")

    assert (asked.job.state, len(model.calls)) == ("waiting", 2)
    assert "has cost $2.40" in asked.job.question["text"]
    resume_job(job=asked.job, actor=teammate)
    assert (asked.run().job.state, len(model.calls)) == ("waiting", 4)
    resume_job(job=asked.job, actor=teammate)
    assert (asked.run().job.state, len(model.calls)) == ("done", 5)


def from_another_process(act, then):
    """A scripted reply that first does something on a database connection of its own."""

    def answer(call):
        act()
        connection.close()
        return then

    return answer


@pytest.mark.django_db(transaction=True)
def test_calls_that_their_job_walks_away_from(model, teammate, monkeypatch):
    """One test, because emptying the database after each of these would take most of a second."""
    for stall, stream in [(Stall(), False), (Says("Some words " * 50, fault="stall"), True)]:
        asked = queued(teammate, stream=stream)
        model.hung_up.clear()
        model.reply("implement", from_another_process(lambda job=asked.job: cancel_job(job=job, actor=teammate), stall))

        assert asked.run().job.state == "cancelled"

        assert model.hung_up.wait(30)
        operation = Operation.objects.get(run__job=asked.job)
        assert (operation.state, operation.is_estimated) == ("interrupted", True)
        assert 0 < operation.cost_usd < operation.reserved_usd / 10

    # The reply arrives before the worker notices the cancellation.
    monkeypatch.setattr("quad.jobs.running.CHECK_EVERY_SECONDS", float("inf"))
    asked = queued(teammate)
    model.reply("implement", from_another_process(lambda: cancel_job(job=asked.job, actor=teammate), "Kept"), "Again")
    assert asked.run().job.state == "cancelled"
    resume_job(job=asked.job, actor=teammate)
    assert asked.run().reply.text == "Kept"

    # The worker is given up for dead, and its reply turns up after all.
    def give_up():
        release_jobs_of(Job.objects.get(pk=asked.job.pk).worker)
        settle_abandoned_calls()
        assumed.extend(Operation.objects.filter(run__job=asked.job))

    asked, assumed = queued(teammate), []
    model.reply("implement", from_another_process(give_up, Says("Late", input_tokens=100, output_tokens=10)), "Again")
    assert asked.run().reply.text == "Late"
    assert (assumed[0].state, assumed[0].is_estimated) == ("interrupted", True)
    assert 0 < assumed[0].cost_usd < assumed[0].reserved_usd / 10
    assert (asked.reply.operation.cost_usd, asked.reply.operation.is_estimated) == (Decimal("0.00045"), False)
    assert StoredReply.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_calls_at_once_are_capped_for_each_key(model, teammate):
    model.provider.max_concurrent_calls = 2
    model.provider.save()
    pair, active, seen = threading.Barrier(2, timeout=30), [], []

    def answer(call):
        active.append(call)
        pair.wait()
        model.closing.wait(0.2)  # Leaves time for a third call to arrive, if it can.
        seen.append(len(active))
        active.pop()
        return "Done"

    def ctx(asked):
        asked.run()
        connection.close()

    model.reply("implement", answer)
    jobs = [queued(teammate) for _ in range(6)]
    threads = [threading.Thread(target=ctx, args=(asked,)) for asked in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert [asked.reply.text for asked in jobs] == ["Done"] * 6
    assert max(seen) == 2
