"""Brings the database up to this QUAD's schema, after backing it up."""

import os
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from quad.core.locks import exclusive
from quad.runtime.backups import write_backup
from quad.runtime.progress import step
from quad.runtime.schema import applied_migrations, is_behind, require_known, require_pgvector

KEPT_BACKUPS = 3


def keep_backup(occasion: str, *, sparing: Path | None = None) -> Path:
    """Back up into QUAD_HOME/backups, where the latest few for each occasion stay."""
    folder = settings.HOME.folder / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    file = folder / f"before-{occasion}-{timezone.now():%Y%m%d-%H%M%S}.zip"
    with step(f"Backing up to {file}"):
        write_backup(file)
    for older in sorted(folder.glob(f"before-{occasion}-*.zip"))[:-KEPT_BACKUPS]:
        if not (sparing and older.samefile(sparing)):
            older.unlink()
    return file


def back_up_before_upgrade() -> None:
    """A database of the operator's own has backups of its own."""
    if not os.environ.get("DATABASE_URL") and applied_migrations() and is_behind():
        keep_backup("upgrade")


def migrate_if_needed(*, back_up: bool = True) -> None:
    require_known(applied_migrations(), "The database")
    if is_behind():
        require_pgvector()
        with exclusive("migrate"):
            if back_up:
                back_up_before_upgrade()
            with step("Preparing the tables"):
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
