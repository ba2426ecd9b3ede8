"""An outside agent sees no more than a hosted provider."""

import json

import pytest

from gitops.models import Change
from quality.lessons.models import Lesson
from tests.agents.loop.shop import FILES
from tests.support.gates import ASKS, QUESTION
from tests.support.mcp import patch_of
from tests.support.remotes import Remote
from tests.support.replies import THE_FIX, diff
from tickets.models import Ticket
from tickets.services import add_comment, create_subtask, create_ticket

PASSWORD = "vK7q2Lm9Xw4Rz8Tb"
DEAL = "vault/deal.py"
PRIVATE = {
    DEAL: "def zebra_discount(total):\n    return total * 0.4242\n",
    "shop/settings.py": f'DATABASE_PASSWORD = "{PASSWORD}"\n',
    "shop/connect.py": f'def open_database():\n    return login("shop", "{PASSWORD}")\n',
}


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path / "shop", FILES | PRIVATE)


@pytest.fixture
def repository(connect, remote):
    return connect(remote, local_only="vault/")


@pytest.mark.parametrize("rule", ["never_send", "local_only"])
def test_restricted_files_and_what_was_written_from_them_are_left_out(agent, connect, remote, teammate, acme, rule):
    repository = connect(remote, **{rule: "vault/"})
    ticket = create_ticket(repository=repository, actor=teammate, title="Discounts", suggested_files=[DEAL])
    subtask = create_subtask(parent=ticket, actor=None, title="Raise the zebra rate", derived_from=[DEAL])
    add_comment(ticket=ticket, actor=None, body="Could not fix: zebra_discount fails")
    Lesson.objects.create(organization=acme, problem="Zebra discounts", standing="pattern", derived_from=[DEAL])

    answers = [
        agent.call("search_code", repository="shop", query="zebra_discount total", limit=1),
        agent.call("get_code_map", repository="shop"),
        agent.call("get_lessons", repository="shop"),
        agent.call("get_lessons", repository="shop", query="zebra discounts"),
        agent.call("get_ticket", ticket=ticket.key),
        agent.call("list_tickets"),
    ]

    assert len(answers[0]["files"]) == 1
    assert not [word for word in ("zebra", "vault", "deal") if word in json.dumps(answers).lower()]
    assert not agent.call("list_tickets", query="zebra")["tickets"]
    for tool in ("get_ticket", "update_ticket", "implement_ticket"):
        assert agent.refusal(tool, ticket=subtask.key)["code"] == "restricted"


def test_secrets_are_masked_and_an_edit_does_not_wipe_them_out(agent, repository, remote, teammate):
    ticket = create_ticket(repository=repository, actor=teammate, title="Log in", description=f"Try {PASSWORD} now.")
    found = json.dumps(agent.call("search_code", repository="shop", query="open_database"))
    description = agent.call("get_ticket", ticket=ticket.key)["description"]
    placeholder = description.split()[1]
    assert (PASSWORD in found + description, placeholder in found) == (False, True)

    agent.call("update_ticket", ticket=ticket.key, description=f"{description} It works.")

    ticket.refresh_from_db()
    assert ticket.description == f"Try {PASSWORD} now. It works."
    copied = patch_of(remote, {"shop/other.py": f'KEY = "{placeholder}"\n'})
    assert "placeholder" in agent.refusal("verify_patch", repository="shop", patch=copied)["message"]


def test_a_secret_in_a_ticket_can_be_neither_moved_into_view_nor_searched_for(agent, repository, teammate):
    secret = "Qw8Zr3Np6Hy1Bc5D"  # In no file, so only its name marks it.
    written = f'It fails with password = "{secret}"'
    ticket = create_ticket(repository=repository, actor=teammate, title="Log in", description=written)
    masked = agent.call("get_ticket", ticket=ticket.key)["description"]
    placeholder = masked.split('"')[1]

    for moved in (placeholder, f"{masked}\n\nSee {placeholder}"):
        assert "expose" in agent.refusal("update_ticket", ticket=ticket.key, description=moved)["message"]
    agent.call("update_ticket", ticket=ticket.key, description=f"On Mondays.\n\n{masked}")

    ticket.refresh_from_db()
    assert ticket.description == f"On Mondays.\n\n{written}"
    found = [agent.call("list_tickets", query=query)["tickets"] for query in (secret[:5], "FAILS log", "shop-1")]
    assert list(map(len, found)) == [0, 1, 1]


def test_a_patch_can_neither_change_nor_move_a_restricted_file(agent, repository, remote):
    for files in ({DEAL: "x = 1\n"}, {DEAL: None, "shop/deal.py": PRIVATE[DEAL]}):
        assert agent.refusal("verify_patch", repository="shop", patch=patch_of(remote, files))["code"] == "restricted"
    assert not Change.objects.exists()


def test_failures_are_quoted_only_from_a_run_without_the_local_only_files(agent, tested, remote):
    test = "def test_deal():\n    from vault.deal import zebra_discount as cut\n    assert cut(1) == 1, cut(1)\n"
    result = agent.call("verify_patch", repository="shop", patch=patch_of(remote, {"tests/test_cut.py": test}))

    assert "0.4242" in str(tested.evidence.get().failure_rows)
    assert "0.4242" not in json.dumps([result, agent.call("get_change", change_id=result["change_id"])])
    assert (result["verdict"], result["evidence"]["failures"][0]["message"]) == ("failed", "No module named 'vault'")


def test_what_a_local_model_wrote_is_for_people_only(agent, api, tested, remote, fleet, teammate):
    ticket = create_ticket(repository=tested, actor=teammate, title=f"Ship free, as in {DEAL}")
    fleet.add("ollama", is_local=True).reply("implement", diff(**ASKS), THE_FIX | {"explanation": "Like zebra."})
    held = agent.call("implement_ticket", ticket=ticket.key)
    assert (held["state"], held["can_answer"], QUESTION in held["question"]) == ("waiting", False, False)

    api.post(f"/api/jobs/{held['job_id']}/resume", answer="No")
    result = agent.call("get_job", job_id=held["job_id"])

    change = agent.call("get_change", change_id=result["change_id"])
    assert ("withheld" in change, "review_url" in change, "zebra" in json.dumps(change)) == (True, True, False)
    Ticket.objects.update(derived_from=[DEAL])  # A patch in its place would take the ticket's title.
    arguments = {"patch": patch_of(remote, {"README.md": "# New\n"}), "replaces": change["change_id"]}
    assert agent.refusal("verify_patch", repository="shop", **arguments)["code"] == "restricted"
