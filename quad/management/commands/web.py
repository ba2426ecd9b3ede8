import gc
import socket
from typing import Any

import uvicorn
from django.conf import settings
from django.core.checks import Tags
from django.core.management import BaseCommand, CommandParser
from django.db import connection
from django.template.loader import get_template
from django.urls import reverse

from quad.highlighting import highlight_lines
from quad.runtime.children import end_with_supervisor
from quad.runtime.forks import keep_running
from quad.runtime.listening import listen


def _warm_up() -> None:
    """Once for all the forks, and not in each one's first request for a page."""
    folder = settings.ASSETS_FOLDER / "templates"
    for path in folder.rglob("*.html"):
        get_template(path.relative_to(folder).as_posix())
    reverse("tickets:board", args=["any"])
    highlight_lines("any.py", [""])


class Command(BaseCommand):
    help = "Runs the web server alone. `quad up` starts it for you."
    requires_system_checks = [Tags.urls]  # This also loads the views, so that the first request need not.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--fd", type=int, help="Listen on this open socket instead.")

    def handle(self, *, host: str, port: int, fd: int | None, **_: Any) -> None:
        end_with_supervisor()
        listener = listen(host, port) if fd is None else socket.socket(fileno=fd)
        config = uvicorn.Config(
            "quad.asgi:application",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=1,  # Event streams never end by themselves.
        )
        config.load()
        _warm_up()
        gc.freeze()  # Or a request now and then would wait while the collector walks through every module.
        connection.close()
        connection.close_pool()  # type: ignore[attr-defined]  # Forks must not share connections.
        keep_running(lambda: uvicorn.Server(config).run(sockets=[listener]), max(settings.WEB_PROCESSES, 1))
