import pytest

from gitops.models import Change
from quality.suites.services import configure_suites
from tests.agents.loop.shop import FILES, RED, SUITE
from tests.support.remotes import Remote
from tests.support.replies import IMPLEMENT


@pytest.fixture
def remote_of_shop(tmp_path):
    return Remote(tmp_path / "shop", FILES | {"docs/rates.md": "# Rates\n\n`shipping_cost` is free above 50.\n"})


@pytest.fixture
def repository(connect, remote_of_shop):
    repository = connect(remote_of_shop)
    configure_suites(repository, [SUITE])
    return repository


@pytest.fixture
def implement(api, model, ticket):
    """Script the replies, and return the API's answer with the change under "change"."""

    def implement(first=RED, *, fixes=()):
        model.reply("implement", first)
        model.reply("fix", *fixes)
        data = api.post(IMPLEMENT, ticket_id=ticket.key)
        return data | {"change": Change.objects.get(pk=data["message_id"])}

    return implement


@pytest.fixture
def converse(api, model, ticket):
    """As `implement`, for a model that has tool calling, with one reply for each turn."""
    model.provider.offered_models.update(tool_calls=True)

    def converse(*turns, fixes=()):
        model.reply("implement", *turns)
        model.reply("fix", *fixes)
        data = api.post(IMPLEMENT, ticket_id=ticket.key)
        return data | {"change": Change.objects.get(pk=data["message_id"])}

    return converse
