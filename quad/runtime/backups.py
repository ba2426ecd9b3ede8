"""A backup is one zip file: the database as SQL, the key, the settings and the sample projects' repositories."""

import json
import os
import shutil
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from django.conf import settings
from django.db import connection
from django.dispatch import Signal
from django.utils import timezone
from psycopg.conninfo import make_conninfo

from quad.core.errors import Conflict, InvalidInput, QuadError
from quad.runtime.conda import POSTGRESQL, ensure_installed
from quad.runtime.schema import applied_migrations, require_known

FORMAT = 1
MANIFEST, DATABASE, KEYS, SETTINGS, SAMPLES = "manifest.json", "database.sql", "secret.key", ".env", "samples"

# earlier_home. Sent once the restored database has been migrated.
restored = Signal()

# What running processes say to each other. Restored jobs are put on the queues again.
_NOT_WORTH_KEEPING = ("django_q_ormq", "django_q_task", "quad_heartbeat")
_CLEAR = b"""
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
 WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid();
SELECT format('DROP TABLE IF EXISTS %s CASCADE', oid::regclass) FROM pg_class
 WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' \\gexec
SELECT format('DROP FUNCTION %s CASCADE', oid::regprocedure) FROM pg_proc
 WHERE pronamespace = current_schema()::regnamespace
   AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e') \\gexec
"""


@contextmanager
def _client(program: str, *arguments: str, **pipes: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Run one of PostgreSQL's programs on QUAD's database."""
    folder = ensure_installed(POSTGRESQL, settings.HOME.tools_folder) / "bin"
    known = connection.get_connection_params()
    given = {name: value for name, value in known.items() if isinstance(value, str | int)}
    password = {"PGPASSWORD": str(given.pop("password"))} if "password" in given else {}  # Arguments are public.
    command = [str(folder / program), "--no-password", f"--dbname={make_conninfo('', **given)}", *arguments]
    with tempfile.TemporaryFile() as errors:
        # A broken pipe means that the program has failed, and its own message says why.
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stderr=errors, env=os.environ | password, **pipes) as process,
        ):
            yield process
        if process.wait():
            errors.seek(0)
            raise QuadError(f"PostgreSQL's {program} failed: {errors.read().decode(errors='replace').strip()[-800:]}")


def write_backup(file: Path, *, with_key: bool = True) -> None:
    """The dump is one snapshot, so QUAD may go on running. The file appears only when it is whole."""
    home = settings.HOME
    manifest = {
        "format": FORMAT,
        "created_at": timezone.now().isoformat(),
        "home": str(home.folder),
        "migrations": sorted(applied_migrations()),
    }
    options = ["--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces"]
    options += [f"--exclude-table-data={table}" for table in _NOT_WORTH_KEEPING]
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest))
            with (
                _client("pg_dump", *options, stdout=subprocess.PIPE) as dump,
                archive.open(DATABASE, "w", force_zip64=True) as sql,
            ):
                shutil.copyfileobj(cast(IO[bytes], dump.stdout), sql)
            if with_key:
                archive.writestr(KEYS, "\n".join(home.read_keys()))
                if (home.folder / SETTINGS).exists():
                    archive.write(home.folder / SETTINGS, SETTINGS)
            for path in sorted((home.folder / SAMPLES).rglob("*")):
                with suppress(FileNotFoundError):  # One of git's temporary files.
                    archive.write(path, path.relative_to(home.folder))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(file)
    except OSError as error:
        raise QuadError(f"Cannot write {file}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


class Backup:
    """A backup file that has been read through, and found whole."""

    def __init__(self, file: Path) -> None:
        try:
            self.archive = zipfile.ZipFile(file)
            self.manifest = json.loads(self.archive.read(MANIFEST))
            is_newer = self.manifest["format"] > FORMAT
            is_whole = DATABASE in self.archive.namelist() and self.archive.testzip() is None
        except OSError as error:
            raise InvalidInput(f"Cannot read {file}: {error.strerror or 'it is damaged'}.") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError):
            is_newer = is_whole = False
        if is_newer:
            raise Conflict(f"{file} was made by a newer QUAD. Upgrade this one first.")
        if not is_whole:
            raise InvalidInput(f"{file} is damaged or cut short, or was not made by `quad backup`.")
        require_known({(app, name) for app, name in self.manifest["migrations"]}, str(file))

    def restore_database(self) -> None:
        """All or nothing: only the last line commits."""
        connection.close()
        options = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1")
        with _client("psql", *options, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as psql:
            script = cast(IO[bytes], psql.stdin)
            script.write(b"BEGIN;" + _CLEAR)
            with self.archive.open(DATABASE) as sql:
                head = sql.read(4096)
                script.write(head.replace(b"SET transaction_timeout = 0;", b"", 1))  # Unknown before PostgreSQL 17.
                shutil.copyfileobj(sql, script)
            script.write(b"\nCOMMIT;\nANALYZE;\n")

    @property
    def keys(self) -> list[str]:
        return self.archive.read(KEYS).decode().splitlines() if KEYS in self.archive.namelist() else []

    def restore_samples(self) -> None:
        folder = settings.HOME.folder
        names = [name for name in self.archive.namelist() if name.startswith(f"{SAMPLES}/")]
        for sample in {PurePosixPath(name).parts[1] for name in names} - {".."}:
            shutil.rmtree(folder / SAMPLES / sample, ignore_errors=True)
        (folder / SAMPLES).mkdir(mode=0o700, exist_ok=True)
        self.archive.extractall(folder, names)

    def restore_settings(self) -> Path | None:
        """They never take effect unread, because their DATABASE_URL may name the database that was backed up."""
        if SETTINGS not in self.archive.namelist():
            return None
        text = self.archive.read(SETTINGS)
        file = settings.HOME.folder / SETTINGS
        if file.exists() and file.read_bytes() == text:
            return None
        if file.exists() or any(b"DATABASE_URL" in line.partition(b"#")[0] for line in text.splitlines()):
            file = file.with_name(f"{SETTINGS}.restored")
        file.touch(mode=0o600)
        file.write_bytes(text)
        return file
