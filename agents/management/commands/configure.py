from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from agents.setup.configuration.services import configure
from gitops.repositories.services import check_connection
from quad.core.errors import InvalidInput, QuadError
from quad.runtime.progress import console


class Command(BaseCommand):
    help = "Creates or updates one organization from a TOML file. It is all or nothing, and never removes anything."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        try:
            outcome = configure(file.read_bytes(), file.parent)
        except OSError as error:
            raise InvalidInput(f"Cannot read {file}: {error.strerror}.") from error
        except InvalidInput as error:
            raise InvalidInput(f"Nothing was changed, because of {file}:\n{error.message}") from error
        for news in outcome.new_members:
            self.stdout.write(news)
        for warning in outcome.warnings:
            console.print(f"Warning: {warning}", style="yellow")
        # A remote that is down for the moment is no reason to refuse a correct file.
        for repository in outcome.repositories:
            try:
                repository.require_active()
                check_connection(repository)
            except QuadError as error:
                console.print(f"Warning: {error.message}", style="yellow")
        console.print(f"Configured {outcome.organization.slug}.")
