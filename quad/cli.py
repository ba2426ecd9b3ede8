"""The `quad` command: Django's management commands, with the database started for those that need it."""

import os
import sys
import warnings
from contextlib import ExitStack, suppress

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError, ProgrammingError, connection

from quad.core.errors import QuadError
from quad.core.home import OWN_APPS, Home, KeyChanged

# Loading every app takes two seconds, so these start with less.
NEED_NO_APPS = {"simplify": "quality", "workspace": "quality"}
NEED_ONLY_ACCOUNTS = {"token"}
NEED_NO_DATABASE = {"check", "collectstatic", "install_editor", "spectacular", "test"}
MANAGE_THE_SCHEMA = {"makemigrations", "migrate", "showmigrations", "sqlmigrate"}
TAKE_THE_DATABASE_AS_IT_IS = {"backup", "dbshell", "doctor", "restore", *MANAGE_THE_SCHEMA}


def _prepare_database(command: str) -> None:
    # These need Django to have been set up.
    from quad.runtime.upgrades import back_up_before_upgrade, migrate_if_needed
    from quad.security.keys import require_right_key

    if command == "migrate":
        back_up_before_upgrade()
    if command == "doctor":
        with suppress(QuadError, OperationalError):  # It has more to say about these.
            migrate_if_needed()
    if command not in TAKE_THE_DATABASE_AS_IT_IS:
        migrate_if_needed()
        if command != "rotate_key":
            require_right_key()


def _has_own_migrations() -> bool:
    """Goes by the files' names, because importing them would load every app."""
    files = (settings.PACKAGE_FOLDER.parent / app / "migrations" for app in OWN_APPS)
    on_disk = {(folder.parent.name, file.stem) for folder in files for file in folder.glob("[0-9]*.py")}
    # Django warns of a query before it is set up, but this one decides how to set it up.
    quietly = warnings.catch_warnings(action="ignore", category=RuntimeWarning)
    with quietly, suppress(ProgrammingError), connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations WHERE app = ANY(%s)", [list(OWN_APPS)])
        return set(cursor.fetchall()) == on_disk
    return False


def _set_up(command: str) -> None:
    if command in NEED_ONLY_ACCOUNTS and _has_own_migrations():
        settings.INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "quad.apps.AccountsOnlyConfig"]
        django.setup()
        from quad.security.keys import require_right_key

        require_right_key()
    else:
        django.setup()
        _prepare_database(command)


def _run_with_database(command: str, arguments: list[str]) -> None:
    from quad.runtime.postgres import EmbeddedDatabase  # Commands that need no database do not wait for it.

    home = Home.load()
    home.prepare(key_may_be_lost=command == "restore" or "--lost" in arguments)
    if command not in NEED_ONLY_ACCOUNTS:
        django.setup()
    with ExitStack() as stack:
        if command in NEED_ONLY_ACCOUNTS or command in get_commands():
            if not os.environ.get("DATABASE_URL"):
                stack.enter_context(EmbeddedDatabase(home).in_use())
            _set_up(command)
        execute_from_command_line(["quad", *arguments])


def _run(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "help"
    only_asks_for_help = command in ("help", "version") or command.startswith("-") or {"-h", "--help"} & {*arguments}
    if command in NEED_NO_APPS:
        load_command_class(NEED_NO_APPS[command], command).run_from_argv(["quad", *arguments])
    elif only_asks_for_help or command in NEED_NO_DATABASE:
        execute_from_command_line(["quad", *arguments])
    else:
        _run_with_database(command, arguments)


def main() -> None:
    environment = dict(os.environ)  # Before .env is read into it.
    os.environ["DJANGO_SETTINGS_MODULE"] = "quad.settings"
    try:
        _run(sys.argv[1:])
    except KeyChanged:
        print("The key file has changed, so QUAD starts afresh.", file=sys.stderr, flush=True)
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)
    except (QuadError, ImproperlyConfigured) as error:
        sys.exit(f"Error: {error}")
    except OperationalError as error:
        sys.exit(f"Error: the database does not answer. If you set DATABASE_URL, check it.\n{error}")
    except KeyboardInterrupt:
        sys.exit(130)
