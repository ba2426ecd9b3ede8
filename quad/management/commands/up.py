import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from rich.text import Text

from quad.accounts.links import create_setup_link, needs_setup
from quad.core.errors import QuadError
from quad.management.supervisor import Supervisor
from quad.runtime.progress import console
from quad.runtime.sockets import listen

EVERY_INTERFACE = ("0.0.0.0", "::")


class Command(BaseCommand):
    help = "Runs the database, the web server and the workers, until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="Load the sample project, which needs no model key.")

    def handle(self, *, host: str, port: int, demo: bool, **_: Any) -> None:
        with listen(host, port) as listener:
            name = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
            address = f"http://{name}:{listener.getsockname()[1]}"
            settings.HOME.address_file.write_text(address)
            try:
                call_command("install_editor", verbosity=0)
            except QuadError as error:  # Everything else works without it.
                console.print(f"Warning: {error}", style="yellow")
            if demo:
                call_command("demo")
            # With no public address to go by, a server on every interface cannot know what people call it.
            any_name = host in EVERY_INTERFACE and not settings.PUBLIC_URL
            if not os.environ.get("QUAD_ALLOWED_HOSTS"):
                settings.ALLOWED_HOSTS.append("*" if any_name else name)
            Supervisor(listener).run(when_ready=lambda: self.announce(address))

    def announce(self, address: str) -> None:
        address = settings.PUBLIC_URL or address
        console.print(Text.assemble("\nQUAD is running at ", (address, "bold"), ". Ctrl-C stops it."))
        if needs_setup():
            console.print("\nCreate the first admin with this link, which works once:")
            console.print(f"  {address}{create_setup_link()}\n", style="bold cyan")
