from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from quad.accounts.models import ApiToken, User
from quad.accounts.tokens import MAKE_ONE, authenticate_token
from quad.core.errors import Forbidden


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken]:
        token = authenticate_token(request.headers.get("Authorization", ""))
        if token.is_mcp_only:
            raise Forbidden(f"This token works only at /mcp. Create one for the API {MAKE_ONE}", code="mcp_only_token")
        return token.member.user, token


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}
