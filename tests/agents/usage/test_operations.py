from datetime import timedelta

import pytest
from django.utils import timezone

from agents.gateway.billing.spending import set_monthly_budget
from agents.gateway.models import Transcript

CODE = {"role": "user", "source": "code", "path": "shop/cart.py", "start_line": 3, "end_line": 9, "tokens": 250}


def test_the_api_lists_this_organizations_operations_newest_first(api, spend, teammate, outsider, ticket):
    spend("0.25", member=teammate, ticket=ticket)
    spend("0.000003", activity="chat")
    spend("9", organization=outsider.organization)

    listed = api.get("/api/ai/operations")

    assert listed["count"] == 2
    chat, implement = listed["results"]
    assert (chat["operation_type"], chat["cost_usd"], chat["member"], chat["ticket"]) == ("chat", 0.000003, None, None)
    wanted = {"provider": "local", "model": "coder", "input_tokens": 1000, "output_tokens": 100, "duration_ms": 1500}
    assert implement.items() >= (wanted | {"member": "teammate@example.com", "ticket": ticket.key}).items()
    assert api.get("/api/ai/operations?activity=chat")["count"] == 1


def test_the_api_gives_one_operation_in_full(api, api_as, outsider, spend):
    url = f"/api/ai/operations/{(operation := spend('1')).pk}"
    assert api.get(url)["parts"] is None
    Transcript.objects.create(operation=operation, parts=(parts := [CODE | {"text": "x"}]), reply="Done")

    assert api.get(url).items() >= {"parts": parts, "reply": "Done"}.items()
    api_as(outsider).refusal(404, url, "GET")


@pytest.mark.parametrize("query", ["since=soon", "until=9999-12-31", "activity=nap", "model=%00", "member=a@b.c"])
def test_a_bad_filter_is_named(api, query):
    assert api.refusal(400, f"/api/ai/operations?{query}", "GET")["message"].startswith(query.partition("=")[0])


def test_credits_count_this_month_only(api, acme, spend):
    spend("1.5")
    spend("7", created_at=timezone.now() - timedelta(days=40))
    assert api.get("/api/ai/credits")["budget_usd"] is None
    set_monthly_budget(acme, 50)

    expected = {"spent_usd": 1.5, "budget_usd": 50, "credits_remaining_usd": 0, "is_byok": False}
    assert api.get("/api/ai/credits") == expected


def test_the_page_shows_each_part_the_reply_and_the_reason(client_as, viewer, outsider, spend):
    operation = spend("0.25", routing_reason="It is medium by default")
    left_out = [{"source": "code", "path": ".env", "reason": "never send"}]
    Transcript.objects.create(operation=operation, parts=[CODE | {"text": "<b>"}], left_out=left_out, reply="<i>")

    page = client_as(viewer).get(operation.get_absolute_url()).text

    for shown in ("shop/cart.py", "lines 3\u20139", "&lt;b&gt;", "&lt;i&gt;", "medium by default", "Never send"):
        assert shown in page
    assert "Recorded" not in page
    assert client_as(outsider).get(f"/o/rival/usage/operations/{operation.pk}").status_code == 404


def test_a_recorded_reply_is_told_from_a_real_one(client_as, viewer, spend):
    operation = spend("0", is_recorded=True)
    Transcript.objects.create(operation=operation, parts=[CODE | {"text": "x"}])

    page = client_as(viewer).get(operation.get_absolute_url()).text

    assert "No model was called" in page
    assert "The recorded reply" in page
