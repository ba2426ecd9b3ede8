import os
from typing import Any

import django
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "quad.settings")
django.setup(set_prefix=False)

from quad.api.uploads import refusal_of_upload  # noqa: E402 (REST framework reads the settings as it is imported.)


class OneThreadHandler(ASGIHandler):
    """Takes a request into a thread once, for the view and the middleware around it.

    Left to itself, Django goes there and back for each step of each middleware, some twenty times a request.
    """

    _middleware_chain: Any

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)
        # The outermost middleware is asynchronous, and Django has just wrapped it for a synchronous server.
        self._middleware_chain = self._middleware_chain.awaitable

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        if refusal := refusal_of_upload(scope):
            await self.send_response(refusal, send)
        else:
            await super().handle(scope, receive, send)


_django = OneThreadHandler()


async def application(scope: Any, receive: Any, send: Any) -> None:
    mounted = settings.ASGI_MOUNTS.get(scope["path"].rstrip("/")) if scope["type"] == "http" else None
    await (import_string(mounted) if mounted else _django)(scope, receive, send)
