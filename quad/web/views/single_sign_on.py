"""The way to an identity provider and back: to sign in, to link an account, or to accept an invitation."""

from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from quad.accounts import links
from quad.accounts.models import AccessLink, IdentityProvider
from quad.accounts.sign_in import identities, oidc, sessions
from quad.core.errors import Conflict, Forbidden, NotFound, QuadError
from quad.web.pages import next_url, signed_in_user
from quad.web.views.sign_in import needs_recent_sign_in, sign_in_again


def _provider(slug: str) -> IdentityProvider:
    if provider := IdentityProvider.objects.filter(slug=slug).first():
        return provider
    raise NotFound(f"This QUAD has no identity provider with the short name “{slug}”.")


def _failed(request: HttpRequest, error: QuadError, back: str) -> HttpResponse:
    messages.error(request, error.message)
    return redirect(back)


def _leave(request: HttpRequest, slug: str, *, back: str, **purpose: str) -> HttpResponse:
    """`back` is the page that shows a failure.

    This answers with a page that moves on by itself, because browsers hold a form's redirects to the content security
    policy's `form-action`, and nobody can list the hosts through which a provider may pass the browser on.
    """
    try:
        provider = _provider(slug)
        url = oidc.start(request, provider, back=back, next=next_url(request), **purpose)
    except QuadError as error:
        return _failed(request, error, back)
    response = render(request, "quad/accounts/leaving.html", {"provider": provider, "url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@never_cache
@login_not_required
def start(request: HttpRequest, slug: str) -> HttpResponse:
    if request.method != "POST":
        return redirect("sign_in")
    if token := request.POST.get("invitation"):
        links.find_link(AccessLink.Kind.INVITATION, token)
        return _leave(request, slug, back=reverse("invitation", args=[token]), invitation=token)
    return _leave(request, slug, back=f"{reverse('sign_in')}?{urlencode({'next': next_url(request)})}")


@never_cache
@require_POST
def link(request: HttpRequest, slug: str) -> HttpResponse:
    """Someone who is linked already only shows their identity again, which an organization may ask for."""
    user, provider = signed_in_user(request), get_object_or_404(IdentityProvider, slug=slug)
    if sessions.is_recent(request):
        return _leave(request, slug, back=next_url(request), user=str(user.pk), may_link="yes")
    if user.identities.filter(issuer=provider.issuer).exists():
        return _leave(request, slug, back=next_url(request), user=str(user.pk))
    return sign_in_again(request)


def _finish_linking(
    request: HttpRequest, provider: IdentityProvider, claims: oidc.Claims, purpose: dict[str, str]
) -> str:
    if str(request.user.pk) != purpose["user"]:
        raise Forbidden(f"You were signed out on the way to {provider}. Start again.")
    user = signed_in_user(request)
    is_new = not user.identities.filter(issuer=claims.issuer).exists()
    if is_new and "may_link" not in purpose:
        raise Conflict(f"Your {provider} account was unlinked meanwhile. Start again.")
    sessions.note_identity(request, identities.link_identity(user=user, provider=provider, claims=claims).pk)
    if is_new:
        messages.success(request, f"Your {provider} account is linked. You can sign in with it from now on.")
    return purpose["next"]


def _finish_signing_in(
    request: HttpRequest, provider: IdentityProvider, claims: oidc.Claims, purpose: dict[str, str]
) -> str:
    identity, destination = identities.find_identity(claims), purpose["next"]
    if token := purpose.get("invitation"):
        invitation = links.find_link(AccessLink.Kind.INVITATION, token)
        identity = identities.accept_invitation_with(link=invitation, provider=provider, claims=claims)
        destination = invitation.organization.get_absolute_url() if invitation.organization else destination
    if identity is None:
        raise Forbidden(
            f"Your {provider} account{f' ({claims.email})' if claims.email else ''} is not linked to anyone in QUAD. "
            "If you have a password, sign in with it, then link the account under Settings, Your account. "
            "Otherwise, ask an admin for an invitation."
        )
    return sessions.sign_in(request, identity.user, destination, identity)


@never_cache
@login_not_required
def callback(request: HttpRequest, slug: str) -> HttpResponse:
    back = reverse("sign_in")
    try:
        provider = _provider(slug)
        attempt = oidc.resume(request, provider)
        back = attempt.purpose["back"]
        claims = oidc.fetch_claims(request, provider, attempt)
        finish = _finish_linking if "user" in attempt.purpose else _finish_signing_in
        return redirect(finish(request, provider, claims, attempt.purpose))
    except QuadError as error:
        return _failed(request, error, back)


@require_POST
@needs_recent_sign_in
def unlink(request: HttpRequest, slug: str) -> HttpResponse:
    provider = get_object_or_404(IdentityProvider, slug=slug)
    identities.unlink_identity(user=signed_in_user(request), provider=provider)
    messages.success(request, f"Your {provider} account is unlinked.")
    return redirect(next_url(request))
