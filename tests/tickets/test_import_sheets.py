"""Lists that use the same keys."""

# ruff: noqa: F811
from pathlib import Path

import pytest

from tests.support.importing import bring, counts, named, repository  # noqa: F401
from tickets.importing.tables import Ambiguous
from tickets.models import Origin, Ticket


def sheet(*titles, start=1, key="{}"):
    return "#,Title\n" + "".join(f"{key.format(number)},{title}\n" for number, title in enumerate(titles, start))


def titles():
    return list(Ticket.objects.order_by("pk").values_list("title", flat=True))


@pytest.mark.parametrize("name", ["office.csv", "list.csv"])
def test_two_sheets_that_count_from_one_each_keep_their_own_tickets(bring, name):
    bring(sheet("Cart", "Tax", "Search"))
    report = bring(sheet("Desks", "Chairs", "Lamps", "Plants"), name=name)
    assert (counts(report), "counts as another list" in report["notes"][0]) == ((4, 0, 0), True)
    assert counts(bring(sheet("Cart", "VAT", "Search", "Coupons"), name="export (2).csv")) == (1, 1, 2)
    assert counts(bring(sheet("Desks", "Stools", "Lamps", "Plants"), name="export (3).csv")) == (0, 1, 3)
    assert titles() == ["Cart", "VAT", "Search", "Desks", "Stools", "Lamps", "Plants", "Coupons"]


def test_one_shared_number_overwrites_nothing(bring):
    bring(sheet("Cart"))
    assert counts(bring(sheet("Desks", "Chairs"), name="office.csv")) == (2, 0, 0)


def test_a_short_list_whose_title_is_reworded_is_still_the_same(bring):
    bring(sheet("Cart"))
    assert counts(bring(sheet("Cart loses the coupon", "Tax"))) == (1, 1, 0)
    assert counts(bring(sheet("Cart loses the coupon", "Tax is off by a cent"), name="export (2).csv")) == (0, 1, 1)


def test_a_sheet_that_grows_into_anothers_numbers_leaves_that_one_alone(bring):
    bring(sheet("Cart", "Tax", "Search"))
    bring(sheet("Desks", start=4), name="office.csv")
    assert counts(bring(sheet("Cart", "Tax", "Search", "Coupons"))) == (1, 0, 3)
    assert "Desks" in titles()


def test_a_list_that_came_in_parts_is_known_whole(bring):
    bring(sheet("Cart", "Tax"), name="one.csv")
    bring(sheet("Search", "Coupons", start=3), name="two.csv")
    assert counts(bring(sheet("Cart", "Tax", "Search", "Coupons"), name="all.csv")) == (0, 0, 4)


def test_rows_that_were_renumbered_keep_their_tickets(bring):
    bring(sheet("Cart", "Tax", "Search"))
    assert counts(bring(sheet("Login", "Cart", "Tax", "Search"))) == (1, 3, 0)
    assert counts(bring(sheet("Tax", "Search"))) == (0, 2, 0)
    assert (titles(), Ticket.objects.get(title="Search").original_key) == (["Cart", "Tax", "Search", "Login"], "2")


@pytest.mark.parametrize(
    ("key", "second"),
    [
        ("{}", ["Kick-off", "Chairs", "Lamps"]),
        ("{}", ["Kick off", "Carts", "Taxes"]),
        ("T-{}", ["Desks", "Lamps", "Pens"]),
    ],
)
def test_doubt_is_a_question_and_either_answer_is_taken(bring, key, second):
    bring(sheet("Kick-off", "Cart", "Tax", key=key))
    with pytest.raises(Ambiguous, match=r"Is this a newer export of “list\.csv”, or another list"):
        bring(sheet(*second, key=key), name="other.csv")
    assert counts(bring(sheet(*second, key=key), name="other.csv", is_same_list=False)) == (3, 0, 0)
    assert counts(bring(sheet(*second, key=key), name="other.csv")) == (0, 0, 3)
    assert counts(bring(sheet("Uno", "Dos", "Tres", key=key), name="list.csv", is_same_list=True)) == (0, 3, 0)
    assert titles() == ["Uno", "Dos", "Tres", *second]


def test_a_parent_is_never_taken_from_another_list(bring):
    bring(sheet("Cart", "Tax", "Search"))
    bring("#,Title,Parent\n1,Desks,\n2,Chairs,3\n", name="office.csv")
    assert Ticket.objects.get(title="Chairs").parent is None


def test_what_was_imported_before_lists_were_told_apart_is_one_list(bring):
    bring(sheet("Cart", "Tax", "Search"))
    Origin.objects.update(sheet=None)
    assert counts(bring(sheet("Desks", "Chairs"))) == (2, 0, 0)
    assert counts(bring(sheet("Cart", "VAT", "Search"))) == (0, 1, 2)


def test_an_azure_devops_tree_keeps_every_level_and_its_ids(bring, teammate):
    bring((Path(__file__).parent / "exports" / "azure.csv").read_text())
    assert (named("9").parent, named("8").part_of, named("7").part_of) == (named("8"), named("7"), named("5"))
    assert named("7").assignee == teammate.user
    assert counts(bring("ID,Work Item Type,Title\n20,Task,Sweep the floor\n", name="query.csv")) == (0, 1, 0)


@pytest.mark.parametrize("key", ["{}", "{}.", "#{}"])
def test_a_title_that_only_begins_alike_is_not_overwritten(bring, key):
    bring(sheet("Fix the login page", "Write docs", key=key))
    assert counts(bring(sheet("Fix the cart page", "Write tests", key=key), name="other.csv")) == (2, 0, 0)


def test_an_excerpt_that_does_not_count_from_one_may_rename_a_ticket(bring):
    bring(sheet("Cart", "Tax", "Search"))
    assert counts(bring(sheet("VAT", start=2), name="changed.csv")) == (0, 1, 0)
    assert counts(bring(sheet("VAT", "Filters", start=2), name="later.csv")) == (0, 1, 1)


def test_html_that_was_imported_unconverted_does_not_undo_an_edit(bring):
    bring("ID,Title,Description\n7,Cart,<div>Old</div>\n")
    Ticket.objects.update(description="Rewritten")
    export = "ID,Work Item Type,Title,Description\n7,Task,Cart,<div>{}</div>\n"
    assert counts(bring(export.format("Old"))) == (0, 0, 1)
    bring(export.format("New"))
    assert named("7").description == "New"
