"""Answers an HTMX request for a page with only the fragments that have changed.

`{% live %}` gives a fragment a digest. The browser sends the digests that it has in X-Fragments, and gets the others
back as out-of-band swaps. So a view renders its page, or redirects to it, and needs to know nothing of HTMX.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.utils.safestring import SafeString, mark_safe
from django_htmx.http import HttpResponseClientRedirect, replace_url

_OPENING_TAG = re.compile(r'\s*(<\w+)(?=[^>]*\sid="([^"]+)")')
_CSRF_TOKEN = re.compile(r'name="csrfmiddlewaretoken" value="\w+"')


@dataclass(frozen=True)
class Fragment:
    id: str
    digest: str
    html: str

    @property
    def as_swap(self) -> str:
        return self.html.replace(" ", ' hx-swap-oob="true" ', 1)


def mark_live(request: HttpRequest, html: str) -> SafeString:
    """`html` is one element with an id. Its digest leaves out the live fragments within it."""
    opening, fragments = _OPENING_TAG.match(html), getattr(request, "fragments", [])
    assert opening, "A live fragment must be one element with an id."
    own = html
    for inner in reversed(fragments):
        own = own.replace(inner.html, inner.id)
    digest = hashlib.sha256(_CSRF_TOKEN.sub("", own).encode(errors="replace")).hexdigest()[:12]
    marked = f'{opening[1]} data-live="{digest}"{html[opening.end() :].rstrip()}'
    fragments.append(Fragment(opening[2], digest, marked))
    return mark_safe(marked)


def _changed(fragments: list[Fragment], known: dict[str, str]) -> list[Fragment]:
    changed = [one for one in fragments if known.get(one.id, one.digest) != one.digest]
    return [one for one in changed if not any(one is not outer and one.html in outer.html for outer in changed)]


class PartialsMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        request.fragments = []  # type: ignore[attr-defined]

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        try:
            known = dict(json.loads(request.headers["X-Fragments"]))
        except (KeyError, TypeError, ValueError):
            return response
        shown = urlsplit(request.headers.get("HX-Current-URL", ""))
        if location := response.get("Location"):
            # The browser follows a redirect to this page, with the same headers.
            return response if urlsplit(location).path == shown.path else HttpResponseClientRedirect(location)
        if not (fragments := request.fragments):  # type: ignore[attr-defined]
            return response
        # A form that is shown again with its errors is swapped in like any other fragment, whatever its status was.
        partial = HttpResponse("\n".join(one.as_swap for one in _changed(fragments, known)))
        partial.cookies, partial["Cache-Control"] = response.cookies, "no-store"
        if request.method == "GET" and request.META.get("QUERY_STRING", "") != shown.query:
            replace_url(partial, request.get_full_path())
        return partial
