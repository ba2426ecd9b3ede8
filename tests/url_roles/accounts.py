"""Tokens and sign-in."""

from quad.models import Role

MIN_ROLE = {Role.VIEWER: "tokens"}
REQUESTS = {"new_token": {"name": "Laptop", "days": "30", "access": "write"}}
