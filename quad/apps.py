from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig
from django.utils.module_loading import autodiscover_modules


class QuadConfig(AppConfig):
    name = "quad"
    verbose_name = "People"

    def ready(self) -> None:
        autodiscover_modules("tasks")  # Each app's job handlers and schedules register themselves.


class QuadAdminConfig(AdminConfig):
    default_site = "quad.admin_site.QuadAdminSite"
