"""For tens of thousands of rows, where the ORM would spend most of the time just building SQL."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from django.db import connection, models
from django.db.models.expressions import RawSQL
from psycopg.types.json import JsonbDumper


def listed(values: Iterable[str]) -> RawSQL:
    """For `__in`, as one parameter."""
    return RawSQL("SELECT unnest(%s::text[])", [list(values)])


def reserve_ids(model: type[models.Model], count: int) -> list[int]:
    with connection.cursor() as cursor:
        query = "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)"
        cursor.execute(query, [model._meta.db_table, count])
        return [row[0] for row in cursor.fetchall()]


def _copy(table: str, names: Sequence[str], rows: Sequence[models.Model]) -> None:
    columns = ", ".join(map(connection.ops.quote_name, names))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.adapters.register_dumper(dict, JsonbDumper)
        with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for values in map(attrgetter(*names), rows):
                copy.write_row(values)


def _columns(row: models.Model) -> list[str]:
    return [field.attname for field in row._meta.concrete_fields if not field.generated]


def insert(rows: Sequence[models.Model]) -> None:
    """Values are written as they are, so the caller sets timestamps. Either every row has its id, or none."""
    if rows:
        first = rows[0]
        _copy(first._meta.db_table, [name for name in _columns(first) if name != "id" or first.pk], rows)


def update(rows: Sequence[models.Model]) -> None:
    """Every column is written, so the caller has locked the rows since it read them."""
    if not rows:
        return
    table, key, names = rows[0]._meta.db_table, rows[0]._meta.pk.column, _columns(rows[0])
    assignments = ", ".join(f'"{name}" = changed."{name}"' for name in names if name != key)
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE changed (LIKE {table})")
        _copy("changed", names, rows)
        cursor.execute(f"UPDATE {table} SET {assignments} FROM changed WHERE {table}.{key} = changed.{key}")
        cursor.execute("DROP TABLE changed")
