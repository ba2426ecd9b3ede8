import pytest

from gitops.models import Change
from tests.support.replies import IMPLEMENT, THE_FIX


@pytest.fixture
def propose(api, model, ticket):
    def propose(reply=THE_FIX):
        model.reply("implement", lambda call: reply)
        return Change.objects.get(pk=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"])

    return propose


@pytest.fixture
def change(propose):
    return propose()
