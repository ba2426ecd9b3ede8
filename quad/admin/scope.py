"""Confines the Django admin to the organizations that its user administers. The operator sees them all."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import ForeignKey, Model, QuerySet
from django.forms import ModelForm
from django.http import Http404, HttpRequest
from unfold.admin import ModelAdmin

from quad.accounts import audit
from quad.accounts.models import Membership, Organization, Role, User
from quad.accounts.sign_in.requirements import is_met
from quad.admin.shared import KeepsOthersEdits
from quad.web.pages import signed_in_user


def _by_role(request: HttpRequest) -> QuerySet[Organization]:
    user = signed_in_user(request)
    if user.is_superuser:
        return Organization.objects.all()
    return Organization.objects.filter(memberships__user=user, memberships__role=Role.ADMIN)


def closed_to_session(request: HttpRequest) -> list[Organization]:
    """The organizations that the user administers, but that require a way of signing in which this session lacks."""
    closed: list[Organization] | None = getattr(request, "closed_organizations", None)
    if closed is None:
        strict = _by_role(request).exclude(required_provider=None, requires_second_factor=False)
        closed = [organization for organization in strict if not is_met(request, organization)]
        request.closed_organizations = closed  # type: ignore[attr-defined]
    return closed


def administered(request: HttpRequest) -> QuerySet[Organization]:
    return _by_role(request).exclude(pk__in=[organization.pk for organization in closed_to_session(request)])


class ScopedToOrganization:
    """For a model admin or an inline. `organization_path` is the look-up from its model to the organization."""

    organization_path = "organization"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)  # type: ignore[misc]
        if signed_in_user(request).is_superuser:
            closed = [organization.pk for organization in closed_to_session(request)]
            return rows.exclude(**{f"{self.organization_path}__in": closed}) if closed else rows
        return rows.filter(**{f"{self.organization_path}__in": administered(request)})

    def formfield_for_foreignkey(self, db_field: ForeignKey, request: HttpRequest, **options: Any) -> Any:
        """Offer only what the related model's own admin would list."""
        target = db_field.related_model
        if target is Organization:
            options["queryset"] = administered(request)
            options["initial"] = options["queryset"].first()
            options["required"] = not (db_field.blank and signed_in_user(request).is_superuser)
        elif "queryset" in options:
            pass
        elif target is User:
            options["queryset"] = User.objects.filter(memberships__organization__in=administered(request)).distinct()
        else:
            options["queryset"] = admin.site.get_model_admin(target).get_queryset(request)
        return super().formfield_for_foreignkey(db_field, request, **options)  # type: ignore[misc]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission


class OrganizationAdmin(KeepsOthersEdits, ScopedToOrganization, ModelAdmin):
    """Also answers 404 for another organization's row, and puts each change on the audit trail."""

    purpose = ""  # Shown above the list.
    list_before_template = "admin/purpose.html"

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Model:
        found: Model | None = super().get_object(request, object_id, from_field)
        if found is None:
            raise Http404
        return found

    def save_model(self, request: HttpRequest, obj: Model, form: ModelForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        self.audit(request, obj, "changed" if change else "added", ", ".join(form.changed_data))

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.audit(request, obj, "deleted")
        super().delete_model(request, obj)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def acting_member(self, request: HttpRequest, row: Model) -> Membership | None:
        """The admin's user, as an actor in the row's organization. The operator need not be a member of it."""
        owner = type(row)._default_manager.filter(pk=row.pk).values(self.organization_path)
        organization = Organization.objects.filter(pk__in=owner).first()
        if organization is None:
            return None
        return Membership(organization=organization, user=signed_in_user(request), role=Role.ADMIN)

    def audit(self, request: HttpRequest, row: Model, verb: str, detail: str = "") -> None:
        if actor := self.acting_member(request, row):
            audit.record(actor, f"{row._meta.model_name}.{verb}", row, detail)


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission
