import re
from datetime import timedelta

import pytest
from django.utils import timezone

from quad.accounts.tokens import create_token
from quad.core.errors import InvalidInput
from quad.models import ApiToken, Job
from tests.quad.accounts.test_accounts import command


def test_a_token_made_in_settings_expires_and_says_so(api, teammate, client_as):
    form = {"name": "CI", "days": "7", "access": "write"}
    page = client_as(teammate).post("/o/acme/settings/tokens/new", form, follow=True)
    api.token = re.search(r'value="(ey[^"]+)"', page.text)[1]
    assert api.get("/api/tickets")["count"] == 0
    token = ApiToken.objects.get(name="CI")
    assert round((token.expires_at - timezone.now()) / timedelta(days=1)) == 7

    ApiToken.objects.update(expires_at=timezone.now())

    answer = api.send("GET", "/api/tickets")
    assert (answer.status_code, answer["WWW-Authenticate"]) == (401, "Bearer")
    assert answer.json()["error"]["code"] == "token_expired"
    assert "Expired on" in client_as(teammate).get("/o/acme/settings/tokens").text


def test_a_read_only_token_reads_but_neither_writes_nor_spends(api, owner, ticket):
    api.token = create_token(actor=owner, name="Dashboard", is_read_only=True)
    query = {"repository": ticket.repository.name, "query": "shipping"}
    jobs = Job.objects.count()

    for method, path, body in [
        ("POST", "/api/tickets", {"repository": ticket.repository.name, "title": "New"}),
        ("PATCH", f"/api/tickets/{ticket.key}", {"title": "Changed"}),
        ("POST", "/api/ai/dev-agent/implement", {"ticket_id": ticket.key}),
        ("POST", "/api/search", query | {"mode": "hyde_code"}),
    ]:
        assert api.refusal(403, path, method, **body)["code"] == "read_only_token"
    assert Job.objects.count() == jobs

    assert api.get(f"/api/tickets/{ticket.key}")["title"] == ticket.title
    for path in ("/api/search", "/api/context"):
        assert api.send("POST", path, query, Prefer="respond-async").status_code in (200, 202)
    owner.refresh_from_db()
    assert owner.is_admin


def test_the_token_command_sets_limits_only_when_asked(teammate):
    command("token", teammate.user.email)
    command("token", teammate.user.email, "--name", "CI", "--expires-in", "30", "--read-only")

    limited, plain = ApiToken.objects.all()
    assert (plain.expires_at, plain.is_read_only) == (None, False)
    assert (limited.name, limited.is_read_only) == ("CI", True)
    assert round((limited.expires_at - timezone.now()) / timedelta(days=1)) == 30
    with pytest.raises(InvalidInput, match="from 1 to 3,650 days"):
        command("token", teammate.user.email, "--expires-in", "0")
