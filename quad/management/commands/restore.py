from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser
from django.db import connection

from quad.core.errors import Conflict
from quad.models import Organization, User
from quad.runtime.backups import Backup, restored
from quad.runtime.progress import console, step
from quad.runtime.schema import require_pgvector
from quad.runtime.upgrades import keep_backup, migrate_if_needed
from quad.security.keys import has_right_key, wrong_key_remedy


def _holds_data() -> bool:
    if not (tables := connection.introspection.table_names()):
        return False
    is_quads = {Organization._meta.db_table, User._meta.db_table} <= set(tables)
    return not is_quads or Organization.objects.exists() or User.objects.exists()


class Command(BaseCommand):
    help = "Restores what `quad backup` saved, and migrates it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--force", action="store_true", help="Replace the data that is here, after backing it up.")

    def handle(self, *, file: Path, force: bool, **_: Any) -> None:
        home = settings.HOME
        with step("Checking the backup"):
            backup = Backup(file)
        require_pgvector()
        if _holds_data():
            if not force:
                raise Conflict("This QUAD already holds data. Add --force to replace it, or use a fresh QUAD_HOME.")
            keep_backup("restore", sparing=file)

        is_in_a_file = home.keeps_the_key
        with step("Restoring"):
            backup.restore_database()
        try:
            backup.restore_samples()
            settings_file = backup.restore_settings()
            migrate_if_needed(back_up=False)
            restored.send(Backup, earlier_home=Path(backup.manifest["home"]))
        finally:
            if is_in_a_file:  # Written even if it is the same, since that makes a running `quad up` start afresh.
                home.write_keys(backup.keys or home.read_keys())

        settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS = home.read_keys()
        if settings_file:
            console.print(f"The backup's settings are in {settings_file}.", markup=False)
        if not has_right_key():
            in_use = "The backup holds no key." if is_in_a_file else "QUAD_SECRET_KEY is not its key."
            raise Conflict(f"The data is restored, but its secrets cannot be read. {in_use} {wrong_key_remedy()}")
        console.print(f"Restored the backup of {backup.manifest['created_at'][:16].replace('T', ' ')} UTC.")
