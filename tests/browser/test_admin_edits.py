import pytest
from django.urls import reverse
from playwright.sync_api import expect

from agents.gateway.models import Provider, ProviderModel
from agents.gateway.providers import save_provider

pytestmark = pytest.mark.slow


def test_the_admin_keeps_a_colleagues_edit_and_shows_a_conflict(site, acme, owner):
    provider = save_provider(acme, name="main", kind="anthropic", api_key="a-key-0123456789", by_operator=False)
    page = site.open(reverse("admin:agents_provider_change", args=[provider.pk]), owner)
    Provider.objects.update(priority=3, timeout_s=30)
    ProviderModel.objects.update(output_usd_per_mtok=77)

    page.get_by_label("Priority").fill("4")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("someone else changed this to “3”")).to_be_visible()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()

    assert Provider.objects.values_list("priority", "timeout_s").get() == (4, 30)
    assert set(ProviderModel.objects.values_list("output_usd_per_mtok", flat=True)) == {77}
