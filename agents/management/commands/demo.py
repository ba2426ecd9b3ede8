from typing import Any

from django.core.management import BaseCommand

from agents.setup.demo.loader import load_sample_project
from quad.models import Organization
from quad.runtime.progress import step


class Command(BaseCommand):
    help = "Loads the sample project into the first organization. `quad up --demo` does this for you."
    requires_system_checks = []

    def handle(self, **_: Any) -> None:
        # With no organization yet, whoever opens the first-run link takes this one over.
        organization = Organization.objects.order_by("pk").first() or Organization.objects.create(
            slug="demo", name="Demo"
        )
        with step("Loading the sample project"):
            load_sample_project(organization)
