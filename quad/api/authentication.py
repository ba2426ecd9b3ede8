from typing import Any

from django.conf import settings
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request

from quad.accounts.models import ApiToken, User
from quad.accounts.tokens import use_token


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken]:
        scheme, _, text = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send the header `Authorization: Bearer TOKEN`. Make a token under Settings.")
        token = use_token(text.strip())
        if token is None:
            raise AuthenticationFailed("This token is not valid, or has been revoked. Make a new one under Settings.")
        if token.calls_that_minute > (limit := settings.MAX_API_CALLS_PER_MINUTE):
            detail = f"A token may make {limit} calls a minute (QUAD_MAX_API_CALLS_PER_MINUTE)."
            raise Throttled(wait=60 - timezone.now().second, detail=detail)
        return token.member.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}
