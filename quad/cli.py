"""The `quad` command: Django's management commands, with the database started for those that need it."""

import os
import sys
from contextlib import ExitStack

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.db import OperationalError

from quad.errors import QuadError
from quad.home import Home
from quad.runtime.postgres import EmbeddedDatabase
from quad.runtime.schema import migrate_if_needed

NEED_NO_DATABASE = {"check", "collectstatic", "simplify", "spectacular", "test", "workspace"}
MANAGE_THE_SCHEMA = {"makemigrations", "migrate", "showmigrations", "sqlmigrate"}


def _run(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "help"
    only_asks_for_help = command in ("help", "version") or command.startswith("-") or {"-h", "--help"} & {*arguments}
    # The supervisor has prepared everything for the processes that it starts.
    needs_database = not (only_asks_for_help or command in NEED_NO_DATABASE or "QUAD_SUPERVISED" in os.environ)
    home = Home.load()
    with ExitStack() as stack:
        if needs_database:
            home.prepare()
            django.setup()
        if needs_database and command in get_commands():
            if not os.environ.get("DATABASE_URL"):
                stack.enter_context(EmbeddedDatabase(home).in_use())
            if command not in MANAGE_THE_SCHEMA:
                migrate_if_needed()
        execute_from_command_line(["quad", *arguments])


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "quad.settings"
    if sys.argv[1:2] == ["web"]:
        os.environ["QUAD_POOL_CONNECTIONS"] = "1"
    try:
        _run(sys.argv[1:])
    except (QuadError, ImproperlyConfigured) as error:
        sys.exit(f"Error: {error}")
    except OperationalError as error:
        sys.exit(f"Error: the database does not answer. If you set DATABASE_URL, check it.\n{error}")
    except KeyboardInterrupt:
        sys.exit(130)
