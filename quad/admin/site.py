import functools
from typing import Any

from csp.decorators import csp_update
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from unfold.sites import UnfoldAdminSite

from quad.accounts.sign_in.requirements import require_met
from quad.admin.scope import administered, closed_to_session
from quad.core.errors import Forbidden
from quad.web.pages import signed_in_user


def _require_sign_in_requirements(request: HttpRequest) -> None:
    """An admin gets the organizations whose requirements the session meets.

    The operator's pages reach everyone's accounts, so an operator must meet those of all that they belong to.
    """
    closed, user = closed_to_session(request), signed_in_user(request)
    if closed and user.is_superuser:
        for member in user.memberships.filter(organization__in=closed):
            require_met(request, member.organization)
    elif closed and not administered(request).exists():
        require_met(request, closed[0])


class QuadAdminSite(UnfoldAdminSite):
    index_title = "Administration"

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @functools.wraps(view)
        def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            if request.path != reverse("admin:logout"):
                _require_sign_in_requirements(request)
            return view(request, *args, **kwargs)

        # The theme is built on Alpine.js, which evaluates its attributes.
        return csp_update({"script-src": ["'unsafe-eval'"]})(super().admin_view(checked, cacheable))

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        for organization in closed_to_session(request):
            url = reverse("meet_requirements", args=[organization.slug], query={"next": request.path})
            text = '{} is left out here until you <a class="underline" href="{}">sign in as it requires</a>.'
            messages.warning(request, format_html(text, organization, url))
        return super().index(request, extra_context)

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in page."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise Forbidden("The admin is for an organization's admins. Ask one of them to make this change.")
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
