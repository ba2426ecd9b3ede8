import re

from playwright.sync_api import expect

from tests.support.models import Says
from tests.support.replies import THE_FIX

HALF_AN_ANSWER = Says("It is **five**:\n\n```python\nreturn 5\n```\n\n" + "And so on. " * 20, fault="stall")


def test_by_keyboard_alone_mention_stream_stop_and_reach_the_review(site, model, repository, teammate):
    model.reply("chat", HALF_AN_ANSWER, THE_FIX)
    page = site.open("/o/acme/chat", teammate)
    field, answer = page.get_by_role("textbox", name="Message"), page.get_by_role("article", name="Answer").first
    expect(field).to_be_focused()

    page.keyboard.type("Explain @ship")
    expect(page.get_by_role("option", selected=True).filter(has_text="/")).to_have_text("shop/shipping.py")
    page.keyboard.press("Enter")
    expect(field).to_have_value("Explain @shop/shipping.py ")
    page.keyboard.press("Enter")
    expect(answer.locator(".tok-keyword")).to_have_text("return")
    expect(page).to_have_url(re.compile("/chat/[0-9a-f-]{36}$"))
    expect(page.get_by_role("navigation", name="Threads")).to_contain_text("Explain @shop/shipping.py")

    page.keyboard.press("Escape")
    expect(answer).to_contain_text("Stopped")
    page.keyboard.type("Make fifty ship free")
    page.reload()
    expect(answer.locator("strong")).to_have_text("five")
    expect(field).to_have_value("Make fifty ship free")

    field.press("Enter")
    page.get_by_role("link", name="Awaiting review").press("Enter")
    expect(page.get_by_role("button", name="Approve").first).to_be_visible()


def test_a_refused_message_stays_in_the_composer(site, model, repository, teammate, settings):
    settings.MAX_TEXT_BYTES = 10
    page = site.open("/o/acme/chat", teammate)
    field = page.get_by_role("textbox", name="Message")

    field.fill("Longer than the limit")
    field.press("Enter")

    expect(page.get_by_role("alert")).to_contain_text("over the limit")
    expect(field).to_have_value("Longer than the limit")
