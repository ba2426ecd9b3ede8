"""Serves the application with uvicorn, from several forks."""

import asyncio
import gc
import socket
from importlib import import_module

import uvicorn
from django.conf import settings
from django.db import connection
from django.template.loader import get_template
from django.urls import reverse

from quad.core.highlighting import highlight_lines
from quad.runtime.forks import keep_running

FINISH_REQUESTS_SECONDS = 0.5


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Event streams never end by themselves. Hanging up ends them quietly, unlike uvicorn's cancelling."""

        def hang_up() -> None:
            for open_connection in list(self.server_state.connections):
                open_connection.transport.abort()

        asyncio.get_running_loop().call_later(FINISH_REQUESTS_SECONDS, hang_up)
        await super().shutdown(sockets)


def warm_up() -> None:
    """Once for all the forks, and not in each one's first request for a page."""
    import_module("quad.asgi")
    folder = settings.ASSETS_FOLDER / "templates"
    for path in folder.rglob("*.html"):
        get_template(path.relative_to(folder).as_posix())
    reverse("tickets:board", args=["any"])
    highlight_lines("any.py", [""])


def serve(listener: socket.socket) -> None:
    config = uvicorn.Config(
        "quad.asgi:application",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    config.load()
    gc.freeze()  # Or a request now and then would wait while the collector walks through every module.
    connection.close()  # Forks must share neither a connection nor a pool.
    connection.settings_dict["CONN_MAX_AGE"] = 0
    connection.settings_dict["OPTIONS"]["pool"] = {"min_size": 1, "max_size": 16, "max_idle": 20}
    keep_running(lambda: _Server(config).run(sockets=[listener]), max(settings.WEB_PROCESSES, 1))
