from django.contrib import admin
from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView

from quad.api import error_views
from quad.web.views import accounts as account_views
from quad.web.views import inbox as inbox_views
from quad.web.views import sign_in, tokens

organization_pages: list[URLPattern | URLResolver] = [
    path("inbox", inbox_views.inbox, name="inbox"),
    path("inbox/email", inbox_views.choose_email, name="choose_email"),
    path("inbox/<int:notification_id>", inbox_views.open_notification, name="open_notification"),
    path("settings", account_views.members, name="settings"),
    path("settings/invitations", account_views.invite, name="invite"),
    path("settings/invitations/<int:link_id>/withdraw", account_views.withdraw_invitation, name="withdraw_invitation"),
    path("settings/members/<int:member_id>/role", account_views.change_role, name="change_role"),
    path("settings/members/<int:member_id>/reset", account_views.offer_reset, name="offer_reset"),
    path("settings/members/<int:member_id>/remove", account_views.remove_member, name="remove_member"),
    path("settings/account", account_views.account, name="account"),
    path("settings/tokens", tokens.tokens, name="tokens"),
    path("settings/tokens/new", tokens.create, name="new_token"),
    path("settings/tokens/<uuid:token_id>/revoke", tokens.revoke, name="revoke_token"),
    path("", include("quad.web.job_urls")),
    *(path("", include(f"{app}.urls")) for app in ("gitops", "tickets", "indexing", "quality", "agents")),
]

api: list[URLPattern | URLResolver] = [
    path("schema", SpectacularJSONAPIView.as_view(authentication_classes=[]), name="api_schema"),
    *(path("", include(f"{app}.api")) for app in ("agents", "quality", "indexing", "tickets", "gitops")),
    path("", include("quad.api.jobs")),
]

urlpatterns = [
    path("", sign_in.home, name="home"),
    path("healthz", error_views.health),
    path("sign-in", sign_in.SignIn.as_view(), name="sign_in"),
    path("sign-out", LogoutView.as_view(), name="sign_out"),
    path("setup/<slug:token>", sign_in.setup, name="setup"),
    path("invitation/<slug:token>", sign_in.invitation, name="invitation"),
    path("reset/<slug:token>", sign_in.reset, name="reset"),
    path("admin/", admin.site.urls),
    path("api/", include(api)),
    path("monaco/", include("agents.editor.monaco_urls")),
    path("webhooks/", include("gitops.webhooks.urls")),
    path("o/<slug:org>/", include(organization_pages)),
]

handler400 = error_views.bad_request
handler403 = error_views.forbidden
handler404 = error_views.not_found
handler500 = error_views.server_error
