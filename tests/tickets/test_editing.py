"""Two people at one ticket, and one person at several."""

import pytest
from django.contrib.messages import get_messages

from tests.support.factories import RepositoryFactory
from tickets.models import Ticket
from tickets.services import create_subtask, create_ticket, update_ticket

EDIT, UPDATE = "/o/acme/tickets/SHOP-1/edit", "/o/acme/tickets/update"


@pytest.fixture
def new(acme, teammate):
    repository = RepositoryFactory(organization=acme, name="shop")
    return lambda title="Fifty ships free", **fields: create_ticket(
        repository=repository, actor=teammate, title=title, **fields
    )


@pytest.fixture
def client(client_as, teammate):
    return client_as(teammate)


def as_sent(response):
    """The form as a browser would send it back."""
    values = {field.name: field.value() for field in response.context["form"]}
    return {name: "" if value is None else str(value).replace("\n", "\r\n") for name, value in values.items()}


def listed(client, **query):
    return sorted(ticket.key for ticket in client.get("/o/acme/tickets", query).context["page"])


def cards(client, status="backlog", **query):
    columns = client.get("/o/acme/", query).context["columns"]
    return [card[0].key for column in columns if column["status"] == status for card in column["cards"]]


def last_message(response):
    return str(list(get_messages(response.wsgi_request))[-1])


def test_saving_the_form_keeps_what_a_colleague_changed_meanwhile(new, client, owner):
    ticket = new(description="One\nTwo", labels=["old", "stale", "a, b"])
    opened = as_sent(client.get(EDIT))
    update_ticket(ticket=ticket, actor=owner, description="Theirs", assignee=owner.user, labels=["old", "a, b", "ux"])

    assert client.post(EDIT, opened | {"labels": "stale,a, b,tax", "priority": "high"}).status_code == 302

    ticket.refresh_from_db()
    assert (ticket.description, ticket.assignee, ticket.priority) == ("Theirs", owner.user, "high")
    assert ticket.labels == ["a, b", "ux", "tax"]


def test_a_conflict_saves_nothing_and_shows_both_versions_until_one_is_chosen(new, client, owner):
    ticket = new(description="Before")
    opened = as_sent(client.get(EDIT))
    update_ticket(ticket=ticket, actor=owner, description="Theirs", title="Same", status="todo")

    shown = client.post(EDIT, opened | {"description": "Mine", "title": "Same", "priority": "low"})

    assert [(one.name, one.author, one.theirs) for one in shown.context["conflicts"]] == [
        ("description", owner.user, "Theirs")
    ]
    assert (as_sent(shown)["description"], as_sent(shown)["status"]) == ("Mine", "todo")
    assert Ticket.objects.values_list("description", "priority").get() == ("Theirs", "medium")
    client.post(EDIT, as_sent(shown) | {"keep_theirs": "description"})
    assert Ticket.objects.values_list("description", "priority").get() == ("Theirs", "low")
    client.post(EDIT, as_sent(shown))
    assert Ticket.objects.values_list("description", "status").get() == ("Mine", "todo")


def test_a_patch_that_says_what_it_read_keeps_a_colleagues_edit(new, api, owner):
    ticket, url = new(description="Before"), "/api/tickets/SHOP-1"
    read = api.get(url)
    update_ticket(ticket=ticket, actor=owner, description="Theirs", assignee=owner.user)

    saved = api.call("PATCH", url, read | {"labels": ["tax"], "expected": read})
    assert (saved["description"], saved["assignee"], saved["labels"]) == ("Theirs", owner.user.email, ["tax"])

    mine = {"description": "Mine", "priority": "low"}
    refused = api.refusal(409, url, method="PATCH", expected=read, **mine)
    assert (refused["code"], "changed description since" in refused["message"]) == ("edit_conflict", True)
    assert api.get(url) == saved == api.call("PATCH", url, {"description": "Theirs", "expected": read})
    assert "no field descripton" in api.refusal(400, url, method="PATCH", expected={"descripton": ""})["message"]
    assert api.call("PATCH", url, mine)["description"] == "Mine"


def test_the_form_keeps_an_assignee_who_has_left(new, client, owner):
    ticket = new(assignee=owner.user)
    owner.delete()
    assert client.post(EDIT, as_sent(client.get(EDIT)) | {"title": "Other"}).status_code == 302
    assert Ticket.objects.get().assignee == ticket.assignee


def test_labels_ignore_case_and_those_stored_in_two_spellings_still_work(new, client, teammate):
    first, second, _ = new(labels=["Bug"]), new(labels=["bug", "BUG", "Ux"]), new()
    assert second.labels == ["Bug", "Ux"]
    assert update_ticket(ticket=second, actor=teammate, labels=["bug", "UX"]).labels == ["Bug", "UX"]

    Ticket.objects.filter(pk=first.pk).update(labels=["bug", "BUG"])
    assert listed(client, label="bUg") == ["SHOP-1", "SHOP-2"]
    assert len(client.get("/o/acme/").context["filters"].labels) == 2
    client.post("/o/acme/tickets/SHOP-1/update", {"label": "Bug", "label_action": "remove"})
    assert listed(client, label="bug") == ["SHOP-2"]


def test_search_covers_descriptions_and_subtasks_keys_and_a_filter_finds_the_unassigned(new, client, teammate, api):
    parent = new("Checkout", description="PayPal fails in shop/cart.py for Müller", assignee=teammate.user)
    create_subtask(parent=parent, actor=teammate, title="Step")
    new("Other", description="Building 100%")
    update_ticket(
        ticket=parent, actor=None, description=f"{parent.description}\nUI: クーポンが消える。购物车丢失优惠券"
    )
    for search in ("paypal", "cart.py", "checkout PAYP", "MÜLLER", "aypa", "ui", "クーポン", "优惠 checkout"):
        assert listed(client, q=search) == cards(client, q=search) == ["SHOP-1"]
    assert cards(client, q="shop-1-1") == [one["key"] for one in api.get("/api/tickets?q=shop-1-1")["results"]]
    assert cards(client, q="shop-1-1") == ["SHOP-1"]
    assert listed(client, q="shop-1") == ["SHOP-1", "SHOP-1-1"]
    assert cards(client, assignee="none") == listed(client, q="0%") == ["SHOP-2"]
    assert listed(client, q="pay_al") == []
    for assignee, key in (("none", "SHOP-2"), (teammate.user.email, "SHOP-1")):
        assert [one["key"] for one in api.get(f"/api/tickets?assignee={assignee}")["results"]] == [key]


def test_several_tickets_change_together_and_the_page_says_how(new, client, owner):
    new(), new(), new(assignee=owner.user)
    selected = {"ticket": ["SHOP-1", "SHOP-2", "SHOP-3"]}
    owner.notifications.all().delete()

    answer = client.post(UPDATE, selected | {"assignee": owner.user_id})

    assert last_message(answer) == "Assigned 2 tickets (SHOP-1, SHOP-2) to Owner. 1 ticket needed no change."
    assert owner.notifications.get().text == "Teammate assigned 2 tickets to you: SHOP-1, SHOP-2"
    client.post(UPDATE, selected | {"status": "cancelled", "label": ""})
    assert cards(client, "cancelled") == ["SHOP-3", "SHOP-2", "SHOP-1"]


def test_one_refusal_leaves_every_selected_ticket_alone(new, client, teammate, outsider):
    new(), create_subtask(parent=new(), actor=teammate, title="Step")
    for fields, status, cause in [
        ({"ticket": ["SHOP-1", "SHOP-2-1"], "is_archived": "true"}, 400, "Nothing was changed. SHOP-2-1 is a subtask"),
        ({"ticket": ["SHOP-1", "SHOP-9"], "is_archived": "true"}, 404, "no ticket SHOP-9"),
        ({"ticket": "SHOP-1", "assignee": outsider.user_id}, 400, "That assignee is not on offer"),
        ({"ticket": "SHOP-1", "label": "x" * 51, "label_action": "add"}, 400, "at most 50 characters"),
    ]:
        answer = client.post(UPDATE, fields)
        assert (answer.status_code, cause in answer.text) == (status, True)
    assert Ticket.objects.filter(is_archived=False, assignee=None, labels=[]).count() == 3


def test_an_archived_ticket_leaves_the_lists_with_its_subtasks_and_comes_back(new, client, teammate, api):
    create_subtask(parent=new(), actor=teammate, title="Step")
    api.call("PATCH", "/api/tickets/SHOP-1", {"is_archived": True})

    assert cards(client) == listed(client) == listed(client, q="fifty") == api.get("/api/tickets")["results"] == []
    assert listed(client, archived="true") == listed(client, q="SHOP-1") == ["SHOP-1", "SHOP-1-1"]
    assert "Archived tickets match too" in client.get("/o/acme/tickets?q=fifty").text
    assert api.get("/api/tickets?archived=true")["count"] == 1
    client.post("/o/acme/tickets/SHOP-1/update", {"is_archived": "false"})
    assert listed(client) == ["SHOP-1", "SHOP-1-1"]


def test_cards_keep_the_order_that_they_are_given_even_with_no_room_between_them(new, client, teammate):
    first, *_ = (new() for _ in range(4))
    Ticket.objects.update(position=7)
    for key, after, expected in [("1", "SHOP-4", "4132"), ("4", "SHOP-2", "1324"), ("2", "", "2134")]:
        client.post(f"/o/acme/tickets/SHOP-{key}/move", {"status": "backlog", "after": after})
        assert cards(client) == [f"SHOP-{number}" for number in expected]
    update_ticket(ticket=first, actor=teammate, title="Editing does not move it")
    assert cards(client)[0] == "SHOP-2"


def test_the_palette_puts_a_key_first_and_offers_a_viewer_nothing_to_write(new, client, client_as, viewer, outsider):
    new(), new("Mentions SHOP-1")

    def labels(client, search, org="acme"):
        return [entry.label for entry in client.get(f"/o/{org}/palette", {"q": search}).context["entries"]]

    assert labels(client, "shop-1")[:2] == ["SHOP-1 Fifty ships free", "SHOP-2 Mentions SHOP-1"]
    assert labels(client, "new")[0] == "New ticket"
    assert labels(client_as(viewer), "new") == ["Search all tickets for “new”"]
    assert not any("Fifty" in label for label in labels(client_as(outsider), "shop-1", "rival"))
