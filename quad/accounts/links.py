"""First-run, invitation and password-reset links. People pass them on themselves, so no mail server is needed."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from axes.utils import reset as lift_lockout
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify

from quad.accounts import audit
from quad.accounts.members import change_role
from quad.accounts.models import AccessLink, Membership, Organization, Role, User
from quad.core.errors import Conflict, Forbidden, NotFound

Kind = AccessLink.Kind
LIFETIMES = {Kind.SETUP: timedelta(days=1), Kind.INVITATION: timedelta(days=7), Kind.RESET: timedelta(days=1)}
EXPIRED = "This link has been used, replaced or has expired. Ask an admin for a new one."


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _create(kind: AccessLink.Kind, email: str = "", organization: Organization | None = None, **more: Any) -> str:
    """Replace any earlier link for the same purpose, and return the new one's path."""
    token = secrets.token_urlsafe(32)
    purpose = {"kind": kind, "email": email, "organization": organization}
    AccessLink.objects.filter(**purpose).delete()
    AccessLink.objects.create(token_hash=_hash(token), expires_at=timezone.now() + LIFETIMES[kind], **purpose, **more)
    return reverse(kind.value, args=[token])


def find_link(kind: AccessLink.Kind, token: str) -> AccessLink:
    link = AccessLink.objects.live().filter(kind=kind, token_hash=_hash(token)).first()
    if link is None:
        raise NotFound("This link no longer works. `quad up` prints a new one." if kind == Kind.SETUP else EXPIRED)
    return link


def still_works(url: str) -> bool:
    return AccessLink.objects.live().filter(token_hash=_hash(url.rpartition("/")[2])).exists()


def _use_up(link: AccessLink) -> None:
    deleted, _ = AccessLink.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise NotFound(EXPIRED)


def _has_rights_outside(user: User, organization: Organization) -> bool:
    return user.is_superuser or user.memberships.exclude(organization=organization).exists()


def _may_choose_password_of(user: User, actor: Membership | None) -> bool:
    """Whoever makes a link can open it too, so it must give them no rights that they lack."""
    return actor is None or actor.user.is_superuser or not _has_rights_outside(user, actor.organization)


def require_may_reset_sign_in(user: User, actor: Membership) -> None:
    """Not even the operator may from a page: this session has met only this organization's requirements."""
    actor.require(Role.ADMIN)
    if user == actor.user:
        raise Forbidden("Change how you sign in under Settings, Your account.")
    if _has_rights_outside(user, actor.organization):
        raise Forbidden(
            f"{user.email} has rights outside this organization, so only the operator can reset how they sign in, "
            "with `quad reset_sign_in`."
        )


def needs_setup() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def create_setup_link() -> str:
    return _create(Kind.SETUP)


def unclaimed_organization() -> Organization | None:
    """`quad up --demo` loads the sample project before anyone exists to own it."""
    return Organization.objects.filter(memberships=None).first()


@transaction.atomic
def complete_setup(*, link: AccessLink, email: str, name: str, password: str, organization_name: str) -> Membership:
    _use_up(link)
    account = {"name": name, "is_superuser": True, "is_active": True, "password": make_password(password)}
    user, _ = User.objects.update_or_create(email=email, defaults=account)
    slug = slugify(organization_name)[:50].strip("-") or "team"
    organization = unclaimed_organization() or Organization.objects.filter(slug=slug).first() or Organization()
    if not Organization.objects.filter(slug=slug).exists():
        organization.slug, organization.name = slug, organization_name
        organization.save()
    member, _ = Membership.objects.update_or_create(organization=organization, user=user, defaults={"role": Role.ADMIN})
    _drop_needless_invitations(user)
    audit.record(member, "organization.created", organization)
    return member


def create_invitation(*, organization: Organization, email: str, role: str, actor: Membership | None) -> str:
    if actor:
        actor.require(Role.ADMIN)
    audit.record(actor or organization, "member.invited", email, f"as {role}")
    return _create(Kind.INVITATION, email, organization, role=role, created_by=actor)


@transaction.atomic
def invite(*, email: str, role: str, actor: Membership) -> str | None:
    """Return the link's path. A member gets the higher of the two roles at once, and no link if they can sign in."""
    actor.require(Role.ADMIN)
    if member := actor.organization.memberships.filter(user__email=email).first():
        if not member.has_role(role):
            change_role(member=member, role=role, actor=actor)
        elif member.user.is_claimed:
            raise Conflict(
                f"{email} is a member already, as {member.role}. To change that, use the list below.", field="email"
            )
        if member.user.is_claimed:
            return None
        role = member.role
    return create_invitation(organization=actor.organization, email=email, role=role, actor=actor)


def must_sign_in_to_accept(link: AccessLink) -> bool:
    user = User.objects.filter(email=link.email).first()
    return user is not None and (user.is_claimed or not _may_choose_password_of(user, link.created_by))


@transaction.atomic
def accept_invitation(*, link: AccessLink, name: str = "", password: str | None = None) -> Membership:
    """Someone new chooses a password, unless they come through an identity provider."""
    _use_up(link)
    user, _ = User.objects.get_or_create(email=link.email, defaults={"password": make_password(None)})
    user.name = name or user.name
    if password is not None:
        user.set_password(password)
    user.save()
    member, _ = Membership.objects.get_or_create(
        organization=link.organization, user=user, defaults={"role": link.role}
    )
    _drop_needless_invitations(user)
    audit.record(member, "member.joined", user.email, f"as {member.role}")
    return member


def _drop_needless_invitations(user: User) -> None:
    AccessLink.objects.filter(email=user.email, organization__memberships__user=user).delete()


def create_reset_link(*, user: User, actor: Membership | None) -> str:
    if actor:
        actor.require(Role.ADMIN)
        if user == actor.user:  # Or a session that was left open would be enough to take the account.
            raise Forbidden("Change your own password under Settings, Your account, or ask another admin for a link.")
        if not _may_choose_password_of(user, actor):
            raise Forbidden(
                f"{user.email} has rights outside this organization, so only the operator can reset their password, "
                "with `quad reset_password`."
            )
        audit.record(actor, "password.reset_offered", user.email)
    return _create(Kind.RESET, user.email, created_by=actor)


@transaction.atomic
def reset_password(*, link: AccessLink, password: str) -> User:
    user = User.objects.filter(email=link.email).first()
    if user is None or not _may_choose_password_of(user, link.created_by):
        raise Conflict(EXPIRED)
    _use_up(link)
    user.set_password(password)
    user.save()
    lift_lockout(username=user.email)
    _drop_needless_invitations(user)
    audit.record_for(user, "password.reset")
    return user
