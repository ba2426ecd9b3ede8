from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from agents.editor import monaco
from quad.runtime.progress import console, step


class Command(BaseCommand):
    help = "Fetches the Monaco editor, and checks its hash. `quad up` does this for you."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("archive", nargs="?", type=Path, help=f"A copy of {monaco.ARCHIVE}, to fetch nothing.")

    def handle(self, *, archive: Path | None, verbosity: int, **_: Any) -> None:
        if not monaco.is_installed():
            with step("Installing the editor"):
                monaco.install(archive)
        elif verbosity:
            console.print(f"The editor is installed already, in {monaco.folder()}.")
