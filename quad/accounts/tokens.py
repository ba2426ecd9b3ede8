"""API tokens: signed, so that nothing secret is stored, and backed by a row, so that they can be revoked."""

from contextlib import suppress
from typing import Any

import jwt
from django.db.models import Case, F, When
from django.utils import timezone

from quad.accounts import audit
from quad.accounts.models import ApiToken, Membership
from quad.encryption import derive_key, derived_keys

ALGORITHM = "HS256"


def create_token(*, actor: Membership, name: str) -> str:
    token = ApiToken.objects.create(member=actor, name=name)
    audit.record(actor, "token.created", name)
    claims = {"jti": str(token.pk), "sub": actor.user.email, "org": actor.organization.slug}
    return jwt.encode(claims, derive_key("API tokens"), ALGORITHM)


def revoke_token(*, token: ApiToken, actor: Membership) -> None:
    audit.record(actor, "token.revoked", token.name, f"of {token.member.user.email}")
    token.delete()


def _claims_of(text: str) -> dict[str, Any] | None:
    for key in derived_keys("API tokens"):
        with suppress(jwt.InvalidTokenError):
            return dict(jwt.decode(text, key, [ALGORITHM], options={"require": ["jti"]}))
    return None


def use_token(text: str) -> ApiToken | None:
    """Return the live token that the text stands for, counting this call in the current minute."""
    if (claims := _claims_of(text)) is None:
        return None
    minute = timezone.now().replace(second=0, microsecond=0)
    found = ApiToken.objects.filter(pk=claims["jti"], member__user__is_active=True)
    calls = Case(When(last_used_minute=minute, then=F("calls_that_minute") + 1), default=1)
    found.update(last_used_minute=minute, calls_that_minute=calls)
    return found.select_related("member__user", "member__organization").first()
