"""The board and the list, with more tickets than they show or count."""

import pytest
from django.core.cache import caches
from django.db import connection

from tests.support.factories import RepositoryFactory
from tickets.importing.exports import read_export
from tickets.importing.files import import_export
from tickets.models import Ticket
from tickets.selectors import lists


@pytest.fixture
def get(acme, viewer, client_as):
    rows = [f"WEB-{number},Fix the cart {number},To do,shop," for number in range(1, 171)]
    rows += ['OPS-1,[UI] 100% of the_menu,Done,"a&b",viewer@example.com', "OPS-2,Build 購入 faster,Done,,"]
    export = read_export("\n".join(["Key,Title,Status,Labels,Assignee", *rows]).encode())
    repository = RepositoryFactory(organization=acme, name="shop")
    import_export(repository=repository, export=export, name="list.csv", actor=None)
    client = client_as(viewer)
    return lambda path, **query: client.get(f"/o/acme/{path}", query)


def keys(response):
    return [ticket.original_key for ticket in response.context["page"]]


def test_a_search_finds_keys_and_words_in_any_order(get):
    expected = {
        "web-7": ["WEB-7"],
        "shop-172": ["OPS-2"],
        "170 CART": ["WEB-170"],
        "ui": ["OPS-1"],
        "%": ["OPS-1"],
        "e_m": ["OPS-1"],
        "購入": ["OPS-2"],
        "(\\": [],
    }
    assert {search: keys(get("tickets", q=search)) for search in expected} == expected
    assert keys(get("tickets", assignee="viewer@example.com", repository="shop", label="a&b")) == ["OPS-1"]


def test_pages_hold_each_ticket_once_although_all_have_one_time(get):
    listed = [key for number in range(1, 5) for key in keys(get("tickets", page=number))]
    assert len(listed) == len(set(listed)) == 172
    assert keys(get("tickets", page="nonsense")) == listed[:50]


def test_a_broad_search_is_counted_only_so_far_but_can_be_read_to_its_end(get, monkeypatch):
    assert "of 170" in get("tickets", q="cart").text
    assert "See all 170" in get("", q="cart").text
    monkeypatch.setattr(lists, "MAX_COUNTED", 60)
    assert "1–50 of over 60" in get("tickets", q="cart").text
    assert "101–150 of over 150" in get("tickets", q="cart", page=3).text
    assert "151–170 of 170" in get("tickets", q="cart", page=4).text
    assert ">20+<" in get("", label="shop").text


def test_only_a_large_board_keeps_its_totals_and_each_filter_has_its_own(get, monkeypatch, request):
    def remove_one():
        Ticket.objects.filter(title__contains="cart").first().delete()

    assert "See all 170" in get("").text
    remove_one()
    assert "See all 169" in get("").text

    monkeypatch.setattr(lists, "MAX_COUNTED_AFRESH", 100)
    monkeypatch.setattr(lists, "TOTALS_KEPT_SECONDS", 3600)
    request.addfinalizer(caches["local"].clear)
    get("")
    remove_one()
    assert "See all 169" in get("").text
    assert "See all 168" in get("", repository="shop").text


def test_a_label_link_and_the_selects_keep_the_other_filters(get):
    text = get("tickets", status="done").text
    assert 'href="?status=done&amp;label=a%26b"' in text
    assert '<option value="done" selected>Done</option>' in text


def test_another_organizations_key_is_not_found(get, outsider, client_as):
    assert not keys(client_as(outsider).get("/o/rival/tickets?q=web-7"))


def test_a_search_of_descriptions_can_use_its_index(db):
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
    for search in ("cart.py", "ui"):
        assert "tickets_by_text" in Ticket.objects.filter(lists.matching(search)).order_by().explain()
