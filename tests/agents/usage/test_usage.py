import csv
import io
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.gateway.billing.spending import set_monthly_budget
from agents.gateway.models import CacheHit
from agents.usage.charts import day_chart
from agents.usage.export import cell
from agents.usage.report import usage_report
from tickets.services import create_subtask, create_ticket


def today_of(organization):
    return usage_report(organization, timezone.localdate(), timezone.localdate())


def merge(ticket, number, *more_tickets):
    merged = {"state": "merged", "closed_at": timezone.now()}
    pull_request = ticket.repository.pull_requests.create(number=number, title="Fix", **merged)
    pull_request.tickets.add(ticket, *more_tickets)


def test_every_breakdown_adds_up_and_subtasks_count_for_their_ticket(acme, spend, ticket, teammate, outsider):
    spend("1", ticket=ticket, member=teammate)
    spend("2", ticket=create_subtask(parent=ticket, actor=teammate, title="Half"), activity="fix")
    for number in range(10):
        spend("0.1", model_name=f"small-{number}", activity="chat")
    spend("50", organization=outsider.organization)

    report = today_of(acme)

    shares = {name: [(one.label, one.usd) for one in listed] for name, listed in report.breakdowns.items()}
    assert {sum(usd for _, usd in listed) for listed in shares.values()} == {report.spent_usd} == {4}
    assert shares["ticket"] == [("SHOP-1 Fifty ships free", 3), ("No ticket", 1)]
    assert shares["member"] == [("No member", 3), ("Teammate", 1)]
    assert (shares["model"][0], shares["model"][-1]) == (("coder", 3), ("All others", Decimal("0.3")))
    assert shares["activity"][0] == ("Fix", 2)


def test_days_are_the_instances_own(acme, spend, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    for usd, day, hour in (("1", 1, 14), ("2", 1, 15), ("4", 3, 15)):
        spend(usd, created_at=datetime(2026, 3, day, hour, tzinfo=UTC))

    assert list(usage_report(acme, date(2026, 3, 1), date(2026, 3, 3)).by_day.values()) == [1, 2, 0]


def test_savings_are_told_apart_and_a_failed_call_saves_nothing(acme, spend):
    paid = spend("1", uncached_cost_usd=3, top_tier_cost_usd=10)
    spend("0.5", state="failed")
    CacheHit.objects.create(organization=acme, operation=paid, saved_usd=1)

    report = today_of(acme)

    assert (report.saved_by_routing, report.saved_by_prompt_caching, report.saved_by_reuse) == (7, 2, 1)
    assert (report.saving.baseline, report.saving.saved) == (Decimal("11.5"), 10)


def test_a_merged_pull_request_counts_each_subtask_once(acme, spend, ticket, teammate):
    linked, other = (create_subtask(parent=ticket, actor=teammate, title=title) for title in "AB")
    for usd, on in (("1", ticket), ("2", linked), ("4", other), ("3", None)):
        spend(usd, ticket=on)
    merge(ticket, 1, linked)
    merge(create_ticket(repository=ticket.repository, actor=teammate, title="By hand"), 2)

    report = today_of(acme)

    assert report.usd_per_merge == 5
    assert [one.cost_usd for one in report.latest_merged] == [None, 7]


def test_the_page_says_its_figures_in_words(client_as, owner, acme, spend):
    client = client_as(owner)
    assert "No model was called" in client.get("/o/acme/usage?period=nonsense").text
    set_monthly_budget(acme, 10)
    spend("9", model_name="<b>", uncached_cost_usd=8, top_tier_cost_usd=8)
    spend("0", is_recorded=True)

    page = client.get("/o/acme/usage").text

    for said in ("Nearly used up", "(90%)", "at $9.00", "Nothing saved", "cost $1.00 more", "1 recorded", "&lt;b&gt;"):
        assert said in page


@pytest.mark.parametrize("path", ["usage", "usage/operations"])
def test_many_rows_cost_as_many_queries_as_one(client_as, teammate, repository, spend, path):
    client, counts = client_as(teammate), []
    for numbers in (range(1), range(1, 12)):
        for number in numbers:
            ticket = create_ticket(repository=repository, actor=teammate, title="More")
            spend("1", ticket=ticket, member=teammate, model_name=f"model-{number}")
            merge(ticket, number)
        with CaptureQueriesContext(connection) as queries:
            assert "model-" in client.get(f"/o/acme/{path}").text
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_log_filters_and_pages(client_as, viewer, teammate, spend, ticket, monkeypatch):
    monkeypatch.setattr("agents.usage.views.LOG_ROWS", 2)
    wanted = [spend("1", member=teammate, ticket=ticket) for _ in range(3)]
    spend("1", ticket=ticket)
    client, url = client_as(viewer), "/o/acme/usage/operations?member=teammate@example.com&ticket=shop-1"

    first = client.get(url).context
    second = client.get(f"{url}&before={first['older']}").context

    assert [*first["operations"], *second["operations"]] == wanted[::-1]
    assert second["older"] is None
    assert "Enter a valid date" in client.get(f"{url}&since=soon").text


def test_the_export_streams_every_matching_row_in_batches(client_as, viewer, spend, outsider, monkeypatch):
    monkeypatch.setattr("agents.usage.export.ROWS_PER_QUERY", 2)
    ids = [spend("0.0000001", model_name="=1+1", error='a "b",\nc').pk for _ in range(5)]
    spend("1", activity="chat")
    spend("1", organization=outsider.organization)

    response = client_as(viewer).get("/o/acme/usage/operations.csv?activity=implement")

    async def read():
        return [chunk async for chunk in response.streaming_content]

    chunks = async_to_sync(read)()
    rows = list(csv.DictReader(io.StringIO(b"".join(chunks).decode("utf-8-sig"))))
    assert len(chunks) == 4
    assert [int(row["id"]) for row in rows] == ids[::-1]
    assert (rows[0]["model"], rows[0]["cost_usd"], rows[0]["error"]) == ("'=1+1", "0.0000001", 'a "b",\nc')


@pytest.mark.parametrize(
    ("text", "safe"),
    [("@SUM(A1)", "'@SUM(A1)"), (" -2", "' -2"), ("a;=1", "a;'=1"), ("a\n+1", "a\n'+1"), ("gpt-5", "gpt-5")],
)
def test_no_cell_can_begin_a_formula(text, safe):
    assert cell(text) == safe


def test_columns_are_to_scale_and_a_small_one_still_shows():
    chart = day_chart({date(2026, 3, day): Decimal(usd) for day, usd in ((1, "0"), (2, "0.001"), (3, "45"))})
    assert (chart.top_usd, [column.height for column in chart.columns]) == (60, [0, 1, 75])
