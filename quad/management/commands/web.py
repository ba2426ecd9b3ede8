from typing import Any

from django.core.management import BaseCommand, CommandParser

from quad.runtime.sockets import listen
from quad.web.server import serve, warm_up


class Command(BaseCommand):
    help = "Runs the web server alone. `quad up` starts it for you."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **_: Any) -> None:
        listener = listen(host, port)
        warm_up()
        serve(listener)
