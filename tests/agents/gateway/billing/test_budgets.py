import itertools
import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import DatabaseError, connection, transaction
from django.db.models import Sum
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.gateway.activities import Activity
from agents.gateway.billing.credits import append, balance
from agents.gateway.billing.models import Budget, CreditEntry, MemberBudget
from agents.gateway.billing.prices import Rates, Usage, dollars
from agents.gateway.billing.spending import month_summary, quote, set_monthly_budget, spent_on_run, spent_on_tickets
from agents.gateway.billing.subtotals import month_start
from agents.gateway.models import Operation
from agents.gateway.providers import ModelSpec
from quad.core.errors import InvalidInput
from quad.jobs.services import resume_job
from tests.support.models import Says
from tests.support.providers.asking import asking, queued
from tickets.models import Ticket

OVER_BUDGET = (402, "over_budget")
THREE_CENTS = Says("Done", input_tokens=100, output_tokens=1980)


def grant(organization, usd):
    append(CreditEntry(organization=organization, amount_usd=Decimal(usd)))


def billed(server):
    return Decimal(sum(3 * says.input_tokens + 15 * says.output_tokens for says in server.billed)) / 1_000_000


prices = st.decimals(0, 100, places=6)


@settings(derandomize=True, deadline=None, database=None)
@given(st.builds(Rates, prices, prices, prices, prices), st.decimals(-1, 5, places=12), st.data())
def test_no_usage_within_a_reservation_can_pass_what_was_free(rates, free, data):
    input_tokens = data.draw(st.integers(0, 100_000))
    if max_tokens := rates.affordable_output(free, input_tokens, 16_000):
        cached = data.draw(st.integers(0, input_tokens))
        usage = Usage(input_tokens, max_tokens, cached, data.draw(st.integers(0, input_tokens - cached)))
        assert rates.cost(usage) <= rates.upper_bound(input_tokens, max_tokens) <= max(free, 0)


def test_sums_are_shown_to_a_useful_precision():
    sums = ["0", "0.00001", "0.0045", "0.5", "1234.567", "-0.0045"]
    expected = ["$0.00", "under $0.0001", "$0.0045", "$0.50", "$1,234.57", "-$0.0045"]
    assert [dollars(Decimal(usd)) for usd in sums] == expected


def test_max_tokens_is_lowered_to_fit_and_work_resumes_after_a_top_up(acme, model, teammate):
    set_monthly_budget(acme, 0.05)
    model.reply("*", THREE_CENTS)

    asked = asking(teammate, steps=("one", "two"))

    assert asked.error == OVER_BUDGET
    assert asked.message.startswith("Acme's monthly budget has $0.02 left of $0.05")
    assert [3000 < call.max_tokens < 3334 for call in model.calls] == [True]
    set_monthly_budget(acme, 1)
    resume_job(job=asked.job, actor=teammate)
    assert (len(asked.run().replies), len(model.calls)) == (2, 2)


def test_last_months_spending_does_not_count(acme, model, teammate):
    set_monthly_budget(acme, 0.05)
    model.reply("*", THREE_CENTS)
    asking(teammate)
    Operation.objects.update(created_at=month_start() - timedelta(seconds=1))
    assert asking(teammate).reply
    assert month_summary(acme).spent_usd == Decimal("0.03")


def test_each_member_has_a_budget(acme, model, teammate, maintainer):
    Budget.objects.create(organization=acme, per_member_usd=Decimal("0.05"))
    MemberBudget.objects.create(member=maintainer, monthly_usd=1)
    model.reply("*", THREE_CENTS)

    assert [asking(member).job.state for member in (maintainer, maintainer, teammate)] == ["done"] * 3
    assert asking(teammate).message.startswith("Teammate's monthly budget")


def test_ticket_shares_its_budget_with_its_subtasks(acme, model, teammate, ticket):
    Budget.objects.create(organization=acme, per_ticket_usd=Decimal("0.05"))
    place = {"organization": acme, "project": ticket.project, "repository": ticket.repository}
    subtask = Ticket.objects.create(key="SHOP-1-1", parent=ticket, **place)
    model.reply("*", THREE_CENTS)

    assert asking(teammate, ticket=subtask).reply
    assert asking(teammate, ticket=ticket).message.startswith("The budget for SHOP-1 has")
    assert asking(teammate, ticket=Ticket.objects.create(key="SHOP-2", **place)).reply


def test_free_model_takes_over(acme, fleet, teammate):
    paid, free = fleet.add(), fleet.add("ollama", models=[ModelSpec("llama", [])])
    Budget.objects.create(organization=acme, monthly_usd=0, free_model=free.provider.offered_models.get())

    operation = asking(teammate).reply.operation

    assert (operation.model_name, operation.cost_usd, paid.calls) == ("llama", 0, [])
    assert "over budget" in operation.routing_reason
    free.provider.offered_models.update(output_usd_per_mtok=1)
    assert asking(teammate).error == OVER_BUDGET


def test_over_budget_does_not_move_to_a_cheaper_paid_provider(acme, fleet, teammate):
    fleet.add(name="dear")
    cheap = fleet.add(name="cheap", models=[ModelSpec("tiny", None, 0.01, 0.01)])
    set_monthly_budget(acme, 0.01)
    assert (asking(teammate).error, cheap.calls) == (OVER_BUDGET, [])


def test_admins_are_warned_once_at_eighty_percent(acme, model, owner, teammate):
    set_monthly_budget(acme, 1)
    model.reply("*", *(Says("Done", input_tokens=tokens, output_tokens=0) for tokens in (260_000, 10_000, 10_000)))

    counts = [asking(teammate).reply and owner.notifications.count() for _ in range(3)]

    assert counts == [0, 1, 1]
    assert owner.notifications.get().text.startswith("Acme's monthly budget is 81% spent: $0.81 of $1.00.")
    assert not teammate.notifications.exists()


def test_own_keys_take_no_credits(acme, model, teammate):
    grant(acme, 5)
    assert asking(teammate).reply.operation.cost_usd > 0
    summary = month_summary(acme)
    assert (summary.credits_remaining_usd, summary.is_byok, summary.budget_usd) == (5, True, None)


def test_instances_provider_is_paid_from_credits(acme, fleet, teammate, ticket):
    fleet.add(organization=None).reply("*", THREE_CENTS)
    asked = asking(teammate, ticket=ticket)
    assert asked.error == OVER_BUDGET
    assert "The operator can grant more" in asked.message

    grant(acme, 1)
    resume_job(job=asked.job, actor=teammate)
    operation = asked.run().reply.operation

    entry = CreditEntry.objects.first()
    assert (entry.amount_usd, entry.operation, entry.ticket) == (Decimal("-0.03"), operation, ticket)
    summary = month_summary(acme)
    assert (summary.spent_usd, summary.credits_remaining_usd, summary.is_byok) == (
        Decimal("0.03"),
        Decimal("0.97"),
        False,
    )
    ticket.delete()
    assert CreditEntry.objects.count() == 2


def test_ledger_is_append_only(acme):
    grant(acme, 1)
    for change in (CreditEntry.objects.all().delete, lambda: CreditEntry.objects.update(amount_usd=9)):
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
            change()


def test_spending_is_summed_and_quoted(acme, model, teammate, ticket, outsider):
    model.reply("*", 500, THREE_CENTS)
    run = asking(teammate, ticket=ticket, steps="ab").reply.operation.run
    asking(teammate)

    spending = spent_on_run(run)

    assert spending == spent_on_tickets([ticket])
    assert (spending.calls, spending.models) == (3, ["coder"])
    assert spending.as_data() == {"tokens_used": {"input": 200, "output": 3960}, "cost_usd": 0.06}
    assert spent_on_tickets([]).cost_usd == 0
    quoted = quote(teammate, Activity.IMPLEMENT, input_tokens=10_000, output_tokens=1000, request="Rewrite it")
    assert (quoted.model, quoted.tier, quoted.cost_usd) == ("coder", "complex", Decimal("0.045"))
    assert quote(outsider, Activity.IMPLEMENT, input_tokens=1, output_tokens=1) is None


@pytest.mark.parametrize("usd", [-1, float("nan"), float("inf"), 1e30, "lots", True])
def test_impossible_budget_is_refused(acme, usd):
    with pytest.raises(InvalidInput, match="0 or more"):
        set_monthly_budget(acme, usd)


def run_in_parallel(jobs):
    start = threading.Barrier(len(jobs))

    def ctx(asked):
        start.wait()
        asked.run()
        connection.close()

    threads = [threading.Thread(target=ctx, args=(asked,)) for asked in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("faults", [False, True])
def test_twenty_parallel_jobs_never_pass_a_budget_that_fits_a_few(acme, fleet, teammate, faults):
    server = fleet.add(organization=None)
    server.provider.max_concurrent_calls = 20
    server.provider.save()
    endless = "word " * 4000
    answers = itertools.cycle([Says(endless, fault="cut"), 500, endless, Says(endless, has_usage=False)])
    server.reply("*", (lambda call: next(answers)) if faults else endless)
    grant(acme, 10)
    set_monthly_budget(acme, budget := Decimal("0.16"))
    jobs = [queued(teammate, max_tokens=2000) for _ in range(20)]

    run_in_parallel(jobs)

    done = [asked for asked in jobs if asked.job.state == "done"]
    assert 2 <= len(done) <= 8 if faults else len(done) == 5
    assert {asked.error for asked in jobs if asked not in done} == {OVER_BUDGET}
    charged = 10 - balance(acme.pk)
    assert budget / 2 < charged <= budget if faults else billed(server) == charged <= budget
    assert charged == month_summary(acme).spent_usd
    assert balance(acme.pk) == CreditEntry.objects.aggregate(sum=Sum("amount_usd"))["sum"]
    assert Operation.objects.exclude(state="running").count() == len(server.calls)
