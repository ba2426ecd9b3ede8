from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from quad.core.home import new_key
from quad.core.locks import exclusive
from quad.security.keys import reencrypt_secrets, require_right_key


class Command(BaseCommand):
    help = "Makes a new secret key, and encrypts the stored secrets with it. Sessions and API tokens stay valid."

    def add_arguments(self, parser: CommandParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument(
            "--forget",
            action="store_true",
            help="Make no new key, and drop the earlier ones. Sessions and API tokens from before the rotation end.",
        )
        choice.add_argument("--lost", action="store_true", help="The key is gone: clear the secrets that none opens.")

    def handle(self, *, forget: bool, lost: bool, **_: Any) -> None:
        home, is_in_a_file = settings.HOME, settings.HOME.keeps_the_key
        with exclusive("rotate the key"):
            if not lost:
                require_right_key()
            keys = home.read_keys()
            if is_in_a_file and not (forget or lost):
                # The file is written first and keeps the old key, so stopping at any point loses nothing.
                home.write_keys(keys := [new_key(), *keys])
            settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS = keys
            moved, cleared = reencrypt_secrets(clear_unreadable=lost)
            if is_in_a_file and forget:
                home.write_keys(keys[:1])

        self.stdout.write(f"Stored secrets now encrypted with the newest key: {moved}.")
        for name in cleared:
            self.stdout.write(f"Cleared {name}. Enter it again.")
        if not is_in_a_file:
            self.stdout.write(
                "The key comes from QUAD_SECRET_KEY, so no new one was made. To change it, put a new key there and "
                "the old one in QUAD_EARLIER_SECRET_KEYS, restart, and run this again."
            )
        elif not lost:
            self.stdout.write(f"Copy {home.key_file} to any other machine that runs this QUAD.")
