from importlib import import_module

from django.db import connection

from agents.gateway.models import Operation, Provider
from quad.accounts.members import remove_member
from tests.support.providers.asking import asking


def test_a_removed_member_keeps_their_name_on_usage(model, teammate, owner, outsider, client_as, api_as):
    operation = asking(teammate).reply.operation
    remove_member(member=teammate, actor=owner)
    client = client_as(owner)

    assert "Teammate (former member)" in client.get("/o/acme/usage").text
    assert "Teammate" in client.get(operation.get_absolute_url()).text
    log = client.get("/o/acme/usage/operations", {"member": "teammate@example.com"})
    assert (log.context["operations"], outsider.user.email in log.text) == ([operation], False)
    assert api_as(owner).get("/api/ai/operations")["results"][0]["member"] == "teammate@example.com"


def test_the_migration_names_past_callers_and_marks_the_providers_that_answered(fleet, teammate, maintainer, owner):
    fleet.add(name="used"), fleet.add(name="spare")
    users = [member.user_id for member in (teammate, maintainer) if asking(member).reply]
    remove_member(member=teammate, actor=owner)
    Operation.objects.filter(member=maintainer).update(run=None)
    Operation.objects.update(user=None)
    Provider.objects.update(has_answered=False)

    with connection.cursor() as cursor:
        for statement in import_module("agents.migrations.0009_name_past_callers").Migration.operations[0].sql:
            cursor.execute(statement)

    assert list(Operation.objects.order_by("pk").values_list("user", flat=True)) == users
    assert dict(Provider.objects.values_list("name", "has_answered")) == {"used": True, "spare": False}
