from django.contrib.auth.hashers import make_password
from django.contrib.sessions.models import Session

from quad.accounts import links
from quad.models import AccessLink, ApiToken, Membership, Role, User
from tests.quad.accounts.test_accounts import NEW_PASSWORD, command, shown_link
from tests.support.factories import MembershipFactory

MEMBERS, INVITE = "/o/acme/settings", "/o/acme/settings/invitations"


def invited(client):
    return [link.email for link in client.get(MEMBERS).context["invitations"]]


def test_a_new_link_or_token_outlasts_a_reload_until_it_is_dead_or_hidden(owner, teammate, client_as):
    client = client_as(owner)
    invitation = shown_link(client.post(INVITE, {"email": "new@example.com", "role": "viewer"}))
    reset = shown_link(client.post(f"{MEMBERS}/members/{teammate.pk}/reset"))
    token = client.post(f"{MEMBERS}/tokens/new", {"name": "CI"}, follow=True).context["new_secrets"][0].value

    page = client.get(MEMBERS).text
    assert (invitation in page, reset in page, token in client.get(f"{MEMBERS}/tokens").text) == (True, True, True)
    assert (AccessLink.objects.count(), ApiToken.objects.count()) == (2, 1)
    assert not any(secret in str(Session.objects.get().get_decoded()) for secret in (invitation, reset, token))
    assert invitation not in client_as(owner).get(MEMBERS).text

    client.post(f"{INVITE}/{AccessLink.objects.get(kind='invitation').pk}/withdraw")
    client.post("/accounts/new-secrets/hide", {"page": f"{MEMBERS}/tokens"})

    page = client.get(MEMBERS).text
    assert (invitation in page, reset in page, token in client.get(f"{MEMBERS}/tokens").text) == (False, True, False)


def test_inviting_a_member_raises_their_role_and_never_lowers_it(owner, viewer, client_as):
    def invite_as(role):
        page = client_as(owner).post(INVITE, {"email": viewer.user.email, "role": role}, follow=True)
        viewer.refresh_from_db()
        return page.text

    assert "Their role is now maintainer" in invite_as("maintainer")
    assert "is a member already, as maintainer" in invite_as("developer")
    assert (viewer.role, AccessLink.objects.count()) == (Role.MAINTAINER, 0)


def test_a_member_who_has_never_signed_in_gets_a_link_and_the_role(owner, viewer, client_as, client):
    User.objects.filter(pk=viewer.user_id).update(password=make_password(None))
    path = shown_link(client_as(owner).post(INVITE, {"email": viewer.user.email, "role": "maintainer"}))
    assert client.post(path, {"name": "V", "password": NEW_PASSWORD}).url == "/o/acme/"
    assert Membership.objects.get(pk=viewer.pk).role == Role.MAINTAINER


def test_replacing_a_lost_link_does_not_lower_a_members_role(acme, owner, client_as):
    waiting = MembershipFactory(organization=acme, role=Role.ADMIN)
    User.objects.filter(pk=waiting.user_id).update(password=make_password(None))

    client_as(owner).post(INVITE, {"email": waiting.user.email, "role": "developer"})

    waiting.refresh_from_db()
    assert (waiting.role, AccessLink.objects.get().role) == (Role.ADMIN, Role.ADMIN)


def test_the_first_run_link_ends_its_persons_invitation(acme, owner, client):
    links.create_invitation(organization=acme, email=owner.user.email, role="admin", actor=None)
    account = {"name": "O", "email": owner.user.email, "password": NEW_PASSWORD, "organization_name": "Acme"}

    client.post(links.create_setup_link(), account)

    assert invited(client) == []


def test_only_invitations_that_work_are_listed(acme, owner, viewer, client_as, client):
    demoted, deactivated = MembershipFactory.create_batch(2, organization=acme, role=Role.ADMIN)
    for name, actor in {"a": owner, "b": demoted, "c": deactivated}.items():
        links.invite(email=f"{name}@example.com", role="viewer", actor=actor)
    links.create_invitation(organization=acme, email=viewer.user.email, role="viewer", actor=None)
    admin = client_as(owner)
    assert len(invited(admin)) == 4

    page = admin.post(f"{MEMBERS}/members/{demoted.pk}/role", {"role": "viewer"}, follow=True)
    admin.post(f"{MEMBERS}/members/{demoted.pk}/role", {"role": "admin"})
    User.objects.filter(pk=deactivated.user_id).update(is_active=False)
    client.post(links.create_reset_link(user=viewer.user, actor=owner), {"password": NEW_PASSWORD})

    assert "no longer work: b@example.com" in page.text
    assert invited(admin) == ["a@example.com"]


def test_removing_several_members_is_all_or_nothing(acme, owner, teammate, viewer, client_as):
    second = MembershipFactory(organization=acme, role=Role.ADMIN)

    def remove(*members, **fields):
        chosen = {"action": "delete_selected", "_selected_action": [member.pk for member in members]}
        return client_as(owner).post("/admin/quad/membership/", chosen | fields, follow=True).text

    for confirmed in ({}, {"post": "yes"}):
        assert "Nobody was removed" in remove(teammate, second, owner, viewer, **confirmed)
    assert Membership.objects.count() == 4

    remove(teammate, second, viewer, post="yes")
    assert list(Membership.objects.all()) == [owner]


def test_the_only_operator_keeps_their_rights(owner, teammate, client_as):
    User.objects.filter(pk=owner.user_id).update(is_superuser=True)
    client, page = client_as(owner), f"/admin/quad/user/{owner.user_id}/change/"

    for kept in ("is_active", "is_superuser"):
        assert "is the only operator" in client.post(page, {kept: "on"}).text
    assert User.objects.filter(is_superuser=True, is_active=True).count() == 1

    client.post(f"/admin/quad/user/{teammate.user_id}/change/", {"is_active": "on", "is_superuser": "on"})
    client.post(page, {"is_active": "on"})
    assert User.objects.get(is_superuser=True) == teammate.user


def test_configuring_a_member_who_uses_single_sign_on_warns_that_the_account_exists(outsider, tmp_path):
    User.objects.update(password=make_password(None))
    outsider.user.identities.create(issuer="an issuer", subject="1")
    file = tmp_path / "quad.toml"
    file.write_text(f'organization = "new"\n[[members]]\nemail = "{outsider.user.email}"\nrole = "admin"')

    assert "joins with the account that has this address" in command("configure", file)
    assert not AccessLink.objects.exists()
