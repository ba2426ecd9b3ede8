"""A limit on how often one client may ask for pages."""

import time
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin


class RateLimitMiddleware(MiddlewareMixin):
    """Counts by person, or by address before sign-in, in each web process. API tokens have a limit of their own."""

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if request.path.startswith("/api/") or request.path == "/healthz":
            return None
        minute, second = divmod(int(time.time()), 60)
        key = f"requests:{minute}:{request.user.pk or request.META.get('REMOTE_ADDR')}"
        cache = caches["local"]
        cache.add(key, 0, timeout=120)
        if cache.incr(key) <= (limit := settings.MAX_PAGE_REQUESTS_PER_MINUTE):
            return None
        message = (
            f"That was more than {limit} requests in a minute (QUAD_MAX_PAGE_REQUESTS_PER_MINUTE). "
            f"Try again in {60 - second} s."
        )
        return HttpResponse(message, "text/plain; charset=utf-8", status=429, headers={"Retry-After": 60 - second})
