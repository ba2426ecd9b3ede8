import sqlite3
from pathlib import Path

MIGRATIONS = Path(__file__).parent.parent / "migrations"


def connect(path=":memory:"):
    """Open the database, and apply the migrations that it lacks."""
    database = sqlite3.connect(path)
    (applied,) = database.execute("PRAGMA user_version").fetchone()
    for number, migration in enumerate(sorted(MIGRATIONS.glob("*.sql"))[applied:], applied + 1):
        database.executescript(f"{migration.read_text()}\nPRAGMA user_version = {number};")
    return database
