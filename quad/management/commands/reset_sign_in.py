from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.db import transaction

from quad.accounts import audit
from quad.accounts.links import create_reset_link
from quad.accounts.models import User
from quad.accounts.sign_in import second_factor
from quad.core.absolute_urls import absolute_url
from quad.core.errors import NotFound


class Command(BaseCommand):
    help = "Lets a person back in: removes their second factor, and prints a link at which they choose a new password."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--unlink", action="store_true", help="Also unlink their accounts at identity providers.")

    @transaction.atomic
    def handle(self, *, email: str, unlink: bool, **_: Any) -> None:
        user = User.objects.filter(email=User.normalize_username(email)).first()
        if user is None:
            raise NotFound(f"Nobody has the address {email}.")
        if second_factor.remove(user):
            audit.record_for(user, "second_factor.removed", by_command=True)
            self.stdout.write(f"Two-factor authentication is off for {user.email}.")
        if unlink and user.identities.all().delete()[0]:
            audit.record_for(user, "identity.unlinked", by_command=True)
            self.stdout.write(f"Single sign-on is unlinked for {user.email}.")
        for member in user.memberships.exclude(organization__required_provider=None):
            organization = member.organization
            self.stdout.write(
                f"{organization} requires {organization.required_provider}. "
                f"If that is down, also run: quad allow_passwords {organization.slug}"
            )
        self.stdout.write("If the password is lost too, this link sets a new one:")
        self.stdout.write(absolute_url(create_reset_link(user=user, actor=None)))
