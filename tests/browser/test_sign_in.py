import base64
import hashlib

import pytest
from playwright.sync_api import expect

from quad.models import Membership, Role, User
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.support.factories import PASSWORD
from tests.support.oidc import CLIENT_SECRET, oidc  # noqa: F401
from tests.support.sign_in import Phone

pytestmark = pytest.mark.slow


def test_from_a_new_provider_to_a_team_that_must_use_it_and_a_code(site, oidc, owner, teammate, axe):  # noqa: F811
    User.objects.filter(pk=owner.user_id).update(is_superuser=True)
    page, faults = site.open("/o/acme/settings/sign-in"), []
    page.on("dialog", lambda dialog: dialog.accept())

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def look(name, heading):
        expect(page.get_by_role("heading", name=heading).first).to_be_visible()
        faults.extend(f"{name}: {fault}" for fault in faults_of(page, name, axe))

    def sign_in_with_password(member):
        page.get_by_label("Email").fill(member.user.email)
        page.get_by_label("Password").fill(PASSWORD)
        press("Sign in")

    def log_in_at_provider(user):
        page.get_by_label("User").fill(user)
        press("Log in")

    def set_up_phone():
        page.get_by_role("link", name="Set up two-factor authentication").click()
        phone = Phone(page.get_by_label("set-up key").input_value())
        page.get_by_label("enter the code").fill(phone.code())
        return phone

    def in_a_new_browser(path):
        page.context.clear_cookies()
        site.open(path)

    # The operator adds the provider, uses it and a phone, and requires both.
    sign_in_with_password(owner)
    page.get_by_role("link", name="Add an identity provider").click()
    look("admin-identity-provider", "identity provider")
    page.locator("#id_name").fill("Staff ID")
    page.get_by_label("Issuer").fill(oidc.url)
    page.get_by_label("Client ID").fill(oidc.register(site.url))
    page.get_by_label("Client secret").fill(CLIENT_SECRET)
    press("Save")
    expect(page.get_by_text("was added successfully")).to_be_visible()
    site.open("/o/acme/settings/sign-in")
    look("sign-in-settings", "must sign in")
    press("Sign in with Staff ID")
    log_in_at_provider("owner")
    expect(page.get_by_text("Your Staff ID account is linked")).to_be_visible()

    asked, exchanged = oidc.last_request("/authorize"), oidc.last_request("/token")
    digest = base64.urlsafe_b64encode(hashlib.sha256(exchanged["code_verifier"].encode()).digest()).decode()
    assert (asked["code_challenge_method"], asked["code_challenge"]) == ("S256", digest.rstrip("="))

    phone = set_up_phone()
    look("set-up-second-factor", "Set up two-factor")
    press("Turn on")
    look("recovery-codes", "Save your recovery codes")
    press("I have saved them")
    page.get_by_label("Required identity provider").select_option(label="Staff ID")
    page.get_by_label("Require two-factor authentication").check()
    press("Save")
    expect(page.get_by_text("It applies at once")).to_be_visible()
    page.get_by_role("navigation", name="Settings").get_by_role("link", name="Your account").click()
    look("own-account", "Signing in")
    page.get_by_role("link", name="Members").click()
    page.get_by_label("Email").fill("new@example.com")
    press("Create invitation link")
    invitation = page.get_by_label("Send this invitation").input_value()

    # A member with a password is led through both, and on to the page that they wanted.
    in_a_new_browser("/o/acme/inbox")
    sign_in_with_password(teammate)
    look("requirements", "Acme requires single sign-on")
    press("Link Staff ID")
    log_in_at_provider("teammate")
    set_up_phone()
    press("Turn on")
    press("I have saved them")
    expect(page).to_have_url(f"{site.url}/o/acme/inbox")

    in_a_new_browser(invitation.removeprefix(site.url))
    look("invitation", "Join Acme")
    press("Join with Staff ID")
    log_in_at_provider("new")
    expect(page.get_by_role("heading", name="Acme requires two-factor authentication")).to_be_visible()

    in_a_new_browser("/o/acme/settings")
    look("sign-in-with-provider", "Sign in")
    press("Sign in with Staff ID")
    log_in_at_provider("owner")
    look("enter-code", "Enter your code")
    page.get_by_label("Code").fill(phone.code(1))
    press("Continue")
    page.get_by_label("More for Teammate").click()
    look("members-with-requirements", "Members")
    press("Reset two-factor authentication")
    expect(page.get_by_text("Teammate can now sign in without a code")).to_be_visible()
    assert not faults


def test_a_role_changes_only_when_told_to_and_a_reload_keeps_links_and_tokens(site, owner, maintainer, axe):  # noqa: F811
    page = site.open("/o/acme/settings", owner)
    page.get_by_label(f"Role of {maintainer}").press("ArrowDown")
    page.get_by_label("Email").fill("new@example.com")
    page.get_by_role("button", name="Create invitation link").click()
    link = page.get_by_label("Send this invitation").input_value()
    assert Membership.objects.get(pk=maintainer.pk).role == Role.MAINTAINER
    assert not list(faults_of(page, "members-with-a-link", axe))

    page.get_by_role("button", name="Change role").click()
    expect(page.get_by_text("is now admin")).to_be_visible()
    expect(page.get_by_role("button", name="Change role")).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Send this invitation")).to_have_value(link)
    assert page.request.get(link).status == 200

    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("What it is for").fill("Dashboard")
    page.get_by_label("Access").select_option(label="Read-only")
    page.get_by_role("button", name="Create token").click()
    token = page.get_by_label("Here is the token").input_value()
    page.reload()
    expect(page.get_by_label("Here is the token")).to_have_value(token)
    assert not list(faults_of(page, "new-token", axe))
    refusal = page.request.post(f"{site.url}/api/tickets", headers={"Authorization": f"Bearer {token}"})
    assert refusal.json()["error"]["code"] == "read_only_token"
    page.get_by_role("button", name="Hide").click()
    expect(page.get_by_label("Here is the token")).to_have_count(0)
