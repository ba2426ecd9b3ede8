import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.cache import caches
from django.core.cache.backends.db import DatabaseCache

from quad.accounts import links
from quad.models import AuditEntry, Organization, Role, User
from quad.security.keys import reencrypt_secrets
from tests.quad.accounts.test_accounts import NEW_PASSWORD, command
from tests.support.factories import PASSWORD, MembershipFactory
from tests.support.sign_in import browser_client, is_signed_in, later, set_up_second_factor, with_password

CODE, SETTINGS = "/sign-in/code", "/o/acme/settings/sign-in"


def require_second_factor(slug="acme"):
    Organization.objects.filter(slug=slug).update(requires_second_factor=True)


def gets_in_with(member, code):
    client = with_password(member)
    assert not is_signed_in(client)
    client.post(CODE, {"code": code})
    return is_signed_in(client)


def test_each_code_works_once_and_nothing_is_stored_in_clear(teammate):
    phone, recovery = set_up_second_factor(with_password(teammate))
    code = phone.code(1)

    attempts = [phone.first_code, code, code, recovery[0], recovery[0]]
    assert [gets_in_with(teammate, attempt) for attempt in attempts] == [False, True, False, True, False]

    stored = str([*Authenticator.objects.values("data"), *(one.get_decoded() for one in Session.objects.all())])
    assert not any(secret in stored for secret in (phone.key, *recovery))
    assert AuditEntry.objects.filter(action="recovery_code.used").count() == 1


def test_a_wrong_first_code_or_a_reload_changes_nothing(teammate):
    client = with_password(teammate)
    phone, _ = set_up_second_factor(client)
    key = client.get("/accounts/two-factor").context["secret"]

    assert "That code is wrong" in client.post("/accounts/two-factor", {"code": "nonsense"}).text

    assert client.get("/accounts/two-factor").context["secret"] == key
    assert gets_in_with(teammate, phone.code(1))


def test_wrong_codes_are_counted_in_the_database_across_sessions_until_the_operator_resets(teammate):
    phone, _ = set_up_second_factor(with_password(teammate))
    for _ in range(5):
        assert not gets_in_with(teammate, "wrong")
    caches["local"].clear()  # As in another web process.

    assert isinstance(caches["default"], DatabaseCache)
    assert "too many wrong codes" in with_password(teammate).post(CODE, {"code": phone.code(1)}).text

    assert "/reset/" in command("reset_sign_in", teammate.user.email)
    phone, _ = set_up_second_factor(with_password(teammate))
    assert gets_in_with(teammate, phone.code(1))


def test_no_link_or_other_page_is_a_way_round_the_code(teammate, owner, outsider):
    phone, _ = set_up_second_factor(with_password(teammate))
    client = browser_client()

    reset = links.create_reset_link(user=teammate.user, actor=owner)
    assert client.post(reset, {"password": NEW_PASSWORD}).url == CODE
    invitation = links.invite(email=teammate.user.email, role="viewer", actor=outsider)
    assert client.post(invitation, {"name": "x", "password": NEW_PASSWORD}).url.startswith("/sign-in?")
    credentials = {"username": teammate.user.email, "login": teammate.user.email, "password": NEW_PASSWORD}
    assert client.post("/admin/login/", credentials).url.startswith("/sign-in?")
    for page in ("login", "signup", "email", "password/reset", "2fa", "2fa/authenticate", "3rdparty/signup"):
        assert client.post(f"/accounts/{page}/", credentials).status_code == 404
    assert client.get("/accounts/two-factor").url.startswith("/sign-in?")
    assert not is_signed_in(client)

    assert client.post(CODE, {"code": phone.code(1)}).url == "/"
    assert is_signed_in(client)


@pytest.mark.parametrize(("seconds", "change"), [(601, {}), (0, {"password": "another"}), (0, {"is_active": False})])
def test_a_half_finished_sign_in_lapses(teammate, seconds, change):
    _, recovery = set_up_second_factor(with_password(teammate))
    client = with_password(teammate)
    User.objects.update(name="Teammate", **change)

    with later(seconds):
        assert client.post(CODE, {"code": recovery[0]}).url.startswith("/sign-in?")
    assert not is_signed_in(client)


def test_a_session_that_was_left_open_cannot_change_the_second_factor(teammate):
    earlier, client = with_password(teammate), with_password(teammate)
    set_up_second_factor(client)
    assert earlier.post("/accounts/two-factor/off").url.startswith("/sign-in?")

    with later(901):
        for path in ("two-factor", "two-factor/off", "recovery-codes/new"):
            assert client.post(f"/accounts/{path}").url.startswith("/sign-in?")
    assert Authenticator.objects.count() == 2

    client.post("/accounts/two-factor/off")
    assert not Authenticator.objects.exists()


def test_new_recovery_codes_replace_the_old_and_are_shown_until_saved(teammate):
    client = with_password(teammate)
    _, old = set_up_second_factor(client)
    new = client.post("/accounts/recovery-codes/new", follow=True).context["codes"].split()
    assert client.get("/accounts/recovery-codes").context["codes"].split() == new
    client.post("/accounts/new-secrets/hide", {"page": "/accounts/recovery-codes"})
    assert client.get("/accounts/recovery-codes").status_code == 302
    assert (gets_in_with(teammate, old[0]), gets_in_with(teammate, new[0])) == (False, True)


def test_an_admin_must_use_a_second_factor_before_requiring_one(owner):
    client = with_password(owner)
    assert "That would lock you out" in client.post(SETTINGS, {"second_factor": "on"}).text
    assert not Organization.objects.get().requires_second_factor

    set_up_second_factor(client)

    assert client.post(SETTINGS, {"second_factor": "on"}, follow=True).status_code == 200
    assert AuditEntry.objects.get(action="sign_in.changed").detail == "requires two-factor authentication"
    assert client.post("/accounts/two-factor/off").status_code == 409


def test_a_page_that_was_open_does_not_undo_a_colleagues_requirement(owner):
    client = with_password(owner)
    set_up_second_factor(client)
    as_shown = client.get(SETTINGS).context["form"]["as_shown"].value()
    require_second_factor()

    page = client.post(SETTINGS, {"provider": "", "as_shown": as_shown}, follow=True)

    assert ("Saved." in page.text, 'name="as_shown"' in page.text) == (True, True)
    assert Organization.objects.get().requires_second_factor


def test_a_requirement_goes_by_the_session_and_closes_only_its_organization(owner, outsider, api_as, repository):
    MembershipFactory(organization=outsider.organization, user=owner.user, role=Role.ADMIN)
    earlier, api = with_password(owner), api_as(owner)
    phone, _ = set_up_second_factor(with_password(owner))
    require_second_factor()
    events = "/o/acme/jobs/00000000-0000-0000-0000-000000000000/events"

    assert earlier.get("/o/acme/inbox").url == "/sign-in/to/acme?next=%2Fo%2Facme%2Finbox"
    for headers in ({"Accept": "text/event-stream"}, {"HX-Request": "true"}):
        refused = earlier.get(events, headers=headers)
        assert (refused.status_code, "requires two-factor" in refused.text) == (403, True)
    assert earlier.post("/o/acme/settings/tokens/new", {"name": "Way round"}).url == "/sign-in/to/acme"
    assert (earlier.get("/").url, earlier.get("/o/rival/inbox").status_code) == ("/o/rival/", 200)
    assert "Acme is left out" in earlier.get("/admin/").text
    assert earlier.get(f"/admin/quad/membership/{owner.pk}/change/").status_code == 404
    assert "SHOP" not in earlier.get("/admin/quad/project/").text.replace("such as SHOP in SHOP-42", "")
    assert api.get("/api/tickets")["count"] == 0
    assert with_password(outsider).get("/sign-in/to/acme").status_code == 404

    earlier.post(CODE, {"code": phone.code(1)})

    assert earlier.get("/sign-in/to/acme?next=/o/acme/inbox").url == "/o/acme/inbox"
    assert earlier.get(f"/admin/quad/membership/{owner.pk}/change/").status_code == 200


@pytest.mark.parametrize("is_operator", [False, True])
def test_the_admin_is_closed_to_a_password_alone(owner, outsider, is_operator):
    User.objects.filter(pk=owner.user_id).update(is_superuser=is_operator)
    client = with_password(owner)
    require_second_factor("rival")
    assert client.get(f"/admin/quad/membership/{outsider.pk}/change/").status_code == 404

    require_second_factor()

    for page in ("", "quad/membership/", "quad/user/", "quad/identityprovider/add/", "autocomplete/"):
        assert client.get(f"/admin/{page}").url.startswith("/sign-in/to/acme")
    client.post("/admin/logout/")
    assert not is_signed_in(client)


def test_an_admin_resets_the_second_factor_only_of_someone_who_is_theirs_alone(owner, teammate, outsider):
    theirs, admin = with_password(teammate), with_password(owner)
    set_up_second_factor(theirs)
    set_up_second_factor(admin)
    require_second_factor()
    elsewhere = MembershipFactory(organization=outsider.organization, user=teammate.user)
    reset = f"/o/acme/settings/members/{teammate.pk}/two-factor/reset"

    assert reset not in admin.get("/o/acme/settings").text
    assert "only the operator" in admin.post(reset).text
    assert admin.post(f"/o/acme/settings/members/{owner.pk}/two-factor/reset").status_code == 403
    assert Authenticator.objects.count() == 4

    elsewhere.delete()
    assert admin.post(reset).status_code == 302
    assert theirs.get("/o/acme/inbox").url.startswith("/sign-in/to/acme")
    assert is_signed_in(with_password(teammate))


def test_the_secrets_follow_the_key_and_are_cleared_if_it_is_lost(teammate, settings):
    phone, recovery = set_up_second_factor(with_password(teammate))
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "the next key", [settings.SECRET_KEY]

    assert reencrypt_secrets() == (2, [])

    settings.SECRET_KEY_FALLBACKS = []
    assert gets_in_with(teammate, phone.code(1))
    assert gets_in_with(teammate, recovery[0])

    settings.SECRET_KEY = "a key that opens nothing"
    assert "the authenticator app of teammate@example.com" in reencrypt_secrets(clear_unreadable=True)[1]
    assert is_signed_in(with_password(teammate))


def test_signing_in_never_leads_to_another_site(teammate, client):
    for target in ("//example.com", "/\\example.com", "https://example.com", "sign_out"):
        fields = {"username": teammate.user.email, "password": PASSWORD, "next": target}
        assert client.post("/sign-in", fields).url == "/"
