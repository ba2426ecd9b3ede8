from typing import Any

from django.core.management import BaseCommand, CommandParser

from quad.accounts.models import Organization
from quad.accounts.sign_in.requirements import store_requirements
from quad.core.errors import NotFound


class Command(BaseCommand):
    help = "Stops an organization from requiring single sign-on, for when its identity provider is down or gone."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("org", metavar="SLUG")

    def handle(self, *, org: str, **_: Any) -> None:
        organization = Organization.objects.filter(slug=org).first()
        if organization is None:
            slugs = ", ".join(Organization.objects.order_by("slug").values_list("slug", flat=True))
            raise NotFound(f"There is no organization {org}. There are: {slugs or 'none'}.")
        store_requirements(organization, None, organization.requires_second_factor)
        self.stdout.write(
            f"Members of {organization} can sign in with a password. For one who has none, run `quad reset_password`. "
            "An admin can require single sign-on again under Settings, Sign-in."
        )
