"""What guards every page: a content security policy, and a limit on how often one client may ask."""

import time
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

_POLICY = {
    "default-src": "'self'",
    "script-src": "'self'",
    "style-src": "'self' 'unsafe-inline'",  # Monaco and the charts set styles on elements.
    "img-src": "'self' data:",
    "font-src": "'self' data:",
    "worker-src": "'self' blob:",
    "object-src": "'none'",
    "base-uri": "'none'",
    "form-action": "'self'",
    "frame-ancestors": "'none'",
}
# The admin's theme is built on Alpine.js, which evaluates its attributes.
_ADMIN_POLICY = _POLICY | {"script-src": "'self' 'unsafe-eval'"}


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        policy = _ADMIN_POLICY if request.path.startswith("/admin/") else _POLICY
        response.headers.setdefault("Content-Security-Policy", "; ".join(map(" ".join, policy.items())))
        return response


class LimitRequests(MiddlewareMixin):
    """Counts by person, or by address before sign-in, in each web process. API tokens have a limit of their own."""

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if request.path.startswith("/api/") or request.path == "/healthz":
            return None
        minute, second = divmod(int(time.time()), 60)
        key = f"requests:{minute}:{request.user.pk or request.META.get('REMOTE_ADDR')}"
        cache.add(key, 0, timeout=120)
        if cache.incr(key) <= (limit := settings.MAX_PAGE_REQUESTS_PER_MINUTE):
            return None
        message = (
            f"That was more than {limit} requests in a minute (QUAD_MAX_PAGE_REQUESTS_PER_MINUTE). "
            f"Try again in {60 - second} s."
        )
        return HttpResponse(message, "text/plain; charset=utf-8", status=429, headers={"Retry-After": 60 - second})
