from importlib import import_module

from django.db import connection, migrations

from tests.support.factories import RepositoryFactory
from tickets.models import Ticket
from tickets.selectors.lists import TicketResults
from tickets.services import create_ticket, update_ticket


def test_cards_that_had_no_position_stay_in_the_order_of_their_last_change(acme):
    repository = RepositoryFactory(organization=acme)
    _, second, _ = (create_ticket(repository=repository, actor=None, title="Card") for _ in range(3))
    update_ticket(ticket=second, actor=None, title="Changed last")
    Ticket.objects.update(position=0)
    operations = import_module("tickets.migrations.0002_attachments_and_archive").Migration.operations

    with connection.cursor() as cursor:
        cursor.execute(next(step.sql for step in operations if isinstance(step, migrations.RunSQL)))

    column = TicketResults(Ticket.objects.all(), is_search=False).columns(20)["backlog"]
    assert [ticket.key for ticket in column] == ["SHOP-2", "SHOP-3", "SHOP-1"]
