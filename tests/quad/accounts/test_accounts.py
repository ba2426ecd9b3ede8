import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from quad.accounts import links
from quad.core.errors import Forbidden, InvalidInput, NotFound
from quad.models import AccessLink, AuditEntry, Membership, Role, User
from tests.support.database import migrated
from tests.support.factories import PASSWORD, MembershipFactory
from tests.support.instance import Instance

NEW_PASSWORD = "a quite different phrase"
FIRST_ADMIN = {"name": "Lead", "email": "Lead@Example.com", "password": NEW_PASSWORD, "organization_name": "Acme Ltd"}


def shown_link(response):
    page = response.client.get(response.url)
    return re.search(r'value="http://testserver([^"]+)"', page.text)[1]


def sign_in(email, password=PASSWORD):
    return Client().post("/sign-in", {"username": email, "password": password})


def command(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def test_the_first_run_link_makes_the_operator_and_works_once(db, client):
    path = links.create_setup_link()

    assert client.post(path, FIRST_ADMIN).url == "/o/acme-ltd/guide"

    member = Membership.objects.get()
    assert (member.user.email, member.role, member.user.is_superuser) == ("lead@example.com", "admin", True)
    assert not links.needs_setup()
    assert Client().post(path, FIRST_ADMIN | {"email": "second@example.com"}).status_code == 404


def test_a_weak_password_is_refused_and_the_link_survives(db, client):
    path = links.create_setup_link()
    response = client.post(path, FIRST_ADMIN | {"password": "short"})
    assert "too short" in response.text
    assert "Acme Ltd" in response.text
    assert client.post(path, FIRST_ADMIN).status_code == 302


def test_a_new_first_run_link_replaces_the_old_one(db, client):
    old = links.create_setup_link()
    links.create_setup_link()
    assert client.get(old).status_code == 404


def test_an_invitation_lets_someone_new_in_with_its_role(client_as, owner, client):
    path = shown_link(
        client_as(owner).post("/o/acme/settings/invitations", {"email": "New@example.com", "role": "viewer"})
    )

    assert client.post(path, {"name": "New", "password": NEW_PASSWORD}).url == "/o/acme/"

    assert owner.organization.memberships.get(user__email="new@example.com").role == "viewer"
    assert sign_in("NEW@example.com", NEW_PASSWORD).status_code == 302
    assert Client().get(path).status_code == 404
    assert path.rpartition("/")[2] not in str(list(AccessLink.objects.values()) + list(AuditEntry.objects.values()))


def test_an_expired_invitation_says_what_to_do(owner, client):
    path = links.create_invitation(organization=owner.organization, email="new@example.com", role="viewer", actor=owner)
    AccessLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "Ask an admin for a new one" in client.get(path).text


def test_an_invitation_cannot_set_the_password_of_an_existing_account(owner, outsider, client, client_as):
    path = links.create_invitation(
        organization=owner.organization, email=outsider.user.email, role="viewer", actor=owner
    )

    assert client.post(path, {"name": "x", "password": NEW_PASSWORD}).url.startswith("/sign-in")
    assert client_as(owner).post(path).status_code == 403
    assert client_as(outsider).post(path).url == "/o/acme/"
    assert sign_in(outsider.user.email).status_code == 302


def test_an_invitation_cannot_claim_an_account_that_waits_in_another_organization(owner, outsider, client):
    outsider.user.set_unusable_password()
    outsider.user.save()
    path = links.create_invitation(
        organization=owner.organization, email=outsider.user.email, role="viewer", actor=owner
    )
    assert client.post(path, {"name": "x", "password": NEW_PASSWORD}).url.startswith("/sign-in")


def test_an_admin_cannot_reset_the_password_of_someone_with_rights_elsewhere(owner, outsider):
    MembershipFactory(organization=owner.organization, user=outsider.user)
    with pytest.raises(Forbidden, match="only the operator"):
        links.create_reset_link(user=outsider.user, actor=owner)
    assert "/reset/" in command("reset_password", outsider.user.email)


def test_five_wrong_passwords_lock_an_account_until_a_reset(teammate, owner, client_as, client):
    for attempt in range(5):
        sign_in(teammate.user.email.upper() if attempt % 2 else teammate.user.email, "wrong")
    assert sign_in(teammate.user.email).status_code == 429
    assert sign_in(owner.user.email).status_code == 302

    path = shown_link(client_as(owner).post(f"/o/acme/settings/members/{teammate.pk}/reset"))
    assert client.post(path, {"password": NEW_PASSWORD}).status_code == 302

    assert sign_in(teammate.user.email, NEW_PASSWORD).status_code == 302
    assert sign_in(teammate.user.email).status_code == 200


@pytest.mark.parametrize("action", ["role", "remove"])
def test_the_only_admin_stays(owner, client_as, action):
    response = client_as(owner).post(f"/o/acme/settings/members/{owner.pk}/{action}", {"role": "viewer"})
    assert (response.status_code, "is the only admin" in response.text) == (409, True)
    assert Membership.objects.get().role == Role.ADMIN


def test_a_role_change_is_on_the_audit_trail(owner, viewer, client_as):
    client_as(owner).post(f"/o/acme/settings/members/{viewer.pk}/role", {"role": "maintainer"})
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.subject, entry.detail) == (
        owner.user.email,
        viewer.user.email,
        "from viewer to maintainer",
    )


def test_a_token_stops_when_it_is_revoked(api, teammate, client_as):
    assert api.get("/api/tickets")["count"] == 0
    client_as(teammate).post(f"/o/acme/settings/tokens/{teammate.tokens.get().pk}/revoke")
    assert "revoked" in api.refusal(401, "/api/tickets", "GET")["message"]


@pytest.mark.parametrize("ending", ["removed", "deactivated", "altered"])
def test_a_token_is_only_as_good_as_its_member_and_signature(api, teammate, ending):
    if ending == "removed":
        teammate.delete()
    elif ending == "deactivated":
        User.objects.update(is_active=False)
    else:
        api.token = api.token[:-6] + "AAAAAA"
    assert api.refusal(401, "/api/tickets", "GET")["code"] == "authentication_failed"


def test_a_token_is_limited_per_minute(api, settings, monkeypatch):
    settings.MAX_API_CALLS_PER_MINUTE = 2
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    answers = [api.send("GET", "/api/tickets") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert "Retry-After" in answers[-1]
    now += timedelta(minutes=1)
    assert api.send("GET", "/api/tickets").status_code == 200


def test_the_token_command_prints_only_a_token_and_asks_which_organization(teammate, outsider, client):
    token = command("token", "TEAMMATE@example.com")
    assert client.get("/api/tickets", headers={"Authorization": f"Bearer {token.strip()}"}).status_code == 200

    MembershipFactory(organization=outsider.organization, user=teammate.user)
    with pytest.raises(InvalidInput, match="--org: acme, rival"):
        command("token", teammate.user.email)
    assert command("token", teammate.user.email, "--org", "rival").count("\n") == 1
    with pytest.raises(NotFound, match="not a member"):
        command("token", "nobody@example.com")


@pytest.mark.slow
def test_the_reset_password_command_works_in_a_process_of_its_own():
    assert "Nobody has the address" in migrated(Instance()).run("reset_password", "nobody@example.com").stderr
