import gc
import socket
from typing import Any

import uvicorn
from django.core.checks import Tags
from django.core.management import BaseCommand, CommandParser

from quad.runtime.children import end_with_supervisor


class Command(BaseCommand):
    help = "Runs the web server alone. `quad up` starts it for you."
    requires_system_checks = [Tags.urls]  # This also loads the views, so that the first request need not.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--fd", type=int, help="Listen on this open socket instead.")

    def handle(self, *, host: str, port: int, fd: int | None, **_: Any) -> None:
        end_with_supervisor()
        config = uvicorn.Config(
            "quad.asgi:application",
            host=host,
            port=port,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=1,  # Event streams never end by themselves.
        )
        config.load()
        gc.freeze()  # Or a request now and then would wait while the collector walks through every module.
        uvicorn.Server(config).run(sockets=None if fd is None else [socket.socket(fileno=fd)])
