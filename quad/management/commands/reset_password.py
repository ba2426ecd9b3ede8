from typing import Any

from django.core.management import BaseCommand, CommandParser

from quad.accounts.links import create_reset_link
from quad.accounts.models import User
from quad.core.absolute_urls import absolute_url
from quad.core.errors import NotFound


class Command(BaseCommand):
    help = "Prints a one-time link at which a person chooses a new password."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **_: Any) -> None:
        user = User.objects.filter(email=User.normalize_username(email)).first()
        if user is None:
            raise NotFound(f"Nobody has the address {email}.")
        self.stdout.write(absolute_url(create_reset_link(user=user, actor=None)))
