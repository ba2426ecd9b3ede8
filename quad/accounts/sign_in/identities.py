"""Ties people to their accounts at identity providers: by issuer and subject, and never by email address."""

from django.db import IntegrityError, transaction

from quad.accounts import audit, links
from quad.accounts.models import AccessLink, Identity, IdentityProvider, Membership, Organization, User
from quad.accounts.sign_in.oidc import Claims
from quad.core.errors import Conflict


def find_identity(claims: Claims) -> Identity | None:
    found = Identity.objects.filter(issuer=claims.issuer, subject=claims.subject)
    found.update(email=claims.email)
    return found.select_related("user").first()


def usable_identities(user: User) -> dict[str, Identity]:
    """By issuer. One whose provider is gone is kept, and works again if the operator brings that back."""
    found = user.identities.filter(issuer__in=IdentityProvider.objects.values("issuer"))
    return {identity.issuer: identity for identity in found}


def link_identity(*, user: User, provider: IdentityProvider, claims: Claims) -> Identity:
    if (identity := find_identity(claims)) and identity.user == user:
        return identity
    if own := user.identities.filter(issuer=claims.issuer).first():
        raise Conflict(
            f"Your account is linked to another {provider} account{f' ({own.email})' if own.email else ''}. "
            f"Sign out of {provider}, then use that one."
        )
    try:
        with transaction.atomic():
            identity = user.identities.create(issuer=claims.issuer, subject=claims.subject, email=claims.email)
    except IntegrityError:
        raise Conflict(
            f"That {provider} account is linked to someone else in QUAD. Sign out of {provider}, then use your own."
        ) from None
    audit.record_for(user, "identity.linked", f"{provider}, as {claims.email or claims.subject}")
    return identity


@transaction.atomic
def accept_invitation_with(*, link: AccessLink, provider: IdentityProvider, claims: Claims) -> Identity:
    """For someone new. It is the invitation that admits them, whatever address the provider has for them."""
    if links.must_sign_in_to_accept(link):
        raise Conflict(f"{link.email} has an account already. Sign in to it, then open the invitation again.")
    member = links.accept_invitation(link=link, name=claims.name)
    return link_identity(user=member.user, provider=provider, claims=claims)


def why_not_unlink(user: User, provider: IdentityProvider) -> str:
    if organization := Organization.objects.filter(memberships__user=user, required_provider=provider).first():
        return f"{organization} requires it."
    if not user.has_usable_password() and usable_identities(user).keys() <= {provider.issuer}:
        return "It is your only way to sign in."
    return ""


@transaction.atomic
def unlink_identity(*, user: User, provider: IdentityProvider) -> None:
    if reason := why_not_unlink(user, provider):
        raise Conflict(f"{provider} cannot be unlinked. {reason}")
    if user.identities.filter(issuer=provider.issuer).delete()[0]:
        audit.record_for(user, "identity.unlinked", provider.name)


@transaction.atomic
def unlink_member(*, member: Membership, actor: Membership) -> None:
    """For someone whose account at the provider was replaced, or who linked the wrong one."""
    links.require_may_reset_sign_in(member.user, actor)
    if member.user.identities.all().delete()[0]:
        audit.record(actor, "identity.unlinked", member.user.email)
