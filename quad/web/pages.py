"""What every page shares: who is asking, in which organization, and how a failure is shown."""

import functools
from collections.abc import Callable
from typing import Any, cast

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from quad.accounts.models import Membership, Role, User
from quad.accounts.sign_in.requirements import RequirementNotMet, require_met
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
    require_met(request, member.organization)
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


def next_url(request: HttpRequest, fallback: str = "/") -> str:
    """The page that the form or the address asks to go on to, if it is QUAD's own."""
    url = request.POST.get("next") or request.GET.get("next", "")
    is_own = url.startswith("/") and url.isprintable() and url_has_allowed_host_and_scheme(url, None)
    return url if is_own else fallback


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
        is_a_visit = "text/html" in request.headers.get("Accept", "") and "HX-Request" not in request.headers
        if isinstance(error, RequirementNotMet) and is_a_visit:
            query = {"next": request.get_full_path()} if request.method == "GET" else None
            return redirect(reverse("meet_requirements", args=[error.organization.slug], query=query))
        if isinstance(error, RequirementNotMet) or request.headers.get("HX-Request"):
            return HttpResponse(error.message, status=error.status, content_type="text/plain; charset=utf-8")
        if request.method == "POST" and "Referer" in request.headers and not isinstance(error, Forbidden | NotFound):
            messages.error(request, error.message)
            return redirect_back(request, "home")
        context = {"status": error.status, "message": error.message, "link": error.details.get("link")}
        return render(request, "error.html", context, status=error.status)
