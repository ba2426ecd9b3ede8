import pytest

from tests.support.replies import ANALYZE, analysis
from tickets.services import update_ticket


def test_an_analysis_sizes_the_ticket_and_orders_its_subtasks(api, model, ticket):
    reply = analysis("Table", "Service", complexity="Medium")
    reply["subtasks"].reverse()
    model.reply("analyze", reply)

    data = api.post(ANALYZE, ticket_id=ticket.pk)

    assert data["analysis"]["complexity"] == "medium"
    assert [(made["key"], made["title"]) for made in data["subtasks_created"]] == [
        ("SHOP-1-1", "Table"),
        ("SHOP-1-2", "Service"),
    ]
    assert data["cost_usd"] > 0
    assert {gate["status"] for gate in data["gates"]} == {"not_assessed"}
    assert api.get("/api/tickets/SHOP-1")["estimated_hours"] == 2


def test_analysing_again_duplicates_nothing_and_is_free_until_the_ticket_changes(api, model, ticket, teammate):
    model.reply("analyze", analysis("Table", "Service"))
    api.post(ANALYZE, ticket_id="SHOP-1")

    again = api.post(ANALYZE, ticket_id="SHOP-1")
    assert (again["subtasks_created"], again["cost_usd"], len(model.calls)) == ([], 0, 1)

    update_ticket(ticket=ticket, actor=teammate, description="Something else")
    api.post(ANALYZE, ticket_id="SHOP-1")
    assert (ticket.subtasks.count(), len(model.calls)) == (2, 2)


def test_the_options_leave_out_subtasks_and_the_estimate(api, model, ticket):
    model.reply("analyze", analysis("Table"))
    api.post(ANALYZE, ticket_id="SHOP-1", options={"create_subtasks": False, "estimate": False})
    stored = api.get("/api/tickets/SHOP-1")
    assert (stored["subtasks"], stored["estimated_hours"], stored["complexity"]) == ([], None, "simple")


def test_a_malformed_analysis_goes_back_with_what_was_wrong(api, model, ticket):
    model.reply("analyze", analysis(complexity="enormous"), analysis())
    assert api.post(ANALYZE, ticket_id="SHOP-1")["analysis"]["complexity"] == "simple"
    assert "analysis.complexity: Input should be" in model.calls[1].prompt


@pytest.mark.parametrize("nonsense", ["I like turtles.", "", '{"analysis": {"complexity": "sim', '{"analysis": 7}'])
def test_nonsense_is_a_422_and_can_be_retried(api, model, ticket, nonsense):
    model.reply("analyze", nonsense, nonsense, nonsense, analysis())
    assert "no usable analysis" in api.refusal(422, ANALYZE, ticket_id="SHOP-1")["message"]
    assert api.post(ANALYZE, ticket_id="SHOP-1")["analysis"]["complexity"] == "simple"
