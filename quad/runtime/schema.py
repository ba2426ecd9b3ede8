from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from quad.errors import QuadError
from quad.locks import exclusive
from quad.runtime.progress import step


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _require_pgvector() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")
        if cursor.fetchone() is None:
            raise QuadError(
                "The PostgreSQL in DATABASE_URL lacks pgvector. Install it there, or unset DATABASE_URL to use "
                "the embedded database."
            )


def migrate_if_needed() -> None:
    if _is_behind():
        _require_pgvector()
        with exclusive("migrate"), step("Preparing the tables"):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
