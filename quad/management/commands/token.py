from typing import Any

from django.core.management import BaseCommand, CommandParser

from quad.accounts.models import Membership, User
from quad.accounts.tokens import create_token
from quad.core.errors import InvalidInput, NotFound


class Command(BaseCommand):
    help = "Prints a new API token for one member of one organization."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--org", metavar="SLUG", help="Needed when the person belongs to several.")
        parser.add_argument("--name", default="Command line", help="What Settings lists the token as.")
        parser.add_argument("--expires-in", type=int, metavar="DAYS", help="By default it works until it is revoked.")
        parser.add_argument("--read-only", action="store_true", help="It can neither change anything nor use a model.")
        parser.add_argument("--mcp-only", action="store_true", help="For a coding agent: the API refuses it.")

    def handle(
        self,
        *,
        email: str,
        org: str | None,
        name: str,
        expires_in: int | None,
        read_only: bool,
        mcp_only: bool,
        **_: Any,
    ) -> None:
        found = Membership.objects.filter(user__email=User.normalize_username(email), user__is_active=True)
        members = list(found.filter(organization__slug=org) if org else found)
        if not members:
            raise NotFound(f"{email} is not a member of {org or 'any organization'}. Add them with `quad configure`.")
        if len(members) > 1:
            slugs = ", ".join(sorted(member.organization.slug for member in members))
            raise InvalidInput(f"{email} belongs to several organizations. Choose one with --org: {slugs}.")
        token = create_token(actor=members[0], name=name, days=expires_in, is_read_only=read_only, is_mcp_only=mcp_only)
        self.stdout.write(token)
