import io

import pytest
from PIL import Image

from quad.core.errors import InvalidInput, TooLarge
from tickets.services import attach_file

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>document.title = "ran"</script></svg>'


def picture(kind="PNG", size=(40, 20)):
    Image.new("RGB", size, "tomato").save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def attach(ticket, name, content):
    return attach_file(ticket=ticket, actor=None, name=name, content=content)


def test_the_bytes_decide_the_type_and_nothing_is_served_as_active_content(ticket, viewer, outsider, client_as):
    text, binary = "text/plain; charset=utf-8", "application/octet-stream"
    client = client_as(viewer)
    for name, content, served_as, disposition in [
        ("shot.txt", picture(), "image/png", "inline"),
        ("photo", picture("JPEG"), "image/jpeg", "inline"),
        ("logo.svg", SVG, text, "inline"),
        ("page.png", b"<!doctype html><script>alert(1)</script>", text, "inline"),
        ("cut-off.png", picture(size=(400, 400))[:200], binary, "attachment"),
        ("manual.pdf", b"%PDF-1.7 ...", binary, "attachment"),
    ]:
        url = attach(ticket, name, content).get_absolute_url()
        answer = client.get(url)
        assert (answer.content, answer["Content-Type"]) == (content, served_as)
        assert answer["Content-Disposition"] == f'{disposition}; filename="{name}"'
        assert answer["X-Content-Type-Options"] == "nosniff"
        assert {"sandbox", "default-src 'none'"} <= set(answer["Content-Security-Policy"].split("; "))
    assert client_as(outsider).get(url.replace("/acme/", "/rival/")).status_code == 404


def test_names_are_safe_and_unique_and_the_same_file_is_stored_once(ticket):
    given = ["../../etc/app.log", "C:\\logs\\app.log", "..", ".git", "a\u202egnp.exe", "é" * 300 + ".log"]
    names = [attach(ticket, name, str(number).encode()).name for number, name in enumerate(given)]
    assert names == ["app.log", "app-2.log", "file", "git", "agnp.exe", "é" * 75 + ".log"]
    assert attach(ticket, "app.log", b"1").name == "app-2.log"
    assert ticket.attachments.count() == len(given)


def test_the_limits_are_named(ticket, settings):
    settings.MAX_ATTACHMENT_BYTES, settings.MAX_TICKET_ATTACHMENTS = 1024, 1
    with pytest.raises(TooLarge, match=r"big\.log is over the limit of 1 KB"):
        attach(ticket, "big.log", b"x" * 1025)
    with pytest.raises(InvalidInput, match="empty"):
        attach(ticket, "empty.log", b"")
    attach(ticket, "fits.log", b"x" * 1024)
    with pytest.raises(TooLarge, match="QUAD_MAX_TICKET_ATTACHMENTS"):
        attach(ticket, "more.log", b"x")
