"""Setting GitLab up, in Chromium."""

import base64

import pytest
from playwright.sync_api import expect

from gitops.models import Repository
from tests.browser.walking import axe, faults_of  # noqa: F401

pytestmark = pytest.mark.slow

PIPELINE = "spec: {inputs: {environment: {default: none}}}\n---\nbuild: {script: make}\n"


def test_an_owner_connects_gitlab_adds_a_signed_webhook_and_builds(site, gitlab, connect_hosted, owner, axe):  # noqa: F811
    gitlab.commit({".gitlab-ci.yml": PIPELINE})
    gitlab.commit({"NOTES": "A fix"}, branch="fix")
    page = site.open("/o/acme/connect", owner)
    token = gitlab.new_token(gitlab.new_account())
    for name, value in {"name": "shop", "project_key": "SHOP", "url": gitlab.url, "new_token": token}.items():
        page.locator(f"[name={name}]").fill(value)
    page.get_by_label("Git host").select_option("GitLab")
    page.get_by_role("button", name="Check and connect").click()
    expect(page.locator(".notice.warn")).to_contain_text("a token with GitLab's Maintainer role")
    assert not list(faults_of(page, "gitlab-connected", axe))

    page = site.open("/o/acme/code/shop/webhook", owner)
    page.get_by_role("button", name="Make a secret").click()
    expect(page.get_by_label("Give your Git host this secret.")).to_be_visible()
    page.get_by_label("Signing token").fill("whsec_cut")
    page.get_by_role("button", name="Save the signing token").click()
    expect(page.get_by_text("That is not a signing token")).to_be_visible()
    assert not list(faults_of(page, "gitlab-webhook", axe))
    page.get_by_label("Signing token").fill(key := f"whsec_{base64.b64encode(bytes(32)).decode()}")
    page.get_by_role("button", name="Save the signing token").click()
    expect(page.get_by_text("QUAD now checks each webhook's signature")).to_be_visible()
    assert Repository.objects.get().webhook_secret.reveal() == key

    page = site.open("/o/acme/code/shop/builds", owner)
    page.get_by_label("Branch").select_option("fix")
    page.get_by_role("button", name="Run workflow").click()
    expect(page.locator("#runs")).to_contain_text("fix")
    expect(page.get_by_label("Branch")).to_have_value("fix")
    assert not list(faults_of(page, "gitlab-builds", axe))
