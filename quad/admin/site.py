from typing import Any

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from unfold.sites import UnfoldAdminSite

from quad.core.errors import Forbidden


class QuadAdminSite(UnfoldAdminSite):
    index_title = "Administration"

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        """The theme is built on Alpine.js, which evaluates its attributes."""
        return csp_update({"script-src": ["'unsafe-eval'"]})(super().admin_view(view, cacheable))

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in page."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise Forbidden("The admin is for an organization's admins. Ask one of them to make this change.")
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
