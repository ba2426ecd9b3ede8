import pytest

from gitops.models import Change
from quality.suites.services import configure_suites
from tests.agents.loop.shop import DIAGNOSIS, FILES, RED, SUITE
from tests.support.replies import IMPLEMENT


@pytest.fixture
def repository(connect):
    repository = connect(FILES | {"docs/rates.md": "# Rates\n\n`shipping_cost` is free above 50.\n"})
    configure_suites(repository, [SUITE])
    return repository


@pytest.fixture
def implement(api, model, ticket):
    """Script the replies, and return the API's answer with the change under "change"."""

    def implement(first=RED, *, fixes=(), diagnosis=DIAGNOSIS):
        model.reply("implement", first)
        model.reply("diagnose", diagnosis)
        model.reply("fix", *fixes)
        data = api.post(IMPLEMENT, ticket_id=ticket.key)
        return data | {"change": Change.objects.get(pk=data["message_id"])}

    return implement
