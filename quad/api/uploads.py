"""Refuses an upload by its declared length. Django would first read all of it to disk, however large."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpResponse
from django.urls import Resolver404, resolve

from quad.api.envelope import json_answer
from quad.core.errors import TooLarge

View = TypeVar("View", bound=Callable[..., Any])
WORTH_CHECKING_BYTES = 1024 * 1024


def limited_by(require_fit: Callable[[int], None]) -> Callable[[View], View]:
    """Mark a view. `require_fit` gets the length of a request's body, and may raise `TooLarge`."""

    def mark(view: View) -> View:
        view.require_fit = require_fit  # type: ignore[attr-defined]
        return view

    return mark


def refusal_of_upload(scope: dict[str, Any]) -> HttpResponse | None:
    length = dict(scope["headers"]).get(b"content-length", b"")
    if not (length.isdigit() and int(length) > WORTH_CHECKING_BYTES):
        return None
    try:
        if require_fit := getattr(resolve(scope["path"]).func, "require_fit", None):
            require_fit(int(length))
    except Resolver404:
        return None
    except TooLarge as error:
        if scope["path"].startswith("/api/"):
            return json_answer(error.as_data(), error.status)
        return HttpResponse(error.message, "text/plain; charset=utf-8", status=error.status)
    return None
