"""A database that has had every migration. It is made once for each set of them, and then copied."""

import fcntl
import hashlib
import shutil
import subprocess
import time

from django.conf import settings

from quad.core.home import Home, new_key
from tests.support.instance import Instance
from tests.support.tools import tools_folder

MADE_FROM = ("*/migrations/*.py", "requirements.txt", "quad/runtime/postgres.py", "quad/runtime/locks/postgresql-*")
KEEP_UNUSED_SECONDS = 24 * 60 * 60


def _copy(source, target):
    subprocess.run(["cp", "-a", source, target], check=True)  # Unlike shutil, it keeps PostgreSQL's user as the owner.


def _template():
    files = sorted(file for pattern in MADE_FROM for file in settings.ASSETS_FOLDER.glob(pattern))
    digest = hashlib.sha256(b"".join(file.name.encode() + file.read_bytes() for file in files)).hexdigest()
    template = tools_folder() / f"database-{digest[:16]}"
    with (tools_folder() / "databases.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not template.exists():
            quad, draft = Instance(), tools_folder() / "database-draft"
            quad.output("migrate")
            shutil.rmtree(draft, ignore_errors=True)
            _copy(Home(quad.home).database_folder, draft)
            draft.rename(template)
        template.touch()
        for other in tools_folder().glob("database-*"):
            if other.stat().st_mtime < time.time() - KEEP_UNUSED_SECONDS:
                shutil.rmtree(other)
    return template


def copy_database_into(home):
    _copy(_template(), home.database_folder)


def migrated(quad):
    """For a test of a whole QUAD whose subject is not its first start."""
    quad.home.mkdir(exist_ok=True)
    Home(quad.home).write_keys([new_key()])
    copy_database_into(Home(quad.home))
    return quad
