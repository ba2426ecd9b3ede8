"""The admin pages that cure the gateway's errors."""

from django.db.models import Model
from django.urls import reverse

from agents.gateway.models import Provider
from quad.core.links import OPERATOR, Link
from quad.models import Role


def admin_link(row: Model, text: str, field: str = "") -> Link:
    url = reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])
    return Link(text=text, url=f"{url}#id_{field}" if field else url, need=Role.ADMIN)


def provider_link(provider: Provider, text: str, field: str = "") -> Link:
    link = admin_link(provider, text, field)
    return link if provider.organization_id else Link(text=text, url=link["url"], need=OPERATOR)


def new_provider_link(text: str = "Add a provider") -> Link:
    return Link(text=text, url=reverse("admin:agents_provider_add"), need=Role.ADMIN)


def providers_link(text: str = "Open the providers") -> Link:
    return Link(text=text, url=reverse("admin:agents_provider_changelist"), need=Role.ADMIN)
