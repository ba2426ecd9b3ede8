from typing import Any

from django.core.management import BaseCommand, CommandParser

from gitops.management.repositories import find_repository, label_of
from gitops.models import Repository
from gitops.repositories.services import sync_repository
from indexing.search.tasks import start_vectors
from indexing.store.services import update_index
from quad.core.errors import InvalidInput, QuadError
from quad.runtime.progress import console, step


class Command(BaseCommand):
    help = "Fetches and indexes a repository, and returns once search answers for its newest commit."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("label", nargs="?", metavar="ORG/REPO")
        parser.add_argument("--all", action="store_true", dest="every", help="Every repository that is not archived.")
        parser.add_argument("--full", action="store_true", help="Parse even the files that have not changed.")

    def handle(self, *, label: str | None, every: bool, full: bool, **_: Any) -> None:
        if label and every:
            raise InvalidInput("Give either ORG/REPO or --all, not both.")
        active = Repository.objects.active().select_related("organization")
        repositories = [find_repository(label)] if label else list(active)
        if not every and len(repositories) != 1:
            raise InvalidInput("Name a repository as ORG/REPO, or give --all.")
        failures = []
        for repository in repositories:
            try:
                self.reindex(repository, full=full)
            except QuadError as error:
                failures.append(f"{label_of(repository)}: {error.message}")
        if failures:
            raise QuadError("\n".join(failures))

    def reindex(self, repository: Repository, *, full: bool) -> None:
        label = label_of(repository)
        with step(f"Fetching {label}"):
            sync_repository(repository)
        with step(f"Indexing {label}"):
            index = update_index(repository, full=full, report=console.print)
        start_vectors(index)
        indexed, skipped = index.files.filter(skipped="").count(), index.files.exclude(skipped="").count()
        self.stdout.write(f"{label} at {index.commit[:10]}: {indexed:,} indexed, {skipped:,} skipped")
