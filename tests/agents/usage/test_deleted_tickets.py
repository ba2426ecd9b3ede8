from importlib import import_module

from django.db import connection

from agents.gateway.models import Operation
from tests.support.replies import IMPLEMENT, THE_FIX
from tickets.services import create_subtask, create_ticket, delete_ticket


def test_a_deleted_ticket_keeps_its_key_and_its_costs(api, model, spend, ticket, teammate, client_as):
    model.reply("implement", THE_FIX)
    api.post(IMPLEMENT, ticket_id=ticket.key)
    Operation.objects.update(cost_usd=0)
    kept = create_ticket(repository=ticket.repository, actor=teammate, title="Kept")
    halves = [create_subtask(parent=parent, actor=teammate, title="Half") for parent in (ticket, kept)]
    for usd, on in (("8", halves[0]), ("4", halves[1]), ("2", kept), ("1", None)):
        spend(usd, ticket=on)
    delete_ticket(ticket=ticket, actor=teammate), delete_ticket(ticket=halves[1], actor=teammate)
    client = client_as(teammate)

    shares = [(one.label, one.usd) for one in client.get("/o/acme/usage").context["report"].breakdowns["ticket"]]
    assert shares == [("SHOP-1 (deleted)", 8), ("SHOP-2 Kept", 6), ("No ticket", 1)]
    assert {row["ticket"] for row in api.get("/api/ai/operations?ticket=shop-1")["results"]} == {"SHOP-1", "SHOP-1-1"}
    log = client.get("/o/acme/usage/operations?ticket=SHOP-2")
    assert [one.cost_usd for one in log.context["operations"]] == [2, 4]
    assert "(deleted)" in log.text
    assert "for SHOP-2-1" in client.get(log.context["operations"][1].get_absolute_url()).text


def test_the_migration_copies_the_keys(spend, ticket):
    spend("1", ticket=ticket, ticket_key=""), spend("1")
    with connection.cursor() as cursor:
        cursor.execute(import_module("agents.migrations.0013_operation_ticket_key").COPY_KEYS)
    assert list(Operation.objects.values_list("ticket_key", flat=True)) == ["", "SHOP-1"]
