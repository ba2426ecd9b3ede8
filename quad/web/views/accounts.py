"""Settings pages: members, and a person's own account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from quad.accounts import audit, links
from quad.accounts import members as member_services
from quad.accounts.forms import ChangePasswordForm, InvitationForm, ProfileForm
from quad.accounts.models import Membership, Role
from quad.core.absolute_urls import absolute_url
from quad.core.errors import InvalidInput
from quad.web.pages import action, form_page, page


def _members_page(request: HttpRequest, member: Membership, **context: Any) -> HttpResponse:
    people = member.organization.memberships.select_related("user").order_by("user__email")
    invitations = member.organization.access_links.filter(expires_at__gt=timezone.now()) if member.is_admin else []
    shown = {"members": people, "invitations": invitations, "roles": Role.choices, "form": InvitationForm()}
    return render(request, "quad/settings/members.html", shown | context)


def _access_member(member: Membership, member_id: int) -> Membership:
    return get_object_or_404(member.organization.memberships, pk=member_id)


@page
def members(request: HttpRequest, member: Membership) -> HttpResponse:
    return _members_page(request, member)


@action(Role.ADMIN)
def invite(request: HttpRequest, member: Membership) -> HttpResponse:
    form = InvitationForm(request.POST)
    if not form.is_valid():
        return _members_page(request, member, form=form)
    path = links.create_invitation(organization=member.organization, actor=member, **form.cleaned_data)
    label = f"Send this link to {form.cleaned_data['email']}. It works once, within seven days."
    return _members_page(request, member, shown_once={"label": label, "value": absolute_url(path, request)})


@action(Role.ADMIN)
def withdraw_invitation(request: HttpRequest, member: Membership, link_id: int) -> HttpResponse:
    link = get_object_or_404(member.organization.access_links, pk=link_id)
    audit.record(member, "invitation.withdrawn", link.email)
    link.delete()
    return redirect("settings", member.organization.slug)


@action(Role.ADMIN)
def offer_reset(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    user = _access_member(member, member_id).user
    url = absolute_url(links.create_reset_link(user=user, actor=member), request)
    label = f"Send this link to {user.email}. It works once, within a day."
    return _members_page(request, member, shown_once={"label": label, "value": url})


@action(Role.ADMIN)
def change_role(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    other, role = _access_member(member, member_id), request.POST.get("role", "")
    if role not in Role.values:
        raise InvalidInput(f"Choose one of these roles: {', '.join(Role.values)}.")
    member_services.change_role(member=other, role=role, actor=member)
    messages.success(request, f"The role of {other} is now {role}.")
    return redirect("settings", member.organization.slug)


@action(Role.ADMIN)
def remove_member(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    other = _access_member(member, member_id)
    member_services.remove_member(member=other, actor=member)
    return redirect("home") if other.user == member.user else redirect("settings", member.organization.slug)


def _account_page(request: HttpRequest, member: Membership, **context: Any) -> HttpResponse:
    blank_forms = {"profile_form": ProfileForm(instance=member.user), "password_form": ChangePasswordForm(member.user)}
    return render(request, "quad/settings/account.html", blank_forms | context)


@form_page(Role.VIEWER)
def account(request: HttpRequest, member: Membership) -> HttpResponse:
    if "save_profile" in request.POST:
        if not (profile := ProfileForm(request.POST, instance=member.user)).is_valid():
            return _account_page(request, member, profile_form=profile)
        profile.save()
    elif "change_password" in request.POST:
        if not (password := ChangePasswordForm(member.user, request.POST)).is_valid():
            return _account_page(request, member, password_form=password)
        update_session_auth_hash(request, password.save())
        audit.record(member, "password.changed", member.user.email)
    else:
        return _account_page(request, member)
    messages.success(request, "Saved.")
    return redirect("account", member.organization.slug)
