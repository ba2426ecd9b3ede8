from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView

from quad.api import error_views
from quad.web.views import accounts, members, sign_in, tokens
from quad.web.views import inbox as inbox_views

organization_pages: list[URLPattern | URLResolver] = [
    path("inbox", inbox_views.inbox, name="inbox"),
    path("inbox/email", inbox_views.choose_email, name="choose_email"),
    path("inbox/<int:notification_id>", inbox_views.open_notification, name="open_notification"),
    path("settings", members.members, name="settings"),
    path("settings/invitations", members.invite, name="invite"),
    path("settings/invitations/<int:link_id>/withdraw", members.withdraw_invitation, name="withdraw_invitation"),
    path("settings/members/<int:member_id>/role", members.change_role, name="change_role"),
    path("settings/members/<int:member_id>/reset", members.offer_reset, name="offer_reset"),
    path("settings/members/<int:member_id>/two-factor/reset", members.reset_second_factor, name="reset_second_factor"),
    path("settings/members/<int:member_id>/unlink", members.unlink_member, name="unlink_member"),
    path("settings/members/<int:member_id>/remove", members.remove_member, name="remove_member"),
    path("settings/account", accounts.account, name="account"),
    path("settings/sign-in", accounts.sign_in_settings, name="sign_in_settings"),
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
    path("", include("quad.web.account_urls")),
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
