from datetime import datetime
from typing import Any

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django import forms
from django.contrib import admin, messages
from django.contrib.admin.actions import delete_selected
from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.formats import localize
from django.utils.timezone import localtime
from django_q.models import Failure, OrmQ, Schedule, Success
from unfold.admin import ModelAdmin

from quad.accounts.members import change_role, remove_member, require_an_admin_without, require_an_operator_without
from quad.admin.scope import OrganizationAdmin, ReadOnly
from quad.admin.shared import KeepsOthersEdits
from quad.core.errors import Conflict
from quad.models import ApiToken, AuditEntry, Membership, Organization, Project, Role, User
from quad.web.forms import errors_shown_on
from quad.web.pages import signed_in_user

admin.site.unregister([Group, Failure, OrmQ, Schedule, Success])
# django-allauth's own pages would show and edit second factors.
admin.site.unregister([Authenticator, EmailAddress, SocialAccount, SocialApp, SocialToken])


def _moment(moment: datetime | None) -> str:
    return localize(localtime(moment)) if moment else "Never"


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


class MemberForm(forms.ModelForm[Membership]):
    def clean_role(self) -> str:
        role: str = self.cleaned_data["role"]
        try:
            if role != Role.ADMIN:
                require_an_admin_without([self.instance])
        except Conflict as error:
            raise forms.ValidationError(error.message) from None
        return role


@admin.register(Membership)
class MemberAdmin(OrganizationAdmin):
    purpose = "People join by invitation, under Settings in QUAD itself."
    form = MemberForm
    actions = ["delete_selected"]
    list_display = ["person", "organization", "role"]
    list_select_related = ["user", "organization"]
    fields = ["person", "organization", "role"]
    readonly_fields = ["person", "organization"]
    search_fields = ["user__email", "user__name"]

    @admin.display(ordering="user__email")
    def person(self, member: Membership) -> str:
        """As text, since the user's own page is for the operator alone."""
        return f"{member.user} ({member.user.email})" if member.user.name else member.user.email

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # People join by invitation.

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_only_admin = obj and list(obj.organization.memberships.filter(role=Role.ADMIN)) == [obj]
        return request.user.is_staff and not is_only_admin

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        stored, actor = Membership.objects.get(pk=obj.pk), self.acting_member(request, obj)
        if actor and (invited := change_role(member=stored, role=obj.role, actor=actor)):
            self.message_user(request, f"The invitations that {obj} made no longer work: {', '.join(invited)}.")

    @admin.action(description="Remove the selected members", permissions=["delete"])
    @transaction.atomic
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Membership]) -> Any:
        """All of them or none, and a refusal comes before the page that asks to confirm."""
        try:
            require_an_admin_without(list(queryset))
        except Conflict as error:
            self.message_user(request, f"Nobody was removed. {error.message}", messages.ERROR)
            return None
        return delete_selected(self, request, queryset)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        if actor := self.acting_member(request, obj):
            remove_member(member=obj, actor=actor)


@admin.register(ApiToken)
class ApiTokenAdmin(ReadOnly, OrganizationAdmin):
    purpose = "Members make their own tokens, under Settings, API tokens. Deleting one here revokes it."
    organization_path = "member__organization"
    fields = list_display = ["name", "member", "is_read_only", "is_mcp_only", "created_at", "expires_at", "last_used"]
    list_select_related = ["member__user"]

    @admin.display(ordering="last_used_minute")
    def last_used(self, token: ApiToken) -> str:
        return _moment(token.last_used_minute)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnly, OrganizationAdmin):
    purpose = "Who changed what: approvals, merges, deployments, members, sign-in and settings."
    list_display = ["created_at", "organization", "actor", "action", "subject", "detail"]
    list_select_related = ["organization"]
    list_filter = ["action"]
    search_fields = ["actor", "subject", "detail"]


class UserForm(forms.ModelForm[User]):
    def clean(self) -> dict[str, Any]:
        if not (self.cleaned_data.get("is_superuser") and self.cleaned_data.get("is_active")):
            with errors_shown_on(self):
                require_an_operator_without(self.instance)
        return self.cleaned_data


@admin.register(User)
class UserAdmin(KeepsOthersEdits, ModelAdmin):
    """For the operator alone."""

    purpose = "Everyone with an account, in any organization. Deactivate someone to shut them out and keep their work."
    list_before_template = "admin/purpose.html"
    form = UserForm
    fields = list_display = ["email", "name", "is_active", "is_superuser", "last_sign_in"]
    readonly_fields = ["email", "last_sign_in"]
    search_fields = ["email", "name"]

    @admin.display(description="last sign-in", ordering="last_login")
    def last_sign_in(self, user: User) -> str:
        return _moment(user.last_login)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
