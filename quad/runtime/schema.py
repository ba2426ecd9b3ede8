"""Which migrations the database has had, against those that this QUAD knows."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from quad.core.errors import Conflict, QuadError
from quad.core.home import OWN_APPS


def applied_migrations() -> set[tuple[str, str]]:
    return set(MigrationRecorder(connection).applied_migrations())


def require_known(migrations: set[tuple[str, str]], holder: str) -> None:
    known = MigrationLoader(None).disk_migrations
    if unknown := sorted(f"{app}.{name}" for app, name in migrations - set(known) if app in OWN_APPS):
        raise Conflict(f"{holder} comes from a newer QUAD: it has had the migration {unknown[0]}. Upgrade this one.")


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_pgvector() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")
        if cursor.fetchone() is None:
            raise QuadError(
                "The PostgreSQL in DATABASE_URL lacks pgvector. Install it there, or unset DATABASE_URL to use "
                "the embedded database."
            )
