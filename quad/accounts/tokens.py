"""API tokens: signed, so that nothing secret is stored, and backed by a row, so that they can be revoked."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

import jwt
from django.conf import settings
from django.db.models import Case, F, When
from django.utils import timezone

from quad.accounts import audit
from quad.accounts.models import ApiToken, Membership
from quad.core.errors import InvalidInput, Throttled, Unauthenticated
from quad.core.text import one_line
from quad.encryption import derive_key, derived_keys

ALGORITHM = "HS256"
MAX_DAYS = 3650
MAKE_ONE = "under Settings, API tokens."


def create_token(
    *, actor: Membership, name: str, days: int | None = None, is_read_only: bool = False, is_mcp_only: bool = False
) -> str:
    """With no `days`, the token works until it is revoked."""
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise InvalidInput(f"A token can last from 1 to {MAX_DAYS:,} days, not {days:,}.")
    name = one_line(name)[:100] or "Unnamed"
    expires_at = timezone.now() + timedelta(days=days) if days else None
    token = ApiToken.objects.create(
        member=actor, name=name, expires_at=expires_at, is_read_only=is_read_only, is_mcp_only=is_mcp_only
    )
    limits = [
        "read-only" * is_read_only,
        "MCP only" * is_mcp_only,
        f"until {expires_at:%Y-%m-%d}" if expires_at else "",
    ]
    audit.record(actor, "token.created", name, ", ".join(filter(None, limits)))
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


def still_works(text: str) -> bool:
    claims = _claims_of(text)
    return claims is not None and ApiToken.objects.live().filter(pk=claims["jti"]).exists()


def _use(text: str) -> ApiToken | None:
    """The token that the text stands for, with this call counted in the current minute."""
    if (claims := _claims_of(text)) is None:
        return None
    minute = timezone.now().replace(second=0, microsecond=0)
    found = ApiToken.objects.filter(pk=claims["jti"], member__user__is_active=True)
    calls = Case(When(last_used_minute=minute, then=F("calls_that_minute") + 1), default=1)
    found.live().update(last_used_minute=minute, calls_that_minute=calls)
    return found.select_related("member__user", "member__organization").first()


def authenticate_token(authorization: str) -> ApiToken:
    """From an Authorization header. Pass the token's `member` on as the actor: it knows if it may only read."""
    scheme, _, text = authorization.partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated(f"Send the header `Authorization: Bearer TOKEN`. Create a token {MAKE_ONE}")
    if (token := _use(text.strip())) is None:
        raise Unauthenticated(f"This token is not valid, or has been revoked. Create a new one {MAKE_ONE}")
    if token.has_expired:
        when = f"{timezone.localtime(token.expires_at):%d %b %Y at %H:%M %Z}"
        raise Unauthenticated(f"This token expired on {when}. Create a new one {MAKE_ONE}", code="token_expired")
    if token.calls_that_minute > (limit := settings.MAX_API_CALLS_PER_MINUTE):
        message = f"A token may make {limit} calls a minute (QUAD_MAX_API_CALLS_PER_MINUTE)."
        raise Throttled(message, seconds=60 - timezone.now().second)
    token.member.is_read_only = token.is_read_only
    return token
