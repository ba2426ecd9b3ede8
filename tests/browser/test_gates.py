from playwright.sync_api import expect

from tests.support.gates import ASKS, QUESTION, cites
from tests.support.replies import THE_FIX, diff


def test_answering_a_context_question_lets_the_job_go_on(site, model, ticket, teammate):
    model.reply("implement", diff(**ASKS), THE_FIX | {"decisions": cites("FREE_FROM = 50")})
    page = site.open("/o/acme/tickets/SHOP-1", teammate)
    page.get_by_role("button", name="Implement", exact=True).click()

    page.get_by_label(QUESTION).fill("Only at home.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Review", exact=True).click()
    assert "Only at home." in model.calls[1].prompt
    expect(page.locator("#gate-context")).to_contain_text("A person answered 1 question.")
    expect(page.get_by_role("heading", name="From the project")).to_be_hidden()
    page.locator("#quiet-gates > summary").press("Enter")
    page.locator("#gate-signal summary").press("Enter")
    expect(page.get_by_role("heading", name="From the project")).to_be_visible()
