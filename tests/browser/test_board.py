from playwright.sync_api import expect


def test_a_card_moves_by_keyboard_and_by_dragging(site, ticket, teammate):
    page = site.open("/o/acme/", teammate)
    card = page.get_by_role("link", name="Fifty ships free")

    card.press("Shift+ArrowRight")
    expect(page.get_by_role("region", name="To do")).to_contain_text("SHOP-1")
    expect(card).to_be_focused()

    card.drag_to(page.get_by_role("region", name="Done"))
    expect(page.get_by_role("region", name="Done")).to_contain_text("SHOP-1")
    ticket.refresh_from_db()
    assert ticket.status == "done"
