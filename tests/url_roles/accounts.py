"""Tokens and sign-in."""

from quad.models import Role

MIN_ROLE = {Role.VIEWER: "tokens", Role.ADMIN: "sign_in_settings reset_second_factor unlink_member"}
REQUESTS = {"new_token": {"name": "Laptop", "days": "30", "access": "write"}}
