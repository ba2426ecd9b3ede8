"""Signs people in, and remembers how each session did so. Every way in ends in `sign_in`, so none skips the code."""

import time
from dataclasses import asdict, dataclass
from typing import Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest
from django.urls import reverse

from quad.accounts.models import Identity, IdentityProvider, User
from quad.accounts.sign_in.second_factor import authenticator_apps, authenticator_of
from quad.core.errors import Forbidden

RECENT_SECONDS = 15 * 60
CODE_SECONDS = 10 * 60
BACKEND = "django.contrib.auth.backends.ModelBackend"
_PENDING, _SIGNED_IN_AT, _IDENTITIES, _AUTHENTICATOR = "pending_sign_in", "signed_in_at", "identities", "authenticator"


@dataclass(frozen=True)
class Pending:
    """A sign-in that waits for its code. Until then, the session belongs to nobody new."""

    user_id: int
    password_hash: str
    identity_id: int | None
    next_url: str
    started_at: float

    def user(self) -> User | None:
        user = User.objects.filter(pk=self.user_id, is_active=True).first()
        is_current = user and user.get_session_auth_hash() == self.password_hash
        return user if is_current and time.time() - self.started_at < CODE_SECONDS else None


def log_in(request: HttpRequest, user: User, identity_id: int | None) -> None:
    """Only for `sign_in`, and for a pending sign-in whose code has been checked."""
    login(request, user, backend=BACKEND)
    request.session.cycle_key()  # Django does not, for someone who signs in again.
    request.session.pop(_PENDING, None)
    request.session[_SIGNED_IN_AT] = time.time()
    if identity_id:
        note_identity(request, identity_id)


def sign_in(request: HttpRequest, user: User, next_url: str, identity: Identity | None = None) -> str:
    """For someone who has shown a password, a one-time link or an identity. Return where the browser goes now."""
    if not user.is_active:
        raise Forbidden(f"The account of {user.email} is deactivated. The operator can activate it again.")
    identity_id = identity.pk if identity else None
    if authenticator_of(user) is None:
        log_in(request, user, identity_id)
        return next_url
    request.session.cycle_key()
    pending = Pending(user.pk, user.get_session_auth_hash(), identity_id, next_url, time.time())
    request.session[_PENDING] = asdict(pending)
    return reverse("enter_code")


def pending_sign_in(request: HttpRequest) -> Pending | None:
    stored: dict[str, Any] | None = request.session.get(_PENDING)
    return Pending(**stored) if stored else None


def note_identity(request: HttpRequest, identity_id: int) -> None:
    request.session[_IDENTITIES] = request.session.get(_IDENTITIES, {}) | {str(identity_id): time.time()}


def note_second_factor(request: HttpRequest, authenticator: Authenticator) -> None:
    request.session[_AUTHENTICATOR] = authenticator.pk


def came_through(request: HttpRequest, provider_id: int) -> bool:
    """It lapses, so that someone whom the provider has since turned away cannot keep a session alive for ever."""
    since = time.time() - settings.SINGLE_SIGN_ON_HOURS * 3600
    shown = [pk for pk, moment in request.session.get(_IDENTITIES, {}).items() if moment > since]
    issuer = IdentityProvider.objects.filter(pk=provider_id).values("issuer")
    return Identity.objects.filter(pk__in=shown, user=request.user.pk, issuer__in=issuer).exists()


def passed_second_factor(request: HttpRequest) -> bool:
    """With the app that the person has now, and not one that has been replaced or reset."""
    return authenticator_apps().filter(pk=request.session.get(_AUTHENTICATOR), user=request.user.pk).exists()


def is_recent(request: HttpRequest) -> bool:
    """Whether the session may change how its person signs in. One that was left open somewhere may not."""
    if time.time() - request.session.get(_SIGNED_IN_AT, 0) > RECENT_SECONDS:
        return False
    return passed_second_factor(request) or not authenticator_apps().filter(user=request.user.pk).exists()
