"""The `quad` command: Django's management commands, with the database started for those that need it."""

import os
import sys
from contextlib import ExitStack, suppress

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.db import OperationalError

from quad.errors import QuadError
from quad.home import Home, KeyChanged
from quad.runtime.children import is_supervised
from quad.runtime.postgres import EmbeddedDatabase

NEED_NO_DATABASE = {"check", "collectstatic", "install_editor", "simplify", "spectacular", "test", "workspace"}
MANAGE_THE_SCHEMA = {"makemigrations", "migrate", "showmigrations", "sqlmigrate"}
TAKE_THE_DATABASE_AS_IT_IS = {"backup", "dbshell", "doctor", "restore", *MANAGE_THE_SCHEMA}


def _prepare_database(command: str) -> None:
    # These need Django to have been set up.
    from quad.keys import require_right_key
    from quad.runtime.upgrades import back_up_before_upgrade, migrate_if_needed

    if command == "migrate":
        back_up_before_upgrade()
    if command == "doctor":
        with suppress(QuadError, OperationalError):  # It has more to say about these.
            migrate_if_needed()
    if command not in TAKE_THE_DATABASE_AS_IT_IS:
        migrate_if_needed()
        if command != "rotate_key":
            require_right_key()


def _run(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "help"
    only_asks_for_help = command in ("help", "version") or command.startswith("-") or {"-h", "--help"} & {*arguments}
    # The supervisor has prepared everything for the processes that it starts.
    needs_database = not (only_asks_for_help or command in NEED_NO_DATABASE or is_supervised())
    home = Home.load()
    with ExitStack() as stack:
        if needs_database:
            home.prepare(key_may_be_lost=command == "restore" or "--lost" in arguments)
            django.setup()
        if needs_database and command in get_commands():
            if not os.environ.get("DATABASE_URL"):
                stack.enter_context(EmbeddedDatabase(home).in_use())
            _prepare_database(command)
        execute_from_command_line(["quad", *arguments])


def main() -> None:
    environment = dict(os.environ)  # Before .env is read into it.
    os.environ["DJANGO_SETTINGS_MODULE"] = "quad.settings"
    if sys.argv[1:2] == ["web"]:
        os.environ["QUAD_POOL_CONNECTIONS"] = "1"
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
