import pytest
from playwright.sync_api import expect

from tests.browser.walking import (
    axe,  # noqa: F401
    faults_of,
)
from tickets.models import Ticket
from tickets.services import create_ticket

pytestmark = pytest.mark.slow


@pytest.fixture
def board(site, ticket, teammate, owner):
    for title, fields in [("Round the tax", {"labels": ["tax"]}), ("Gift cards", {"assignee": owner.user})]:
        create_ticket(repository=ticket.repository, actor=teammate, title=title, **fields)
    return site.open("/o/acme/", teammate)


def test_the_palette_leaves_the_editors_own_keys_alone(open_editor, repository):
    editor = open_editor("shop/tax.py")
    palette = editor.page.get_by_role("dialog", name="Command palette")
    editor.put_cursor_before("RATE")
    editor.press("Control+k")
    editor.press("Control+c")
    editor.expect_text("# RATE = 0.2")
    expect(palette).to_be_hidden()
    editor.press("F6")
    editor.press("Control+k")
    expect(palette.get_by_role("option").first).to_have_text("New ticket")


def test_cards_are_ordered_and_changed_together_and_the_palette_finds_them(board, axe):  # noqa: F811
    page, press = board, board.keyboard.press
    card = page.get_by_role("link", name="Fifty ships free")

    def expect_column(name, *titles):
        expect(page.get_by_role("region", name=name).locator(".title")).to_have_text(list(titles))

    card.press("Shift+ArrowUp")
    expect_column("Backlog", "Gift cards", "Fifty ships free", "Round the tax")
    press("Shift+ArrowRight")
    press("Shift+ArrowRight")
    expect_column("In progress", "Fifty ships free")
    expect(card).to_be_focused()
    card.drag_to(page.get_by_role("link", name="Round the tax"), target_position={"x": 20, "y": 5})
    expect_column("Backlog", "Gift cards", "Fifty ships free", "Round the tax")

    expect(card).to_be_focused()
    for key in ("x", "ArrowDown", "x", "a", "Enter"):
        press(key)
    expect(page.get_by_role("form", name="Selected tickets")).to_contain_text("2 selected")
    assert not list(faults_of(page, "board-selection", axe))
    page.get_by_role("button", name="Cancelled").press("Enter")
    expect(page.get_by_text("Moved 2 tickets (SHOP-1, SHOP-2) to Cancelled.")).to_be_visible()
    expect_column("Cancelled", "Fifty ships free", "Round the tax")
    expect(page.get_by_role("form", name="Selected tickets")).to_be_hidden()

    press("Control+k")
    page.keyboard.type("list")
    press("Enter")
    page.get_by_label("Select every ticket").check()
    page.get_by_text("Labels", exact=True).click()
    page.get_by_label("Label to add or remove").fill("TAX")
    press("Enter")
    expect(page.get_by_text("1 ticket needed no change")).to_be_visible()
    assert list(Ticket.objects.values_list("labels", flat=True)) == [["tax"]] * 3

    page.get_by_label("Select SHOP-3").check()
    press("Control+k")
    page.keyboard.type("ship")
    expect(page.get_by_role("dialog").get_by_role("option").first).to_contain_text("SHOP-1")
    assert not list(faults_of(page, "palette", axe))
    press("Escape")
    page.get_by_role("button", name="Delete…").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Delete SHOP-3?")
    assert not list(faults_of(page, "delete", axe))
    page.get_by_role("button", name="Delete SHOP-3").click()
    expect(page.get_by_text("Deleted SHOP-3.")).to_be_visible()
