"""A long log is added up ahead of time, and gives the same figures."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from agents.gateway.billing.models import Subtotal
from agents.gateway.billing.subtotals import SETTLED_AFTER, spent_this_month, store_subtotal
from agents.gateway.models import Operation
from agents.usage import tasks
from agents.usage.models import StoredSums
from agents.usage.report import add_up
from tests.support.jobs import run_jobs


def test_the_months_spending_is_exact_with_a_subtotal(acme, spend, teammate, monkeypatch):
    now = timezone.now().replace(day=15)
    monkeypatch.setattr(timezone, "now", lambda: now)

    def spend_earlier(usd, ago, **fields):
        operation = spend(usd, **{"state": Operation.State.DONE} | fields)
        Operation.objects.filter(pk=operation.pk).update(created_at=now - ago)
        return Operation.objects.filter(pk=operation.pk)

    spend_earlier("100", timedelta(days=20))
    spend_earlier("1", timedelta(days=3), member=teammate)
    spend_earlier("2", timedelta(days=3))
    unsettled = spend_earlier("0", 2 * SETTLED_AFTER, member=teammate, state=Operation.State.RUNNING)
    spend_earlier("8", timedelta(hours=1))
    store_subtotal(acme)
    unsettled.update(cost_usd=4, state=Operation.State.INTERRUPTED)

    assert sum(map(Decimal, Subtotal.objects.get().by_member.values())) == 3
    assert (spent_this_month(acme.pk), spent_this_month(acme.pk, teammate)) == (15, 5)


def test_stored_sums_are_shown_with_their_time_and_renewed_in_a_job(
    acme, spend, ticket, viewer, client_as, monkeypatch
):
    monkeypatch.setattr(tasks, "SUM_BATCH_SIZE", 1)
    today = timezone.localdate()
    spend("1.25", ticket=ticket)
    spend("2", activity="chat")
    exact = add_up(acme, today, today)
    assert tasks.current_sums(acme, today, today).kind == tasks.add_up_usage.name
    run_jobs()
    spend("4")
    assert replace(tasks.current_sums(acme, today, today), as_of=None) == exact

    StoredSums.objects.update(made_at=timezone.now() - 2 * tasks.FRESH_FOR)
    assert tasks.current_sums(acme, today, today).spent_usd == Decimal("3.25")
    run_jobs()
    assert replace(tasks.current_sums(acme, today, today), as_of=None) == add_up(acme, today, today)

    client = client_as(viewer)
    assert "Adding up this period" in client.get("/o/acme/usage?period=90").text
    tasks.add_up_long_periods()
    run_jobs()
    assert "Added up at" in client.get("/o/acme/usage").text
