import pytest

from gitops.models import Change
from tests.support.jobs import run_jobs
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


@pytest.fixture
def press(client_as, teammate):
    def press(change, action, **form):
        response = client_as(teammate).post(f"{change.get_absolute_url()}/{action}", form)
        run_jobs()
        return response

    return press


@pytest.fixture
def look_at(client_as, teammate):
    return lambda change, query="": client_as(teammate).get(change.get_absolute_url() + query).text
