"""Searching, tickets and implementations, through the SDK's client."""

import pytest

from agents.pipelines.tasks import start_analysis
from gitops.models import Change
from quad.models import Job
from quality.lessons.models import Lesson
from tests.support.gates import ASKS, QUESTION
from tests.support.mcp import patch_of
from tests.support.remotes import FIX
from tests.support.replies import THE_FIX, analysis, calls, diff, done, edit_files
from tickets.models import Ticket

pytestmark = pytest.mark.usefixtures("tested")


def test_an_agent_reads_the_code_the_map_and_the_lessons(agent, repository, acme):
    Lesson.objects.create(organization=acme, problem="Prices are floats", fix="Use Decimal", standing="pattern")
    Lesson.objects.create(organization=acme, problem="The shipping threshold is off by one", origin="note")
    Lesson.objects.create(organization=acme, problem="Long forgotten", standing="retired")
    assert [row["name"] for row in agent.call("list_repositories")["repositories"]] == ["shop"]

    waited = agent.call("search_code", repository="shop", query="with_tax")  # There is no index yet.
    found = agent.call("search_code", repository="shop", query="with_tax", limit=1)

    assert (waited["files"][:1], "job_id" in found) == (found["files"], False)
    assert found["files"][0]["path"] == "shop/tax.py"
    assert "def with_tax(price):\n" in found["files"][0]["excerpts"][0]["text"]
    assert "shipping" in agent.call("get_code_map", repository="shop")["map"]
    lessons = agent.call("get_lessons", repository="shop")
    assert ([one["fix"] for one in lessons["patterns"]], len(lessons["lessons"])) == (["Use Decimal"], 1)
    assert agent.call("get_lessons", repository="shop", query="The shipping threshold is off by one") == lessons
    assert not agent.call("get_lessons", repository="shop", query="Translate the menu")["lessons"]


def test_an_agent_writes_and_finds_tickets(agent, ticket, teammate):
    made = agent.call("create_ticket", repository="shop", title="Gift cards", priority="high", assignee="me")
    subtask = agent.call("create_ticket", repository="shop", title="Store the balance", parent=made["key"])
    agent.call("update_ticket", ticket=made["key"], status="todo", labels=["money"])
    agent.call("comment_on_ticket", ticket=made["key"], body="In cents.")

    read = agent.call("get_ticket", ticket="shop-2")
    assert (read["status"], read["priority"], read["labels"]) == ("todo", "high", ["money"])
    assert (read["assignee"], read["url"]) == (teammate.user.email, "http://127.0.0.1/o/acme/tickets/SHOP-2")
    assert read["comments"] == [{"author": "Teammate", "body": "In cents."}]
    assert [one["key"] for one in read["subtasks"]] == [subtask["key"]] == ["SHOP-2-1"]
    assert Ticket.objects.get(key="SHOP-2").history.filter(author=teammate.user, new_value="todo").exists()

    def keys(**filters):
        return [row["key"] for row in agent.call("list_tickets", **filters)["tickets"]]

    assert keys(query="gift") == keys(assignee="me") == ["SHOP-2"]
    assert keys(repository="shop", status="backlog", assignee="") == ["SHOP-1"]
    assert (agent.call("list_tickets", limit=2)["next_offset"], keys(offset=2)) == (2, ["SHOP-1"])
    assert "not a member" in agent.refusal("update_ticket", ticket="SHOP-2", assignee="a@example.com")["message"]


def test_an_implementation_is_started_answered_and_followed_to_its_review(agent, ticket, model):
    model.reply("implement", diff(**ASKS), THE_FIX)
    started = agent.call("implement_ticket", ticket=ticket.key, wait_seconds=0)
    job_id = started["job_id"]
    assert (started["state"], agent.call("get_ticket", ticket=ticket.key)["job_id"]) == ("queued", job_id)

    asked = agent.call("get_job", job_id=job_id)
    assert (asked["state"], asked["can_answer"], QUESTION in asked["question"]) == ("waiting", True, True)
    result = agent.call("answer_question", job_id=job_id, answer="Only at home.")

    assert "Only at home." in model.calls[-1].prompt
    assert result["review_url"] == f"http://127.0.0.1{Change.objects.get().get_absolute_url()}"
    assert f"+{FIX}" in agent.call("get_change", change_id=result["change_id"])["diff"]
    assert agent.refusal("answer_question", job_id=job_id, answer="More")["code"] == "no_question"


@pytest.mark.parametrize("consent", ["size", "turns", "install"])
def test_only_a_person_gives_a_consent(agent, ticket, model, settings, consent):
    model.reply("analyze", analysis("First", "Second"))
    if consent == "size":
        model.reply("implement", diff(size={"uncertainty": "high"}))
    else:
        settings.MAX_MODEL_TURNS = 1
        model.reply("implement", calls(edit_files(*THE_FIX["files"])), calls(done()))
    held = agent.call("implement_ticket", ticket=ticket.key)
    if consent == "install":  # As `add_dependency` asks it, which would need a package registry.
        question = {"key": "step", "text": "Install six?", "decline": "Do not install", "wants_text": False}
        Job.objects.filter(pk=held["job_id"]).update(question=question)

    assert (held["state"], agent.call("get_job", job_id=held["job_id"])["can_answer"]) == ("waiting", False)
    refusal = agent.refusal("answer_question", job_id=held["job_id"], answer="yes")
    assert (refusal["code"], held["job_url"] in refusal["message"]) == ("needs_a_person", True)
    assert not Job.objects.get(pk=held["job_id"]).answers
    assert agent.call("cancel_job", job_id=held["job_id"])["state"] == "cancelled"


def test_a_failed_job_gives_its_cause_and_other_kinds_stay_closed(agent, ticket, teammate):
    refusal = agent.refusal("implement_ticket", ticket=ticket.key)
    assert ("provider" in refusal["message"], refusal["url"].startswith(agent.url)) == (True, True)
    analysing = start_analysis(ticket=ticket, actor=teammate)
    assert agent.refusal("get_job", job_id=str(analysing.pk))["code"] == "forbidden"


def test_nothing_of_another_organization_is_visible(agent, agent_as, outsider, ticket, remote):
    patch = patch_of(remote, {"README.md": "# Our shop\n"})
    own, rival = agent.call("verify_patch", repository="shop", patch=patch), agent_as(outsider)
    place, key, job = {"repository": "shop"}, {"ticket": ticket.key}, {"job_id": own["job_id"]}
    attempts = {
        "search_code": place | {"query": "tax"},
        "get_code_map": place,
        "get_lessons": place,
        "list_tickets": place,
        "create_ticket": place | {"title": "Theirs"},
        "verify_patch": place | {"patch": patch},
        "get_ticket": {"ticket": str(ticket.pk)},
        "update_ticket": key,
        "comment_on_ticket": key | {"body": "Hello"},
        "implement_ticket": key,
        "get_change": {"change_id": own["change_id"]},
        "get_job": job,
        "answer_question": job | {"answer": "Yes"},
        "cancel_job": job,
    }
    assert {*attempts, "list_repositories"} == set(rival.tools())
    assert {rival.refusal(name, **arguments)["code"] for name, arguments in attempts.items()} == {"not_found"}
    assert rival.call("list_repositories")["repositories"] == rival.call("list_tickets")["tickets"] == []
