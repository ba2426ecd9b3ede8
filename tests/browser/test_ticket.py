"""A ticket from its form to its comments."""

import socket

import pytest
from playwright.sync_api import expect

from tests.browser.walking import (
    NARROW,
    axe,  # noqa: F401
    faults_of,
)
from tests.tickets.test_attachments import picture
from tickets.models import Ticket
from tickets.services import update_ticket

pytestmark = pytest.mark.slow

HAND_OVER = """(target, [kind, name, type, bytes]) => {
    const data = new DataTransfer(), options = {bubbles: true, cancelable: true};
    data.items.add(new File([new Uint8Array(bytes)], name, {type}));
    target.dispatchEvent(kind === "paste"
        ? new ClipboardEvent(kind, {...options, clipboardData: data})
        : new DragEvent(kind, {...options, dataTransfer: data}));
}"""


def test_a_ticket_is_written_with_files_changed_in_place_and_discussed(site, repository, teammate, owner, axe):  # noqa: F811
    page = site.open("/o/acme/tickets/new", teammate)
    shot = ["paste", "image.png", "image/png", list(picture(size=(480, 160)))]
    page.get_by_label("Title").fill("The cart loses its coupon")
    page.get_by_label("Description").fill("Seen on https://example.com/cart, as in SHOP-1.")
    page.get_by_label("Description").evaluate(HAND_OVER, shot)
    page.get_by_label("Labels").fill("x" * 51)
    page.get_by_role("button", name="Create ticket").click()
    expect(page.locator(".errorlist")).to_contain_text("50 characters")
    page.get_by_label("Labels").fill("cart")
    page.get_by_role("button", name="Create ticket").click()

    expect(page.locator("#description img")).to_have_js_property("naturalWidth", 480)
    comment = page.get_by_label("Comment", exact=True)
    comment.press_sequentially("Over to @ow")
    comment.press("Enter")
    page.get_by_role("heading", level=1).evaluate(HAND_OVER, ["drop", "crash.log", "", list(b"Oops")])
    expect(page.get_by_role("region", name="Attachments")).to_contain_text("crash.log")
    page.get_by_label("Attach files").set_input_files({"name": "big.zip", "mimeType": "", "buffer": bytes(10_500_000)})
    expect(page.get_by_role("alert")).to_contain_text("big.zip is over the limit of 10 MB")

    priority = page.get_by_label("Priority")
    priority.press("ArrowDown")
    priority.press("ArrowDown")
    priority.press("Enter")
    expect(page.locator("#activity")).to_contain_text("set the priority to Critical")
    expect(page.locator("#activity")).not_to_contain_text("High")
    page.get_by_label("Assignee").select_option(label="Owner")
    expect(page.locator("#activity")).to_contain_text("set the assignee to Owner")
    page.get_by_label("Add a label").fill("coupons")
    page.get_by_label("Add a label").press("Enter")
    expect(page.get_by_label("Remove the label coupons")).to_be_visible()
    expect(page.get_by_label("Add a label")).to_be_focused()
    page.keyboard.type("half")
    page.get_by_label("Remove the label cart").click()
    expect(page.get_by_label("Remove the label cart")).to_be_hidden()
    expect(page.get_by_label("Add a label")).to_have_value("half")

    expect(comment).to_have_value("Over to @owner ")
    comment.press("Control+Enter")
    page.locator(".comment").get_by_text("Edit").click()
    page.get_by_label("Your comment").fill("Over to @owner, with thanks")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".comment .prose")).to_have_text("Over to @owner, with thanks")
    expect(page.get_by_label("Your comment")).to_be_hidden()
    assert owner.notifications.filter(text__contains="mentioned you").count() == 1
    assert not list(faults_of(page, "ticket", axe))

    page.set_viewport_size(NARROW)
    page.evaluate("scrollTo(0, 0)")
    expect(page.get_by_label("Status")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Implement")).to_be_in_viewport()
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator(".comment").get_by_role("button", name="Delete").click()
    expect(page.locator("#activity")).to_contain_text("deleted their comment")


def test_the_form_shows_a_conflict_and_keeps_the_typed_text(site, ticket, teammate, owner, axe):  # noqa: F811
    page = site.open("/o/acme/tickets/SHOP-1/edit", teammate)
    page.get_by_label("Description").fill("Mine,\nin two lines")
    page.get_by_label("Labels").fill("tax")
    update_ticket(ticket=ticket, actor=owner, description="Orders of 50 or more ship free.", assignee=owner.user)

    page.get_by_role("button", name="Save").click()

    expect(page.get_by_role("alert")).to_contain_text("Owner changed the description to: Orders of 50")
    expect(page.get_by_label("Description")).to_have_value("Mine,\nin two lines")
    assert not list(faults_of(page, "conflict", axe))
    page.get_by_role("button", name="Save my version").click()
    expect(page.locator("#description")).to_contain_text("in two lines")
    saved = Ticket.objects.get()
    assert (saved.description, saved.labels, saved.assignee) == ("Mine,\nin two lines", ["tax"], owner.user)


def test_an_oversized_upload_is_refused_before_any_of_it_is_sent(site):
    for path in ("/api/tickets/SHOP-1/attachments", "/o/acme/tickets/SHOP-1/attachments"):
        with socket.create_connection(("127.0.0.1", int(site.url.rpartition(":")[2])), timeout=30) as connection:
            head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\nContent-Length: {10**10}\r\n\r\n"
            connection.sendall(head.encode())
            answer = connection.makefile("rb").read()
        assert answer.startswith(b"HTTP/1.1 413")
        assert b"over the limit of 10 MB (QUAD_MAX_ATTACHMENT_BYTES)" in answer
