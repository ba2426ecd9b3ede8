"""The Settings tab for coding agents. The server at /mcp is not among Django's routes."""

from quad.models import Role

MIN_ROLE = {Role.VIEWER: "agents:mcp"}
