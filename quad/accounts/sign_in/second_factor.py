"""An authenticator app, and the recovery codes that stand in for it."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from allauth.core import ratelimit
from allauth.mfa.adapter import get_adapter
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from quad.accounts import audit, links
from quad.accounts.models import Membership, User
from quad.core.errors import Conflict, InvalidInput
from quad.encryption import Secret
from quad.security.keys import EncryptedValue, holds_secrets

_NEW_SECRET = "new_authenticator_secret"


def authenticator_apps() -> QuerySet[Authenticator]:
    found: QuerySet[Authenticator] = Authenticator.objects.filter(type=Authenticator.Type.TOTP)
    return found


def authenticator_of(user: User) -> Authenticator | None:
    return authenticator_apps().filter(user=user).first()


def secret_to_set_up(request: HttpRequest) -> str:
    """The same one until it is in use, so that a reload does not spoil what the app has scanned."""
    with suppress(KeyError, Conflict):
        return Secret(request.session[_NEW_SECRET]).reveal()
    secret: str = generate_totp_secret()
    request.session[_NEW_SECRET] = Secret.of(secret).encrypted
    return secret


def qr_code(user: User, secret: str) -> str:
    """As the address of an image."""
    adapter = get_adapter()
    picture = adapter.build_totp_svg(adapter.build_totp_url(user, secret))
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}"


def _lock(user: User) -> None:
    User.objects.select_for_update(no_key=True).get(pk=user.pk)


@transaction.atomic
def set_up(request: HttpRequest, *, user: User, code: str) -> Authenticator:
    """Replaces any earlier app and recovery codes, once the new app has shown that it gives the right code."""
    _lock(user)
    had_one, _ = Authenticator.objects.filter(user=user).delete()
    app = TOTP.activate(user, secret_to_set_up(request))
    if not app.validate_code(code):
        raise InvalidInput("That code is wrong. Enter the newest one, and check your phone's clock.", field="code")
    RecoveryCodes.activate(user)
    del request.session[_NEW_SECRET]
    audit.record_for(user, "second_factor.replaced" if had_one else "second_factor.added")
    return app.instance


def unused_recovery_codes(user: User) -> list[str]:
    found = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
    return list(RecoveryCodes(found).get_unused_codes()) if found else []


@transaction.atomic
def replace_recovery_codes(user: User) -> None:
    _lock(user)
    if authenticator_of(user) is None:
        raise Conflict("Recovery codes stand in for an authenticator app. Set up two-factor authentication first.")
    Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).delete()
    RecoveryCodes.activate(user)
    audit.record_for(user, "recovery_codes.replaced")


def remove(user: User) -> bool:
    """Return whether there was a second factor. Wrong codes for it no longer count against the person."""
    ratelimit.clear(None, action="login_failed", key=f"mfa-auth-user-{user.pk}")
    return bool(Authenticator.objects.filter(user=user).delete()[0])


@transaction.atomic
def turn_off(user: User) -> None:
    if member := user.memberships.filter(organization__requires_second_factor=True).first():
        raise Conflict(f"{member.organization} requires two-factor authentication, so it cannot be turned off.")
    if remove(user):
        audit.record_for(user, "second_factor.removed")


@transaction.atomic
def reset_for(*, member: Membership, actor: Membership) -> None:
    """For someone who has lost both their phone and their recovery codes."""
    links.require_may_reset_sign_in(member.user, actor)
    if remove(member.user):
        audit.record(actor, "second_factor.removed", member.user.email)


def _store(row: Authenticator, key: str, secret: Secret) -> None:
    if secret:
        row.data[key] = secret.encrypted
        row.save(update_fields=["data"])
    else:
        row.delete()


@holds_secrets
def _stored_secrets() -> Iterator[EncryptedValue]:
    for row in Authenticator.objects.select_for_update(no_key=True, of=["self"]).select_related("user"):
        key, what = ("secret", "authenticator app") if row.type == row.Type.TOTP else ("seed", "recovery codes")
        yield EncryptedValue(f"the {what} of {row.user.email}", Secret(row.data[key]), partial(_store, row, key))
