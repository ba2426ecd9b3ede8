from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection, migrations

from tests.support.factories import RepositoryFactory
from tests.support.importing import counts
from tickets.importing.exports import read_export
from tickets.importing.files import import_export
from tickets.models import Origin, Ticket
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


@pytest.mark.parametrize(("page", "old_key"), [("issues", "shop/-#7"), ("work_items", "7")])
def test_a_gitlab_export_finds_the_tickets_that_it_made_under_their_old_keys(acme, page, old_key):
    repository = RepositoryFactory(organization=acme)
    issues = f"https://gitlab.example/acme/web/shop/-/{page}"
    rows = f"Title,Issue ID,URL\nTax,7,{issues}/7\nShipping,OPS-8,{issues}/8\n".encode()

    def bring():
        return counts(import_export(repository=repository, export=read_export(rows), name="issues.csv", actor=None))

    bring()
    Origin.objects.filter(ticket__title="Tax").update(key=old_key.upper())
    Ticket.objects.filter(title="Tax").update(original_key=old_key)

    import_module("tickets.migrations.0005_gitlab_keys").rename_gitlab_keys(apps, None)

    assert set(Ticket.objects.values_list("original_key", flat=True)) == {"acme/web/shop#7", "OPS-8"}
    assert bring() == (0, 0, 2)
