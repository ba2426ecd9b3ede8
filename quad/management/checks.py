"""Runs the checks of `quad doctor`, and holds those about the installation itself."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import OperationalError, connection

from quad.accounts.models import IdentityProvider
from quad.accounts.sign_in.oidc import check_provider
from quad.core.errors import QuadError
from quad.core.health import CHECKS, Finding, Health, add_check
from quad.core.text import one_line
from quad.jobs.scheduler import silent_queues
from quad.notifications import mail
from quad.runtime.schema import applied_migrations, require_known
from quad.security.keys import has_right_key, wrong_key_remedy
from quad.security.masking import mask

GB = 1024**3
OLDEST_GIT = (2, 31)  # The first that takes its settings from the environment.


def run_checks() -> Iterator[tuple[str, Finding]]:
    for name, check in CHECKS.items():
        try:
            found = check()
            yield from ((name, finding) for finding in ([found] if isinstance(found, Finding) else found))
        except OperationalError:
            yield name, Finding(Health.WARNING, "Not checked, because the database does not answer")
        except (QuadError, DatabaseError, OSError) as error:
            yield name, Finding(Health.PROBLEM, mask(str(error).strip()), "Put that right, then run quad doctor again.")


def check_database() -> Finding:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        return Finding(Health.PROBLEM, mask(one_line(str(error))), "Start that server, or correct DATABASE_URL.")
    require_known(applied_migrations(), "The database")
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting('server_version'), (SELECT extversion FROM pg_extension WHERE extname = 'vector')"
        )
        version, pgvector = cursor.fetchone()
    if pgvector is None:
        return Finding(
            Health.PROBLEM,
            f"PostgreSQL {version} lacks pgvector",
            "Install pgvector on that server, then run quad migrate.",
        )
    return Finding(Health.OK, f"PostgreSQL {version} with pgvector {pgvector}")


def check_key() -> Finding:
    if not has_right_key():
        return Finding(Health.PROBLEM, "The database was set up with another key", wrong_key_remedy())
    return Finding(Health.OK, "It fits the database")


def check_queues() -> Finding:
    if silent := silent_queues():
        return Finding(
            Health.WARNING, f"No worker serves {' or '.join(silent)} jobs, so they wait", "Start QUAD with quad up."
        )
    return Finding(Health.OK, "Both queues have a worker")


def check_git() -> Finding:
    remedy = "Install git {}.{} or newer.".format(*OLDEST_GIT)
    if not shutil.which("git"):
        return Finding(Health.PROBLEM, "git is not on the PATH", remedy)
    version = subprocess.run(["git", "--version"], capture_output=True, text=True, check=False).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        return Finding(Health.PROBLEM, f"{version} is too old", remedy)
    return Finding(Health.OK, version)


def check_disk() -> Finding:
    folder, free = settings.HOME.folder, shutil.disk_usage(settings.HOME.folder).free
    if not os.access(settings.CACHE_FOLDER, os.W_OK):
        return Finding(
            Health.PROBLEM, f"{settings.CACHE_FOLDER} cannot be written", "Run QUAD as the user who owns it."
        )
    text = f"{free / GB:.1f} GB free in {folder}"
    if free < 2 * GB:
        remedy = f"Free some space. While QUAD is stopped, {settings.CACHE_FOLDER} can be deleted safely."
        return Finding(Health.PROBLEM if free < GB // 4 else Health.WARNING, text, remedy)
    return Finding(Health.OK, text)


def check_email() -> Finding:
    if not settings.EMAIL_HOST:
        return Finding(Health.OK, "Off, so notifications stay in the inbox")
    try:
        with mail.connected():
            return Finding(Health.OK, f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT} answers")
    except (OSError, ValueError) as error:
        return Finding(Health.WARNING, mail.explain(error), "Check the QUAD_SMTP_ settings.")


def check_identity_providers() -> Iterator[Finding]:
    for provider in IdentityProvider.objects.all():
        try:
            check_provider(provider)
            yield Finding(Health.OK, f"{provider} answers at {provider.issuer}")
        except QuadError as error:
            slugs = provider.requiring_organizations.values_list("slug", flat=True)
            ways_in = "".join(f" To let {slug} in meanwhile, run quad allow_passwords {slug}." for slug in slugs)
            remedy = f"Check it in the admin, under Identity providers.{ways_in}"
            yield Finding(Health.PROBLEM if ways_in else Health.WARNING, error.message, remedy)


add_check("Database", check_database)
add_check("Key", check_key)
add_check("Queues", check_queues)
add_check("git", check_git)
add_check("Disk", check_disk)
add_check("Email", check_email)
add_check("Sign-in", check_identity_providers)
