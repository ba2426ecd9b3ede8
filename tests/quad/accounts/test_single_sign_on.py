import socket

import jwt
import pytest
from allauth.socialaccount.providers.oauth2.client import OAuth2Client
from django.contrib.auth.hashers import make_password

from quad.accounts import links
from quad.core.health import Health
from quad.encryption import Secret
from quad.management.checks import check_identity_providers
from quad.models import Identity, IdentityProvider, Organization, User
from tests.quad.accounts.test_accounts import NEW_PASSWORD, command
from tests.support.oidc import CLIENT_SECRET, oidc  # noqa: F401
from tests.support.sign_in import browser_client, is_signed_in, later, set_up_second_factor, with_password

START, LINK, UNLINK = (f"/accounts/oidc/sso/{step}/" for step in ("login", "link", "unlink"))
ADMIN = "/admin/quad/identityprovider/"


@pytest.fixture
def server(oidc):  # noqa: F811
    return oidc


@pytest.fixture
def provider(db, server):
    return server.add_to_quad()


@pytest.fixture
def go_through(server, provider):
    """Return the page at which the browser ends."""

    def go_through(client, user, path=START, **fields):
        return client.get(server.authorize(client.post(path, fields), user), follow=True)

    return go_through


@pytest.fixture
def operator(owner):
    User.objects.filter(pk=owner.user_id).update(is_superuser=True)
    return with_password(owner)


@pytest.fixture
def nobody_listens():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def test_the_same_verified_email_signs_nobody_in_until_its_owner_links_it(teammate, go_through):
    client = browser_client()
    assert "(teammate@example.com) is not linked to anyone" in go_through(client, "teammate").text
    assert (is_signed_in(client), User.objects.count(), Identity.objects.count()) == (False, 1, 0)

    assert "is linked" in go_through(with_password(teammate), "another-name", LINK).text

    assert go_through(client, "another-name", next="/o/acme/inbox").wsgi_request.path == "/o/acme/inbox"
    assert client.session["_auth_user_id"] == str(teammate.user_id)
    User.objects.update(is_active=False)
    assert "is deactivated" in go_through(browser_client(), "another-name").text


def test_a_link_is_neither_taken_nor_replaced(teammate, viewer, go_through, client_as):
    go_through(with_password(teammate), "ada", LINK)

    assert "linked to someone else" in go_through(with_password(viewer), "ada", LINK).text
    assert "another Staff ID account (ada@example.com)" in go_through(with_password(teammate), "eve", LINK).text
    assert client_as(viewer).post(LINK).url.startswith("/sign-in?")  # It did not sign in just now.
    assert list(Identity.objects.values_list("user", "email")) == [(teammate.user_id, "ada@example.com")]


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(teammate, server, go_through):
    go_through(with_password(teammate), "ada", LINK)
    asker, other = browser_client(), browser_client()
    answer = server.authorize(asker.post(START), "ada")

    assert "another browser" in other.get(answer, follow=True).text
    assert not is_signed_in(other)
    assert asker.get(answer).url == "/"
    assert "Start again" in asker.get(answer, follow=True).text


@pytest.mark.parametrize(("altered", "words"), [("code_challenge=", "invalid_grant"), ("nonce=", "no ID token for")])
def test_a_code_that_was_issued_for_another_request_is_refused(teammate, server, go_through, altered, words):
    go_through(with_password(teammate), "ada", LINK)
    client = browser_client()
    leaving = {"Refresh": client.post(START)["Refresh"].replace(altered, f"{altered}x")}

    assert words in client.get(server.authorize(leaving, "ada"), follow=True).text
    assert not is_signed_in(client)


def test_an_id_token_must_be_the_providers_for_quad_and_unexpired(teammate, go_through, monkeypatch):
    go_through(with_password(teammate), "ada", LINK)
    fetch, changes = OAuth2Client.get_access_token, {}

    def fetch_altered(*args, **options):
        tokens = fetch(*args, **options)
        claims = jwt.decode(tokens["id_token"], options={"verify_signature": False}) | changes
        kept = {name: value for name, value in claims.items() if value is not None}
        return tokens | {"id_token": jwt.encode(kept, None, "none")}

    monkeypatch.setattr(OAuth2Client, "get_access_token", fetch_altered)
    client = browser_client()
    for claim, value, words in [
        ("iss", "another issuer", "Invalid issuer"),
        ("aud", "another client", "Audience"),
        ("exp", 1, "has expired"),
        ("exp", None, "has no expiry"),
    ]:
        changes[claim] = value
        assert words in go_through(client, "ada").text
        assert not is_signed_in(client)
        changes.clear()

    go_through(client, "ada")
    assert is_signed_in(client)


def test_the_second_factor_is_asked_for_after_the_provider_too(teammate, provider, go_through):
    own, client = with_password(teammate), browser_client()
    phone, _ = set_up_second_factor(own)
    go_through(own, "ada", LINK)
    Organization.objects.update(required_provider=provider, requires_second_factor=True)

    assert go_through(client, "ada").wsgi_request.path == "/sign-in/code"
    assert not is_signed_in(client)
    assert client.post("/sign-in/code", {"code": phone.code(1)}, follow=True).wsgi_request.path == "/o/acme/"


def test_an_invitation_is_accepted_through_the_provider_and_then_sets_no_password(owner, outsider, go_through):
    path, client = links.invite(email="new@example.com", role="maintainer", actor=owner), browser_client()
    earlier = links.invite(email="new@example.com", role="viewer", actor=outsider)

    assert go_through(client, "grace", invitation=path.rpartition("/")[2]).wsgi_request.path == "/o/acme/"

    new = User.objects.get(email="new@example.com")
    assert (new.name, new.has_usable_password(), new.memberships.get().role) == ("Grace", False, "maintainer")
    assert "only way to sign in" in client.post(UNLINK).text
    assert browser_client().get(path).status_code == 404
    again = links.create_invitation(organization=owner.organization, email=new.email, role="viewer", actor=owner)
    for link in (earlier, again):
        assert browser_client().post(link, {"name": "x", "password": NEW_PASSWORD}).url.startswith("/sign-in?")
        go_through(browser_client(), "eve", invitation=link.rpartition("/")[2])
    assert list(Identity.objects.values_list("email", flat=True)) == ["grace@example.com"]


def test_an_invitation_survives_an_account_that_is_someone_elses(owner, teammate, go_through):
    go_through(with_password(teammate), "ada", LINK)
    path = links.invite(email="new@example.com", role="viewer", actor=owner)

    page = go_through(browser_client(), "ada", invitation=path.rpartition("/")[2])

    assert (page.wsgi_request.path, page.status_code, "linked to someone else" in page.text) == (path, 200, True)
    assert not User.objects.filter(email="new@example.com").exists()


def test_requiring_the_provider_and_the_operators_way_back_in(owner, teammate, provider, go_through):
    admin, settings_page = with_password(owner), "/o/acme/settings/sign-in"
    assert "That would lock you out" in admin.post(settings_page, {"provider": provider.pk}).text
    go_through(admin, "owner", LINK)
    assert admin.post(settings_page, {"provider": provider.pk}, follow=True).wsgi_request.path == settings_page

    by_password = with_password(owner)
    for path in ("/o/acme/", "/admin/"):
        assert by_password.get(path).url.startswith("/sign-in/to/acme")
    assert "Acme requires it" in by_password.post(UNLINK).text
    reset = browser_client()
    reset.post(links.create_reset_link(user=teammate.user, actor=owner), {"password": NEW_PASSWORD})
    assert reset.get("/o/acme/").url.startswith("/sign-in/to/acme")
    invitation = links.invite(email="new@example.com", role="viewer", actor=owner)
    assert "Join with Staff ID" in browser_client().post(invitation, {"name": "x", "password": NEW_PASSWORD}).text
    with later(7 * 24 * 3600):
        assert admin.get("/o/acme/").url.startswith("/sign-in/to/acme")

    assert "quad allow_passwords acme" in command("reset_sign_in", owner.user.email, "--unlink")
    assert admin.get("/o/acme/").url.startswith("/sign-in/to/acme")
    command("allow_passwords", "acme")
    assert by_password.get("/o/acme/").status_code == 200


def test_an_admin_unlinks_a_member_whose_account_was_replaced(owner, teammate, go_through):
    go_through(with_password(teammate), "ada", LINK)
    User.objects.filter(pk=teammate.user_id).update(password=make_password(None))

    page = with_password(owner).post(f"/o/acme/settings/members/{teammate.pk}/unlink", follow=True)

    assert "create a password reset link" in page.text
    assert "not linked to anyone" in go_through(browser_client(), "ada").text


def test_the_same_subject_at_another_issuer_is_someone_else(teammate, operator, provider, server, go_through):
    session = with_password(teammate)
    go_through(session, "ada", LINK)
    page = f"{ADMIN}{provider.pk}/change/"
    moved = {
        "name": "Staff ID",
        "client_id": provider.client_id,
        "issuer": server.url.replace("127.0.0.1", "localhost"),
    }

    assert set(operator.post(page, moved).context["adminform"].form.errors) == {"new_secret", "unlinks_everyone"}
    assert operator.post(page, moved | {"new_secret": CLIENT_SECRET, "unlinks_everyone": "on"}).status_code == 302

    assert "not linked to anyone" in go_through(browser_client(), "ada").text
    Organization.objects.update(required_provider=provider)
    assert session.get("/o/acme/").url.startswith("/sign-in/to/acme")


def test_saving_a_provider_checks_it_and_never_shows_its_secret(operator, outsider, server, nobody_listens):
    right = {"name": "Staff ID", "slug": "sso", "issuer": server.url, "new_secret": CLIENT_SECRET}
    right["client_id"] = server.register()
    for wrong, field, words in [
        ({"issuer": "id.example.com"}, "issuer", "not a web address"),
        ({"issuer": "http://id.example.com"}, "issuer", "must start with https://"),
        ({"issuer": nobody_listens}, "issuer", "does not answer"),
        ({"issuer": f"{server.url}/realms/none"}, "issuer", "no OpenID Connect configuration"),
        ({"new_secret": "wrong"}, "new_secret", "refuses this client ID and secret"),
        ({"client_id": "wrong"}, "new_secret", "refuses this client ID and secret"),
    ]:
        assert words in operator.post(f"{ADMIN}add/", right | wrong).context["adminform"].form.errors[field][0]

    operator.post(f"{ADMIN}add/", right | {"issuer": f"{server.url}/.well-known/openid-configuration"})

    stored = IdentityProvider.objects.get()
    page = f"{ADMIN}{stored.pk}/change/"
    assert operator.post(page, right | {"name": "Renamed", "new_secret": ""}).status_code == 302
    stored.refresh_from_db()
    assert (stored.name, stored.issuer, stored.client_secret.reveal()) == ("Renamed", server.url, CLIENT_SECRET)
    assert CLIENT_SECRET not in stored.client_secret.encrypted + operator.get(page).text
    assert with_password(outsider).get(page).status_code == 403
    Organization.objects.update(required_provider=stored)
    assert [finding.health for finding in check_identity_providers()] == [Health.OK]


def test_a_failure_at_the_provider_is_named_on_the_sign_in_page(acme, server, go_through, nobody_listens):
    client = browser_client()
    state = server.authorize(client.post(START), "ada").partition("state=")[2].partition("&")[0]
    refusal = {"state": state, "error": "access_denied", "error_description": "<b>Not assigned</b>"}
    assert "(access_denied: &lt;b&gt;Not assigned" in client.get(f"{START}callback/", refusal, follow=True).text

    IdentityProvider.objects.update(client_secret=Secret.of("changed at the provider"))
    assert "client ID or client secret" in go_through(client, "ada").text

    IdentityProvider.objects.update(issuer=nobody_listens)
    assert f"Staff ID does not answer at {nobody_listens}" in client.post(START, follow=True).text
    Organization.objects.update(required_provider=IdentityProvider.objects.get())
    (finding,) = check_identity_providers()
    assert (finding.health, "quad allow_passwords acme" in finding.remedy) == (Health.PROBLEM, True)
