from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from django.utils.formats import localize
from django.utils.timezone import localtime
from django_q.models import Failure, OrmQ, Schedule, Success
from unfold.admin import ModelAdmin

from quad.accounts.members import remove_member
from quad.admin.scope import OrganizationAdmin, ReadOnly
from quad.models import ApiToken, AuditEntry, Membership, Organization, Project, Role, User
from quad.web.pages import signed_in_user

admin.site.unregister([Group, Failure, OrmQ, Schedule, Success])


@admin.register(Organization)
class OrganizationsAdmin(OrganizationAdmin):
    organization_path = "pk"
    list_display = ["name", "slug", "created_at"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["slug"] if obj else []

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return signed_in_user(request).is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            Membership.objects.create(organization=obj, user=signed_in_user(request), role=Role.ADMIN)


@admin.register(Project)
class ProjectAdmin(OrganizationAdmin):
    purpose = "A project is a ticket prefix, such as SHOP in SHOP-42. Repositories may share one."
    list_display = ["key", "name", "organization"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["organization", "key"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def _is_only_admin(member: Membership) -> bool:
    return list(member.organization.memberships.filter(role=Role.ADMIN)) == [member]


class MemberForm(forms.ModelForm[Membership]):
    def clean_role(self) -> str:
        role: str = self.cleaned_data["role"]
        if role != Role.ADMIN and _is_only_admin(self.instance):
            raise forms.ValidationError("This is the only admin. Make someone else an admin first.")
        return role


@admin.register(Membership)
class MemberAdmin(OrganizationAdmin):
    purpose = "People join by invitation, under Settings in QUAD itself."
    form = MemberForm
    list_display = ["user", "organization", "role"]
    list_select_related = ["user", "organization"]
    fields = ["person", "organization", "role"]
    readonly_fields = ["person", "organization"]
    search_fields = ["user__email", "user__name"]

    def person(self, member: Membership) -> str:
        """As text, since the user's own page is for the operator alone."""
        return f"{member.user} ({member.user.email})"

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # People join by invitation.

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff and not (obj and _is_only_admin(obj))

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        if actor := self.acting_member(request, obj):
            remove_member(member=obj, actor=actor)


@admin.register(ApiToken)
class ApiTokenAdmin(ReadOnly, OrganizationAdmin):
    purpose = "Members make their own tokens, under Settings, API tokens. Deleting one here revokes it."
    organization_path = "member__organization"
    fields = list_display = ["name", "member", "is_read_only", "created_at", "expires_at", "last_used"]
    list_select_related = ["member__user"]

    @admin.display(ordering="last_used_minute")
    def last_used(self, token: ApiToken) -> str:
        return localize(localtime(token.last_used_minute)) if token.last_used_minute else "Never"

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnly, OrganizationAdmin):
    list_display = ["created_at", "organization", "actor", "action", "subject", "detail"]
    list_select_related = ["organization"]
    list_filter = ["action"]
    search_fields = ["actor", "subject", "detail"]


@admin.register(User)
class UserAdmin(ModelAdmin):
    """For the operator alone."""

    fields = list_display = ["email", "name", "is_active", "is_superuser", "last_login"]
    readonly_fields = ["email", "last_login"]
    search_fields = ["email", "name"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
