"""Links, tokens and codes that were just made, which QUAD could not show again from its tables.

The session keeps each for a while, encrypted. So its form can redirect, and a reload neither loses nor replaces it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from quad.core.errors import Conflict
from quad.encryption import Secret

KEPT_SECONDS = 15 * 60
_KEY = "new_secrets"


@dataclass(frozen=True)
class NewSecret:
    label: str
    value: str


def _kept(request: HttpRequest) -> list[dict[str, Any]]:
    return [entry for entry in request.session.get(_KEY, []) if entry["until"] > time.time()]


def show(request: HttpRequest, page: str, label: str, value: str) -> None:
    """`page` is the path of the page that shows it."""
    entry = {"page": page, "label": label, "value": Secret.of(value).encrypted, "until": time.time() + KEPT_SECONDS}
    request.session[_KEY] = [entry, *_kept(request)]


def hide(request: HttpRequest, page: str) -> None:
    request.session[_KEY] = [entry for entry in _kept(request) if entry["page"] != page]


def shown_on(request: HttpRequest, page: str, still_works: Callable[[str], bool]) -> Iterator[NewSecret]:
    for entry in _kept(request):
        with suppress(Conflict):  # The key has changed since.
            if entry["page"] == page and still_works(value := Secret(entry["value"]).reveal()):
                yield NewSecret(entry["label"], value)
