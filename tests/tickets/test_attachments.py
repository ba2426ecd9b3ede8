import io
from base64 import b64decode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from quad.core.errors import InvalidInput, TooLarge
from tickets.models import Ticket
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


def test_the_api_attaches_lists_reads_and_deletes(api, ticket, client, settings):
    def upload(content):
        file, headers = SimpleUploadedFile("build.log", content), {"Authorization": f"Bearer {api.token}"}
        return client.post("/api/tickets/SHOP-1/attachments", {"file": file}, headers=headers)

    content = b"x" * settings.MAX_ATTACHMENT_BYTES  # More than a JSON body may hold.
    made = upload(content).json()["data"]
    assert (made["name"], made["size"], made["media_type"]) == ("build.log", len(content), "text/plain")
    assert upload(content + b"x").json()["error"]["code"] == "too_large"
    assert api.get("/api/tickets/SHOP-1/attachments")["results"] == [made]
    assert b64decode(api.get(f"/api/attachments/{made['id']}")["content"]) == content
    assert api.call("DELETE", f"/api/attachments/{made['id']}") == made
    assert ticket.history.last().summary == "deleted the attachment build.log"
    api.refusal(404, f"/api/attachments/{made['id']}", method="GET")


def test_a_new_ticket_is_made_with_all_its_files_or_not_at_all(repository, teammate, client_as, settings):
    settings.MAX_ATTACHMENT_BYTES = 1024
    form = {"repository": repository.pk, "ticket_type": "bug", "priority": "low", "status": "todo", "title": "Typed"}
    files = [SimpleUploadedFile("a.log", b"a"), SimpleUploadedFile("b.log", b"b" * 1025)]
    page = client_as(teammate).post("/o/acme/tickets/new", form | {"file": files}).text
    assert "b.log is over the limit" in page
    assert 'value="Typed"' in page
    assert not Ticket.objects.exists()
