from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from quad.core.errors import InvalidInput
from tickets.models import Ticket
from tickets.services import PlannedStep, create_subtask, create_ticket, replace_plan, update_ticket


def plan(*titles):
    return [PlannedStep(title, f"Do {title}", ["service"], []) for title in titles]


def titles(ticket):
    return [(subtask.key, subtask.title) for subtask in ticket.subtasks.all()]


@pytest.mark.django_db(transaction=True)
def test_keys_stay_unique_under_concurrent_creation(ticket, teammate):
    def create(number):
        try:
            if number % 2:
                return create_subtask(parent=Ticket.objects.get(pk=ticket.pk), actor=teammate, title="Step").key
            return create_ticket(repository=ticket.repository, actor=teammate, title="More").key
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(create, range(24)))
    assert keys == {f"SHOP-{n}" for n in range(2, 14)} | {f"SHOP-1-{n}" for n in range(1, 13)}


def test_repositories_that_share_a_project_share_its_numbers(ticket, connect, teammate):
    other = connect({"a.txt": "a\n"}, name="warehouse")
    assert create_ticket(repository=other, actor=teammate, title="Next").key == "SHOP-2"


def test_a_subtask_has_no_subtasks(ticket, teammate):
    subtask = create_subtask(parent=ticket, actor=teammate, title="Step")
    with pytest.raises(InvalidInput, match="itself a subtask"):
        create_subtask(parent=subtask, actor=teammate, title="Smaller")


def test_planning_again_reuses_untouched_subtasks(ticket):
    assert len(replace_plan(ticket=ticket, steps=plan("Table", "Service", "Page"))) == 3
    assert replace_plan(ticket=ticket, steps=plan("service", "Schema")) == []
    assert titles(ticket) == [("SHOP-1-2", "service"), ("SHOP-1-1", "Schema")]


def test_planning_again_keeps_what_a_person_edited_and_does_not_bring_back_its_old_title(ticket, teammate):
    first, _ = replace_plan(ticket=ticket, steps=plan("Table", "Service"))
    update_ticket(ticket=first, actor=teammate, title="Table, with an index", description="Mine")

    replace_plan(ticket=ticket, steps=plan("Table", "Service"))

    assert titles(ticket) == [("SHOP-1-1", "Table, with an index"), ("SHOP-1-2", "Service")]
    assert ticket.subtasks.first().description == "Mine"


def test_a_person_reorders_and_removes_subtasks_and_keys_are_not_reused(ticket, teammate, client_as):
    client = client_as(teammate)
    replace_plan(ticket=ticket, steps=plan("A", "B", "C"))
    client.post("/o/acme/tickets/SHOP-1-2/reorder", {"earlier": ""})
    client.post("/o/acme/tickets/delete", {"ticket": "SHOP-1-3"})
    client.post("/o/acme/tickets/SHOP-1/subtasks", {"title": "D"})
    assert titles(ticket) == [("SHOP-1-2", "B"), ("SHOP-1-1", "A"), ("SHOP-1-4", "D")]


def test_the_api_creates_reads_and_updates_with_history(api, repository, owner):
    made = api.post("/api/tickets", repository="shop", title=" Two\nlines ", description="  x\n", ticket_type="bug")
    assert (made["key"], made["title"], made["description"], made["status"]) == (
        "SHOP-1",
        "Two lines",
        "  x\n",
        "backlog",
    )

    changes = {"status": "todo", "labels": ["a", "a", "b"], "assignee": "owner@example.com"}
    api.call("PATCH", f"/api/tickets/{made['id']}", changes)

    read = api.get("/api/tickets/shop-1")
    assert (read["labels"], read["assignee"], read["ticket_type"]) == (["a", "b"], "owner@example.com", "bug")
    assert "moved this to To do" in [entry.summary for entry in Ticket.objects.get().history.all()]
    assert "assigned SHOP-1 to you" in owner.notifications.get().text
    assert api.get("/api/tickets?repository=shop")["results"] == [read]


@pytest.mark.parametrize(
    ("status", "fields", "words"),
    [
        (400, {"title": ""}, "title:"),
        (400, {"priority": "soon"}, "priority:"),
        (400, {"title": "a\0b"}, "Null characters"),
        (400, {"description": "\ud800"}, "Surrogate"),
        (400, {"assignee": "nobody@example.com"}, "not a member"),
        (404, {"repository": "nowhere"}, "no repository named nowhere"),
        (413, {"description": "x" * 204_801}, "200 KB"),
        (413, {"description": "x" * 6_000_000}, "over the limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_tickets_are_refused_with_the_cause(api, repository, status, fields, words):
    assert words in api.refusal(status, "/api/tickets", **{"repository": "shop", "title": "Title"} | fields)["message"]
    assert not Ticket.objects.exists()


def test_a_form_that_is_refused_keeps_what_was_typed(client_as, teammate, repository, settings):
    settings.MAX_TEXT_BYTES = 10
    form = {"repository": repository.pk, "ticket_type": "bug", "priority": "low", "status": "todo"}
    response = client_as(teammate).post("/o/acme/tickets/new", form | {"title": "T", "description": "A long story"})
    assert "QUAD_MAX_TEXT_BYTES" in response.text
    assert "A long story" in response.text


def test_filters_narrow_the_list(client_as, teammate, ticket):
    create_ticket(repository=ticket.repository, actor=teammate, title="Other", labels=["tax"], priority="high")
    for query in ("label=tax", "priority=high", "q=oth", "q=shop-2", "priority=high&type=nonsense"):
        page = client_as(teammate).get(f"/o/acme/tickets?{query}").context["page"]
        assert [row.key for row in page] == ["SHOP-2"]


def test_ticket_text_stays_text_on_every_page(client_as, teammate, repository):
    attack = '"><script>alert(1)</script>'
    create_ticket(repository=repository, actor=teammate, title=attack, description=attack, labels=[attack])
    client_as(teammate).post("/o/acme/tickets/SHOP-1/comments", {"body": attack})
    for path in (
        "",
        "tickets",
        "tickets/SHOP-1",
        "tickets/SHOP-1/edit",
        "tickets/delete?ticket=SHOP-1",
        "palette?q=alert",
    ):
        text = client_as(teammate).get(f"/o/acme/{path}").text
        assert "<script>alert" not in text
        assert "&lt;script&gt;" in text


@pytest.mark.parametrize("path", ["/o/acme/", "/o/acme/tickets", "/o/acme/palette?q=t", "/api/tickets"])
def test_twenty_tickets_cost_as_many_queries_as_one(client_as, api, teammate, repository, path):
    client = client_as(teammate)

    def queries_after_adding(count):
        for _ in range(count):
            ticket = create_ticket(
                repository=repository, actor=teammate, title="T", assignee=teammate.user, labels=["a"]
            )
            create_subtask(parent=ticket, actor=teammate, title="S", assignee=teammate.user)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path, headers={"Authorization": f"Bearer {api.token}"}).status_code == 200
        return len(queries)

    assert queries_after_adding(1) == queries_after_adding(19)
