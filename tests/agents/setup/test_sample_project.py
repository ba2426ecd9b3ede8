import pytest

from agents.setup.demo.loader import load_sample_project
from gitops.models import PullRequest
from tests.support.jobs import run_jobs
from tests.support.replies import ANALYZE, APPROVE, IMPLEMENT
from tickets.models import Ticket
from tickets.services import create_ticket, update_ticket


@pytest.fixture
def sample(acme):
    return load_sample_project(acme)


@pytest.mark.slow
def test_every_sample_ticket_is_verified_and_merged_with_no_provider(sample, api, client_as, maintainer):
    client = client_as(maintainer)
    for number, key in enumerate(("SHOP-3", "SHOP-1", "SHOP-2"), 1):
        has_subtasks = api.post(ANALYZE, ticket_id=key)["subtasks_created"]
        change = api.post(IMPLEMENT, ticket_id=key, action="implement_all" if has_subtasks else "")
        assert (change["evidence"]["verdict"], change["cost_usd"], change["is_recorded"]) == ("verified", 0, True)
        assert [gate for gate in change["gates"] if gate["status"] != "pass"] == []
        commit = api.post(APPROVE, message_id=change["message_id"], create_pr=True)["commit_sha"]
        client.post(f"/o/acme/pulls/sample-shop/{number}/merge", {"head_commit": commit})
        run_jobs()
        for page in (change["url"], f"/o/acme/tickets/{key}", PullRequest.objects.first().get_absolute_url()):
            assert "recorded" in client.get(page).text.lower()
    assert set(Ticket.objects.values_list("status", flat=True)) == {"done"}


def test_anything_else_asks_for_a_provider(sample, api, teammate):
    create_ticket(repository=sample, actor=teammate, title="Something of my own")
    update_ticket(ticket=Ticket.objects.get(key="SHOP-1"), actor=teammate, description="Make it $60 instead.")
    for key in ("SHOP-4", "SHOP-1"):
        assert api.refusal(409, IMPLEMENT, ticket_id=key)["code"] == "no_provider"


def test_it_loads_once_and_beside_a_teams_own_shop(ticket, acme):
    assert load_sample_project(acme) == load_sample_project(acme)
    assert list(acme.tickets.values_list("key", flat=True)) == ["SHOP-1", "SHOP2-1", "SHOP2-2", "SHOP2-3"]
