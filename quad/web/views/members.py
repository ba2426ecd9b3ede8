"""Settings: who belongs to the organization, and who is invited."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from quad.accounts import audit, links
from quad.accounts import members as services
from quad.accounts.forms import InvitationForm
from quad.accounts.models import Identity, IdentityProvider, Membership, Organization, Role
from quad.accounts.sign_in import identities, second_factor
from quad.core.absolute_urls import absolute_url
from quad.core.errors import InvalidInput
from quad.web import new_secrets
from quad.web.forms import errors_shown_on
from quad.web.pages import action, page


def _path(member: Membership) -> str:
    return reverse("settings", args=[member.organization.slug])


def _people(organization: Organization) -> QuerySet[Membership]:
    theirs, required = {"user": OuterRef("user")}, organization.required_provider_id
    providers = IdentityProvider.objects.filter(pk=required) if required else IdentityProvider.objects.all()
    people = organization.memberships.select_related("user").order_by("user__email")
    return people.annotate(
        has_second_factor=Exists(second_factor.authenticator_apps().filter(**theirs)),
        is_linked=Exists(Identity.objects.filter(**theirs, issuer__in=providers.values("issuer"))),
        belongs_elsewhere=Exists(Membership.objects.filter(**theirs).exclude(organization=organization)),
    )


def _page(request: HttpRequest, member: Membership, **context: Any) -> HttpResponse:
    people = list(_people(member.organization))
    shown: dict[str, Any] = {"members": people, "roles": Role.choices, "form": InvitationForm()}
    if member.is_admin:
        shown |= {
            "invitations": member.organization.access_links.live().order_by("email"),
            "is_only_admin": sum(person.is_admin and person.user.is_active for person in people) == 1,
            "new_secrets": list(new_secrets.shown_on(request, _path(member), links.still_works)),
        }
    return render(request, "quad/settings/members.html", shown | {"page_path": _path(member)} | context)


def _access_member(member: Membership, member_id: int) -> Membership:
    return get_object_or_404(member.organization.memberships, pk=member_id)


@page
def members(request: HttpRequest, member: Membership) -> HttpResponse:
    return _page(request, member)


@action(Role.ADMIN)
def invite(request: HttpRequest, member: Membership) -> HttpResponse:
    form = InvitationForm(request.POST)
    if form.is_valid():
        email, role = form.cleaned_data["email"], form.cleaned_data["role"]
        with errors_shown_on(form):
            if path := links.invite(email=email, role=role, actor=member):
                label = f"Send this invitation to {email}. It works once, within seven days."
                new_secrets.show(request, _path(member), label, absolute_url(path, request))
            else:
                messages.success(request, f"{email} is a member already, and needs no link. Their role is now {role}.")
            return redirect(_path(member))
    return _page(request, member, form=form)


@action(Role.ADMIN)
def withdraw_invitation(request: HttpRequest, member: Membership, link_id: int) -> HttpResponse:
    link = get_object_or_404(member.organization.access_links, pk=link_id)
    audit.record(member, "invitation.withdrawn", link.email)
    link.delete()
    messages.success(request, f"The invitation of {link.email} is withdrawn, and its link no longer works.")
    return redirect(_path(member))


@action(Role.ADMIN)
def offer_reset(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    user = _access_member(member, member_id).user
    url = absolute_url(links.create_reset_link(user=user, actor=member), request)
    label = f"Send this password reset link to {user.email}. It works once, within a day."
    new_secrets.show(request, _path(member), label, url)
    return redirect(_path(member))


@action(Role.ADMIN)
def reset_second_factor(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    other = _access_member(member, member_id)
    second_factor.reset_for(member=other, actor=member)
    messages.success(request, f"{other} can now sign in without a code, and set up an authenticator app again.")
    return redirect(_path(member))


@action(Role.ADMIN)
def unlink_member(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    other = _access_member(member, member_id)
    identities.unlink_member(member=other, actor=member)
    advice = "" if other.user.has_usable_password() else " They have none, so create a password reset link for them."
    messages.success(request, f"{other} can now sign in with a password, and link an account again.{advice}")
    return redirect(_path(member))


@action(Role.ADMIN)
def change_role(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    other, role = _access_member(member, member_id), request.POST.get("role", "")
    if role not in Role.values:
        raise InvalidInput(f"Choose one of these roles: {', '.join(Role.values)}.")
    invited = services.change_role(member=other, role=role, actor=member)
    ended = f" The invitations that they made no longer work: {', '.join(invited)}." if invited else ""
    messages.success(request, f"The role of {other} is now {role}.{ended}")
    return redirect(_path(member))


@action(Role.ADMIN)
def remove_member(request: HttpRequest, member: Membership, member_id: int) -> HttpResponse:
    other = _access_member(member, member_id)
    services.remove_member(member=other, actor=member)
    messages.success(request, f"{other} is no longer a member of {member.organization}.")
    return redirect("home" if other.user == member.user else _path(member))
