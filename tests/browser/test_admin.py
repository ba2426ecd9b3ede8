import pytest
from django.contrib import admin
from django.urls import reverse
from playwright.sync_api import expect

from agents.gateway.billing.spending import set_monthly_budget
from agents.gateway.models import RoutingRule
from tests.browser.walking import (
    NARROW,
    axe,  # noqa: F401
    walk,
)
from tests.test_every_url import things  # noqa: F401

pytestmark = pytest.mark.slow


@pytest.fixture
def admin_pages(transactional_db, things, acme, owner, model, client_as):  # noqa: F811
    """Each model's list, and one form of it: a row's if there is a row, or else the empty one."""
    RoutingRule.objects.create(organization=acme, activity="chat", model=model.provider.offered_models.get())
    set_monthly_budget(acme, 50)
    owner.user.is_superuser = True  # The operator has pages of their own.
    owner.user.save()
    client, found = client_as(owner), {"admin": reverse("admin:index")}
    for registered in admin.site._registry:
        name = f"admin:{registered._meta.app_label}_{registered._meta.model_name}"
        url = found[name] = reverse(f"{name}_changelist")
        listed = client.get(url)
        assert listed.status_code == 200, name
        if rows := listed.context["cl"].result_list:
            found[f"{name}_change"] = f"{url}{rows[0].pk}/change/"
        elif client.get(f"{url}add/").status_code == 200:
            found[f"{name}_add"] = f"{url}add/"
    providers = found["admin:agents_provider"]
    return found | {
        "admin:new_provider": f"{providers}add/",
        "admin:delete": f"{providers}{model.provider.pk}/delete/",
        "admin:history": f"{providers}{model.provider.pk}/history/",
    }


def test_the_admin_is_accessible_and_its_links_lead_somewhere(admin_pages, request, owner, axe):  # noqa: F811
    faults = walk(request.getfixturevalue("site"), admin_pages, owner, axe)
    assert len(admin_pages) > 20
    assert not faults, "\n".join(sorted(faults))


def test_the_narrow_menu_opens_by_keyboard(site, owner):
    site.page.set_viewport_size(NARROW)
    page = site.open(reverse("admin:index"), owner)
    way_back = page.get_by_role("link", name="Back to QUAD")
    expect(way_back).to_be_hidden()
    page.get_by_role("button", name="Show or hide the menu").press("Enter")
    expect(way_back).to_be_visible()
