from importlib import import_module

from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig
from django.utils.module_loading import autodiscover_modules


class QuadConfig(AppConfig):
    default = True
    name = "quad"
    verbose_name = "People"

    def ready(self) -> None:
        for module in ("quad.accounts.sign_in.second_factor", "quad.admin.accounts", "quad.admin.identity_providers"):
            import_module(module)  # Each registers something: its secrets for key rotation, or its admin pages.
        autodiscover_modules("tasks")  # Each app's job handlers and schedules register themselves.


class AccountsOnlyConfig(AppConfig):
    """For the commands that need no other app."""

    name = "quad"


class QuadAdminConfig(AdminConfig):
    default_site = "quad.admin.site.QuadAdminSite"
