from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from gitops.models import Repository
from quad.admin.scope import OrganizationAdmin


@admin.register(Repository)
class RepositoryAdmin(OrganizationAdmin):
    """The connection itself is edited on the repository's own page, which checks it before saving."""

    purpose = "Repositories are connected under Code, in QUAD itself."
    list_display = ["name", "organization", "project", "forge", "branch", "status"]
    list_select_related = ["organization", "project"]
    readonly_fields = ["name", "organization", "project", "url", "forge", "branch"]
    fields = [*readonly_fields, "never_send", "local_only"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission
