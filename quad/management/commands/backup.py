from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from quad.core.errors import Conflict
from quad.runtime.backups import write_backup
from quad.runtime.progress import console, step
from quad.runtime.schema import applied_migrations


class Command(BaseCommand):
    help = "Saves everything to one file. QUAD may go on running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--without-key", action="store_true", help="Leave out the secret key and the .env file.")

    def handle(self, *, file: Path, without_key: bool, **_: Any) -> None:
        if not applied_migrations():
            raise Conflict("The database is empty, so there is nothing to back up. Check QUAD_HOME and DATABASE_URL.")
        file = file.resolve()
        if file.exists() and not file.is_file():
            raise Conflict(f"{file} is not a file. Name the file to write, such as quad-backup.zip.")
        with step("Backing up"):
            write_backup(file, with_key=not without_key)
        advice = "Restoring it needs the key file too." if without_key else "It holds the secret key: keep it private."
        console.print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB). {advice}", markup=False)
