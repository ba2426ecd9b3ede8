"""What every page shares: who is asking, in which organization, and how a failure is shown."""

import functools
from collections.abc import Callable
from typing import Any, cast

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from quad.accounts.models import Membership, Role, User
from quad.core.errors import Forbidden, InvalidInput, NotFound, QuadError

View = Callable[..., HttpResponseBase]


def signed_in_user(request: HttpRequest) -> User:
    return cast(User, request.user)


def _enter(request: HttpRequest, org: str) -> Membership:
    """One query finds the member, and the other organizations that the sidebar offers."""
    memberships = signed_in_user(request).memberships.select_related("organization")
    by_slug = {member.organization.slug: member for member in memberships}
    if (member := by_slug.pop(org, None)) is None:
        raise Http404
    request.member = member  # type: ignore[attr-defined]
    request.navigation = {  # type: ignore[attr-defined]
        "member": member,
        "org": member.organization,
        "other_memberships": list(by_slug.values()),
        "unread_count": SimpleLazyObject(lambda: member.notifications.filter(is_read=False).count()),
    }
    return member


def _in_organization(need: Role, methods: list[str]) -> Callable[[View], View]:
    """Turn the URL's `org` into the asker's membership. To anyone else, the organization does not exist."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def checked(request: HttpRequest, org: str, **kwargs: Any) -> HttpResponseBase:
            member: Membership | None = getattr(request, "member", None)  # A fragment has its page's.
            if member is None or member.organization.slug != org:
                member = _enter(request, org)
            member.require(need)
            if any("\0" in str(value) for value in kwargs.values()):
                raise Http404
            if any("\0" in value for data in (request.GET, request.POST) for _, all_ in data.lists() for value in all_):
                raise InvalidInput("The text contains a NUL character, which cannot be stored. Remove it.")
            return view(request, member, **kwargs)

        return require_http_methods(methods)(checked)

    return decorate


page = _in_organization(Role.VIEWER, ["GET", "HEAD"])


def form_page(need: Role) -> Callable[[View], View]:
    return _in_organization(need, ["GET", "HEAD", "POST"])


def action(need: Role) -> Callable[[View], View]:
    return _in_organization(need, ["POST"])


def submitted(request: HttpRequest) -> QueryDict | None:
    """A form's data, or None while it is only being shown."""
    return request.POST if request.method == "POST" else None


def redirect_back(request: HttpRequest, fallback: Any) -> HttpResponse:
    referrer = request.headers.get("Referer", "")
    return redirect(referrer if url_has_allowed_host_and_scheme(referrer, {request.get_host()}) else fallback)


def paginate(request: HttpRequest, rows: Any, size: int = 50) -> Page[Any]:
    """For templates/components/pagination.html."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def navigation(request: HttpRequest) -> dict[str, Any]:
    return getattr(request, "navigation", {})


class ErrorMiddleware(MiddlewareMixin):
    """A refused action goes back to its page with the reason. Anything else gets a page of its own."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, QuadError):
            return None
        if request.headers.get("HX-Request"):
            return HttpResponse(error.message, status=error.status, content_type="text/plain; charset=utf-8")
        if request.method == "POST" and "Referer" in request.headers and not isinstance(error, Forbidden | NotFound):
            messages.error(request, error.message)
            return redirect_back(request, "home")
        return render(request, "error.html", {"status": error.status, "message": error.message}, status=error.status)
